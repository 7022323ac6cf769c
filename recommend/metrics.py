"""Ranking metrics by MIND's definitions: for each impression, then averaged."""

import numpy as np

from recommend.ragged import Ragged


def ranks_of(scores: Ragged) -> Ragged:
    """From 1, best first. A tie goes to the article that was listed first."""
    ranks = np.empty(len(scores.values), dtype=np.int64)
    ranks[np.lexsort((-scores.values, scores.rows))] = scores.columns + 1
    return scores.holding(ranks)


def auc(ranks: Ragged, clicked: Ragged) -> np.ndarray:
    """The share of (clicked, passed over) pairs in the right order. Each row needs both kinds."""
    hits = ranks.where(clicked.values > 0)
    wrong = hits.sums() - hits.lengths * (hits.lengths + 1) / 2
    return 1 - wrong / (hits.lengths * (ranks.lengths - hits.lengths))


def mrr(ranks: Ragged, clicked: Ragged) -> np.ndarray:
    """The mean reciprocal rank of all the clicks, not of the first alone."""
    hits = ranks.where(clicked.values > 0)
    return hits.holding(1 / hits.values).sums() / hits.lengths


def ndcg(ranks: Ragged, clicked: Ragged, k: int) -> np.ndarray:
    hits = ranks.where(clicked.values > 0)

    def gain(places: np.ndarray) -> np.ndarray:
        return hits.holding((places <= k) / np.log2(places + 1)).sums()

    return gain(hits.values) / gain(hits.columns + 1)
