"""The directions in text along which readers differ, found exactly from their histories.

Two texts can be alike in ways that no reader cares about. Take a read to be its reader's taste
plus noise: the covariance of two reads by one reader is then the covariance of tastes, and its
generalised eigenvectors are the axes that tell readers apart (probabilistic LDA, Ioffe 2006).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from recommend.matrices import count_matrix, normalize
from recommend.ragged import Ragged

# Added to the covariance of all reads, in multiples of its mean eigenvalue.
RIDGE = 4.0
LEAST_SHARE, MOST_SHARE = 1e-4, 0.9
# Their vectors stay in a processor's cache.
CANDIDATES_AT_ONCE = 1024


@dataclass(frozen=True)
class PldaProjection:
    centre: np.ndarray
    """[width]: the mean read."""
    axes: np.ndarray
    """[width, kept]"""
    shares: np.ndarray
    """[kept]: how much of each axis' variance lies between readers."""

    @classmethod
    def fit(cls, vectors: np.ndarray, histories: Ragged, kept: int) -> Self:
        """From one history for each reader. One of n reads counts as the root of n."""
        width, histories = vectors.shape[1], histories.take(np.flatnonzero(histories.lengths > 1))
        kept = min(kept, width)
        if not len(histories):
            zeros = np.zeros((width, kept), dtype=np.float32)
            return cls(zeros[:, 0].copy(), zeros, np.full(kept, LEAST_SHARE, dtype=np.float32))
        reads, lengths = count_matrix(histories, len(vectors)), histories.lengths
        each = (1 / np.sqrt(lengths) / np.sqrt(lengths).sum()).astype(np.float32)
        pair = (each / (lengths - 1)).astype(np.float32)
        centre = (reads.T @ each) @ vectors
        centred = vectors - centre
        overall = _scatter(centred, reads.T @ each)
        between = _scatter(reads @ centred, pair) - _scatter(centred, reads.T @ pair)
        ridge = RIDGE * max(np.trace(overall), 1e-6) / width * np.eye(width)
        shares, axes = linalg.eigh(between, overall + ridge)
        shares = shares[-kept:].clip(LEAST_SHARE, MOST_SHARE).astype(np.float32)
        return cls(centre, np.ascontiguousarray(axes[:, -kept:], dtype=np.float32), shares)

    def places(self, vectors: np.ndarray) -> np.ndarray:
        """[articles, kept]; zero for an article with no text."""
        return (vectors - self.centre) @ self.axes * vectors.any(axis=1, keepdims=True)

    def directions(self, places: np.ndarray) -> np.ndarray:
        """Of unit length, for cosines in which the more telling axes weigh more."""
        return normalize(places * self.shares**0.25)

    def matches(self, places: np.ndarray, history: Ragged, shown: Ragged) -> np.ndarray:
        """Each candidate's product with its reader's expected taste, which few reads shrink."""
        trust = self.shares / (1 + (history.lengths[:, None] - 1) * self.shares)
        tastes = (count_matrix(history, len(places)) @ places * trust).astype(np.float32)
        matches = np.empty(len(shown.values), dtype=np.float32)
        for first in range(0, len(matches), CANDIDATES_AT_ONCE):
            part = slice(first, first + CANDIDATES_AT_ONCE)
            own, offered = tastes[shown.rows[part]], places[shown.values[part]]
            matches[part] = np.einsum("ij,ij->i", own, offered)
        return matches


def _scatter(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scaled = rows * np.sqrt(weights)[:, None]
    return (scaled.T @ scaled).astype(np.float64)
