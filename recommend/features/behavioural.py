"""Features from a reader's own behaviour: what they were shown, and the categories they read."""

import numpy as np

from recommend.behaviour.protocols import Question
from recommend.features.similarity import Columns
from recommend.matrices import count_matrix
from recommend.ragged import Ragged, among

# How many of a reader's earlier impressions count, and the half-life of `seen_lately` in hours.
EARLIER_IMPRESSIONS = 30
HALF_LIFE = 6.0
# Smoothing: a category's share among all readers counts as much as this many of one's own reads.
PRIOR_READS = 10
RECENT_READS = 20
# A key is `row * KEY_STRIDE + item`, so that one integer holds both.
KEY_STRIDE = np.int64(1 << 40)


def exposure_features(question: Question) -> Columns:
    """Whether the reader was shown the candidate before, and how they click on its category.

    An earlier impression counts from the next hour on. Its clicks count only once the protocol
    allows them.
    """
    impressions, categories = question.impressions, question.trends.corpus.categories
    shown, activity = impressions.shown, question.trends.activity
    visits, listed = activity.visits(impressions, EARLIER_IMPRESSIONS), activity.listed
    offered, clicked = listed.shown.take(visits.values), listed.clicked.take(visits.values)
    hours = listed.hours[visits.values]
    known = (hours < question.known[visits.rows]) & listed.labelled[visits.values]
    # For each article shown: 1, a weight that decays with time, and the expected clicks.
    per_impression = np.stack(
        [
            np.ones(len(hours)),
            np.exp2((hours + 1 - impressions.hours[visits.rows]) / HALF_LIFE),
            known * clicked.sums() / np.maximum(clicked.lengths, 1),
        ]
    )
    events = np.vstack([per_impression[:, offered.rows], clicked.values * known[offered.rows]])
    rows, articles = visits.rows[offered.rows] * KEY_STRIDE, offered.values
    wanted = shown.rows * KEY_STRIDE
    seen, lately, _, opened = _sums_by_key(rows + articles, events, wanted + shown.values)
    expected, clicks = _sums_by_key(
        rows + categories[articles], events[2:], wanted + categories[shown.values]
    )
    history = impressions.history
    read = among(wanted + shown.values, history.rows * KEY_STRIDE + history.values)
    return {
        "seen": np.log1p(seen),
        "seen_lately": np.log1p(lately),
        "read_before": read | (opened > 0),
        "category_clicked": np.log((clicks + 2) / (expected + 2)) * (categories[shown.values] > 0),
    }


def category_features(question: Question) -> Columns:
    """The category's share of the history, and that share relative to its share of all reads."""
    history, shown = question.impressions.history, question.impressions.shown
    categories = question.trends.corpus.categories
    has_category = categories[shown.values] > 0
    overall_share = question.trends.category_share(question.candidates)
    columns = {"category_size": np.log(overall_share)}
    for name, reads in (("category", history), ("category_lately", history.tail(RECENT_READS))):
        same = _same_category_reads(categories, reads, shown) * has_category
        count = reads.lengths[shown.rows]
        columns[name] = np.sqrt(same / (count + 2))
        columns[f"{name}_over_usual"] = has_category * np.log(
            (same / overall_share + PRIOR_READS) / (count + PRIOR_READS)
        )
    return columns


def _sums_by_key(keys: np.ndarray, weights: np.ndarray, wanted: np.ndarray) -> list[np.ndarray]:
    """For each row of `weights` and each `wanted` key, the sum of the weights with that key."""
    distinct, inverse = np.unique(keys, return_inverse=True)
    places = np.where(among(wanted, distinct), np.searchsorted(distinct, wanted), len(distinct))
    return [np.bincount(inverse, row, len(distinct) + 1)[places] for row in weights]


def _same_category_reads(categories: np.ndarray, history: Ragged, shown: Ragged) -> np.ndarray:
    """For each candidate, how many reads in the history have its category."""
    width = categories.max(initial=0) + 1
    counts = count_matrix(history.with_values(categories[history.values]), width)
    counts.sum_duplicates()
    return counts[shown.rows, categories[shown.values]] if len(shown.values) else np.zeros(0)
