"""Ranking metrics, as MIND defines them. All but `pooled` give one value for each impression."""

import numpy as np

from recommend.ragged import Ragged


def ranks_of(scores: Ragged) -> Ragged:
    """Each score's rank in its row; 1 is the best. A tie goes to the article listed first."""
    ranks = np.empty(len(scores.values), dtype=np.int64)
    # Rows of one length form a matrix. Sorting each of its rows is far quicker than one long sort.
    by_length = np.argsort(scores.lengths, kind="stable")
    lengths, firsts = np.unique(scores.lengths[by_length], return_index=True)
    for length, starts in zip(lengths, np.split(scores.starts[by_length], firsts)[1:], strict=True):
        starts, columns = starts[:, None], np.arange(length)
        order = np.argsort(-scores.values[starts + columns], axis=1, kind="stable")
        ranks[starts + order] = columns + 1
    return scores.with_values(ranks)


def auc(ranks: Ragged, clicked: Ragged) -> np.ndarray:
    """The share of (clicked, not clicked) pairs in the right order. Each row needs both kinds."""
    hits = ranks.where(clicked.values > 0)
    wrong = hits.sums() - hits.lengths * (hits.lengths + 1) / 2
    return 1 - wrong / (hits.lengths * (ranks.lengths - hits.lengths))


def mrr(ranks: Ragged, clicked: Ragged) -> np.ndarray:
    """The mean reciprocal rank of all the clicks, not of the first alone."""
    hits = ranks.where(clicked.values > 0)
    return hits.with_values(1 / hits.values).sums() / hits.lengths


def ndcg(ranks: Ragged, clicked: Ragged, k: int) -> np.ndarray:
    hits = ranks.where(clicked.values > 0)

    def gain(places: np.ndarray) -> np.ndarray:
        return hits.with_values((places <= k) / np.log2(places + 1)).sums()

    return gain(hits.values) / gain(hits.columns + 1)


def pooled(scores: np.ndarray, clicked: np.ndarray) -> tuple[float, float]:
    """The AUC and the F1 of one classifier over all impressions' candidates. Ties count half.

    Scores are not probabilities, so F1 has no threshold at 0.5. Both classes get the same total
    weight, and the upper half is predicted as clicks. Precision, recall and F1 are then equal.
    """
    levels, which = np.unique(-scores, return_inverse=True)
    true_rate, false_rate = (
        np.append(0, np.bincount(which[kind], minlength=len(levels)).cumsum() / kind.sum())
        for kind in (clicked, ~clicked)
    )
    f1 = np.interp(1, true_rate + false_rate, true_rate)
    return float(np.trapezoid(true_rate, false_rate)), float(f1)
