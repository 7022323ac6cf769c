"""The features with which `fusion` ranks logged impressions. Those of feeds are in `next_click`.

A feature is a named array with one number for each candidate, in the order of
`impressions.shown.values`. They are computed in these files:

    similarity.py                   text and entities, compared with the reader's history
    plda.py                         text again, along the axes that tell readers apart
    behavioural.py                  the reader's categories, and what they were shown before
    recommend/behaviour/trends.py   the candidate's age, exposure and clicks

To add a feature:

1. Add it to `log_features` below if it depends on the time or on clicks, or else to
   `content_features`. Training and serving both call these. To avoid leakage, count only clicks
   before the hour `question.known`; a `Question` holds the impressions to score and their cut-off
   times. Values must be finite, also for an empty history. They are standardised for you.
2. Check which signal `SIGNAL_BY_PREFIX` gives its name. A feed's reasons come from the signals.
3. If it should count before any training, give it a weight in `PRIOR_WEIGHTS`.
4. Test it in `tests/recommend/test_fusion.py`, describe it in `docs/fusion.md` and the changelog,
   and train again.

A saved model lists its features by name, in `fusion.json`, so it still loads and ignores a new one.
But it fails to score if one of its features is renamed or removed, and it scores wrongly, with no
error, if a feature's formula changes. So add a changed formula under a new name.
"""

import numpy as np

from recommend.behaviour.protocols import Question
from recommend.dataset import Corpus
from recommend.features.behavioural import category_features, exposure_features
from recommend.features.plda import PldaProjection, taste_features
from recommend.features.similarity import Columns, ImpressionLists, TextFeaturizer, graph_features

# Which of `recommend.models.base.SIGNALS` a feature adds to. The first prefix that matches its name
# decides. With no match the signal is `other`, which is never shown as a reason.
SIGNAL_BY_PREFIX = {
    "category_size": "other",
    "category_lift": "appeal",
    "category": "category",
    "entity_": "appeal",
    "entities": "graph",
    "paths": "graph",
    **dict.fromkeys(("terms", "words", "sentences", "taste", "reader_", "attended"), "text"),
    **dict.fromkeys(("lift", "click", "saturation"), "trend"),
    **dict.fromkeys(("age", "fresh"), "fresh"),
    **dict.fromkeys(("readers", "typical", "topic"), "appeal"),
}
# The heads are regularised towards these weights, and towards 0 for all other features. So these
# decide the ranking when the log is too small to learn from (cold start).
PRIOR_WEIGHTS = {
    "reader_match": 1.0,
    "attended": 1.0,
    "typical": -2.0,
    "sentences_centre": 2.0,
    "words_centre": 0.5,
    "terms": 2.0,
    "entities": 1.0,
    "paths": 0.5,
    "category": 0.5,
    "lift_1": 0.3,
    "lift_6": 0.3,
    "lift_48": 0.3,
    "age": -0.1,
}


def content_features(
    corpus: Corpus,
    lists: ImpressionLists,
    text: TextFeaturizer,
    vectors: np.ndarray,
    terms: np.ndarray,
    plda: PldaProjection | None,
    graph: bool,
) -> Columns:
    """How similar each candidate is to the history. These do not depend on time or protocol.

    `vectors` and `terms` come from `text`, with a row for each of `lists.articles`.
    """
    return {
        **text.features(vectors, terms, lists),
        **(taste_features(plda, vectors, lists) if plda else {}),
        **(graph_features(corpus, lists) if graph else {}),
    }


def log_features(question: Question, trend: bool, graph: bool) -> Columns:
    """The features that are counted from the logs, as of each impression's hour and protocol."""
    impressions = question.impressions
    rows = impressions.shown.rows
    return {
        "history": np.log1p(impressions.history.lengths)[rows],
        "list_length": np.log1p(impressions.shown.lengths)[rows],
        **category_features(question),
        **exposure_features(question),
        **(question.trends.features(question.candidates, graph) if trend else {}),
    }


def signal_of(feature: str) -> str:
    matching = (signal for prefix, signal in SIGNAL_BY_PREFIX.items() if feature.startswith(prefix))
    return next(matching, "other")


def feature_matrix(columns: list[np.ndarray]) -> np.ndarray:
    """[candidates, features] in float32. It is stored by column, as the trees read it."""
    return np.stack(columns, dtype=np.float32).T
