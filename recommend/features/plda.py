"""The `taste` features: text similarity after a PLDA projection (Ioffe 2006).

Two texts can be similar in ways that no reader cares about. Probabilistic linear discriminant
analysis (PLDA) finds the axes that tell readers apart, with each reader's history as a class. It
models a read's embedding as the reader's taste plus noise. The covariance of two reads by one
reader is then the covariance of tastes, and its generalised eigenvectors are those axes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from recommend.features.similarity import Columns, ImpressionLists, cosine_features
from recommend.matrices import count_matrix, normalize
from recommend.ragged import Ragged

# Added to the covariance of all reads, in multiples of its mean eigenvalue.
RIDGE = 4.0
MIN_SHARE, MAX_SHARE = 1e-4, 0.9
# A batch size that fits in the CPU cache.
CANDIDATES_AT_ONCE = 1024


@dataclass(frozen=True)
class PldaProjection:
    """A saved model stores these fields by name."""

    centre: np.ndarray
    """[width]: the mean embedding of all reads."""
    axes: np.ndarray
    """[width, kept]"""
    shares: np.ndarray
    """[kept]: the share of each axis's variance that is between readers."""

    @classmethod
    def fit(cls, vectors: np.ndarray, histories: Ragged, kept: int) -> Self:
        """`histories` has one row for each reader. A history of n reads has the weight sqrt(n)."""
        width, histories = vectors.shape[1], histories.take(np.flatnonzero(histories.lengths > 1))
        kept = min(kept, width)
        if not len(histories):
            zeros = np.zeros((width, kept), dtype=np.float32)
            return cls(zeros[:, 0].copy(), zeros, np.full(kept, MIN_SHARE, dtype=np.float32))
        reads, lengths = count_matrix(histories, len(vectors)), histories.lengths
        read_weight = (1 / np.sqrt(lengths) / np.sqrt(lengths).sum()).astype(np.float32)
        pair_weight = (read_weight / (lengths - 1)).astype(np.float32)
        centre = (reads.T @ read_weight) @ vectors
        centred = vectors - centre
        overall = _scatter(centred, reads.T @ read_weight)
        between = _scatter(reads @ centred, pair_weight) - _scatter(centred, reads.T @ pair_weight)
        ridge = RIDGE * max(np.trace(overall), 1e-6) / width * np.eye(width)
        shares, axes = linalg.eigh(between, overall + ridge)
        shares = shares[-kept:].clip(MIN_SHARE, MAX_SHARE).astype(np.float32)
        return cls(centre, np.ascontiguousarray(axes[:, -kept:], dtype=np.float32), shares)

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """[articles, kept]; zero for an article with no text."""
        return (vectors - self.centre) @ self.axes * vectors.any(axis=1, keepdims=True)

    def directions(self, projected: np.ndarray) -> np.ndarray:
        """Unit vectors for cosines. Axes that tell readers apart better have more weight."""
        return normalize(projected * self.shares**0.25)

    def matches(self, projected: np.ndarray, history: Ragged, shown: Ragged) -> np.ndarray:
        """Each candidate's inner product with the posterior mean of the reader's taste.

        The fewer the reads, the more that mean is shrunk towards zero.
        """
        shrinkage = self.shares / (1 + (history.lengths[:, None] - 1) * self.shares)
        tastes = (count_matrix(history, len(projected)) @ projected * shrinkage).astype(np.float32)
        matches = np.empty(len(shown.values), dtype=np.float32)
        for first in range(0, len(matches), CANDIDATES_AT_ONCE):
            part = slice(first, first + CANDIDATES_AT_ONCE)
            own, candidates = (
                tastes.take(shown.rows[part], 0),
                projected.take(shown.values[part], 0),
            )
            matches[part] = np.vecdot(own, candidates)
        return matches


def taste_features(plda: PldaProjection, vectors: np.ndarray, lists: ImpressionLists) -> Columns:
    """`taste` uses the full history. The cosines use the latest reads, like all other cosines."""
    projected = plda.project(vectors)
    cosines = cosine_features("taste", plda.directions(projected), lists)
    return {"taste": plda.matches(projected, lists.full_history, lists.shown), **cosines}


def _scatter(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scaled = rows * np.sqrt(weights)[:, None]
    return (scaled.T @ scaled).astype(np.float64)
