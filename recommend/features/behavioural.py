"""What a reader was shown on earlier visits, and what they made of it."""

import numpy as np

from recommend.behaviour.protocols import Question
from recommend.features.similarity import ITEMS, count_alike
from recommend.ragged import among

VISITS = 30
HALF_LIFE = 6.0
# In reads: how long a history must be to count as much as the readership's shares of categories.
USUAL_READS = 10
RECENT_READS = 20


def exposure_features(question: Question) -> dict[str, np.ndarray]:
    """Visits count from the hour after them, and their clicks once the protocol knows them."""
    impressions, categories = question.impressions, question.trends.corpus.categories
    shown = impressions.shown
    parts = []
    for activity in question.trends.activities:
        visits, listed = activity.visits(impressions, VISITS), activity.listed
        offered, clicked = listed.shown.take(visits.values), listed.clicked.take(visits.values)
        hours = listed.hours[visits.values]
        known = (hours < question.known[visits.rows]) & listed.labelled[visits.values]
        each = np.stack(
            [
                np.ones(len(hours)),
                np.exp2((hours + 1 - impressions.hours[visits.rows]) / HALF_LIFE),
                known * clicked.sums() / np.maximum(clicked.lengths, 1),
            ]
        )
        events = np.vstack([each[:, offered.rows], clicked.values * known[offered.rows]])
        parts.append((visits.rows[offered.rows] * ITEMS, offered.values, events))
    rows, articles, events = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    asked = shown.rows * ITEMS
    seen, lately, _, opened = _sums(rows + articles, events, asked + shown.values)
    expected, clicks = _sums(
        rows + categories[articles], events[2:], asked + categories[shown.values]
    )
    history = impressions.history
    read = among(asked + shown.values, history.rows * ITEMS + history.values)
    return {
        "seen": np.log1p(seen),
        "seen_lately": np.log1p(lately),
        "read_before": read | (opened > 0),
        "category_clicked": np.log((clicks + 2) / (expected + 2)) * (categories[shown.values] > 0),
    }


def category_features(question: Question) -> dict[str, np.ndarray]:
    """The share of the history that is in the candidate's category, and that over the usual one."""
    history, shown = question.impressions.history, question.impressions.shown
    categories = question.trends.corpus.categories
    filed, usual = categories[shown.values] > 0, question.trends.category_share(question.candidates)
    columns = {"category_size": np.log(usual)}
    for name, reads in (("category", history), ("category_lately", history.tail(RECENT_READS))):
        same, count = count_alike(categories, reads, shown) * filed, reads.lengths[shown.rows]
        columns[name] = np.sqrt(same / (count + 2))
        columns[f"{name}_over_usual"] = filed * np.log(
            (same / usual + USUAL_READS) / (count + USUAL_READS)
        )
    return columns


def _sums(keys: np.ndarray, weights: np.ndarray, asked: np.ndarray) -> list[np.ndarray]:
    """Of each row of `weights`, over the keys that equal each asked one."""
    distinct, back = np.unique(keys, return_inverse=True)
    places = np.where(among(asked, distinct), np.searchsorted(distinct, asked), len(distinct))
    return [np.bincount(back, row, len(distinct) + 1)[places] for row in weights]
