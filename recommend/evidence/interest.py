"""How near each candidate is to what its reader has read, by measures that need no training."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recommend.ragged import Ragged, spans

RECENT_READS = 5
NEAREST_READS = 3
# A row and an item share one integer.
ITEMS = 1 << 40


@dataclass(frozen=True)
class Bags:
    """Rows of weighted items, such as an article's terms or entities."""

    items: Ragged
    weights: np.ndarray

    @classmethod
    def rows_of(cls, matrix: sparse.csr_array, rows: np.ndarray) -> Self:
        starts = matrix.indptr[rows].astype(np.int64)
        lengths = matrix.indptr[rows + 1] - starts
        places = spans(starts, lengths)
        return cls(Ragged(matrix.indices[places], lengths), matrix.data[places])

    def of_unit_length(self) -> "Bags":
        lengths = np.sqrt(self.items.holding(self.weights**2).sums())
        return Bags(self.items, self.weights / np.maximum(lengths, 1e-9)[self.items.rows])

    def summed(self, groups: Ragged) -> "Bags":
        """For each group of rows, their items once each and in order, with the weights added."""
        parts = self.items.take(groups.values)
        weights = self.weights[self.items.places(groups.values)]
        return _merged(groups.rows[parts.rows], parts.values, weights, len(groups))

    def through(self, links: sparse.csr_array) -> "Bags":
        """Each item's weight passed on to its neighbours."""
        steps = Bags.rows_of(links, self.items.values).of_unit_length()
        rows, weights = self.items.rows[steps.items.rows], self.weights[steps.items.rows]
        return _merged(rows, steps.items.values, weights * steps.weights, len(self.items))

    def products(self, offered: "Bags", shown: Ragged) -> np.ndarray:
        """Of each of these summed rows with the rows of `offered` that it was shown."""
        keys = np.append(self.items.rows * ITEMS + self.items.values, np.iinfo(np.int64).max)
        parts = offered.items.take(shown.values)
        asked = shown.rows[parts.rows] * ITEMS + parts.values
        found = np.searchsorted(keys, asked)
        own = np.append(self.weights, 0)[found] * (keys[found] == asked)
        return parts.holding(own * offered.weights[offered.items.places(shown.values)]).sums()


def _merged(rows: np.ndarray, items: np.ndarray, weights: np.ndarray, count: int) -> Bags:
    keys, back = np.unique(rows * ITEMS + items, return_inverse=True)
    merged = Ragged(keys % ITEMS, np.bincount(keys // ITEMS, minlength=count))
    return Bags(merged, np.bincount(back, weights, len(keys)))


def count_alike(kinds: np.ndarray, history: Ragged, shown: Ragged) -> np.ndarray:
    """For each candidate, how many reads of its history are of its kind."""
    read = np.sort(history.rows * ITEMS + kinds[history.values])
    asked = shown.rows * ITEMS + kinds[shown.values]
    return np.searchsorted(read, asked, side="right") - np.searchsorted(read, asked)


def cosine_features(
    name: str, vectors: np.ndarray, history: Ragged, shown: Ragged
) -> dict[str, np.ndarray]:
    """Cosines with the history: to its centre, its latest reads and its nearest ones."""
    columns = np.zeros((5, len(shown.values)), dtype=np.float32)
    for row in np.flatnonzero(history.lengths).tolist():
        read = vectors[history[row]]
        cosines = vectors[shown[row]] @ read.T
        nearest = np.sort(cosines, axis=1)[:, -NEAREST_READS:]
        mean = cosines.mean(axis=1)
        columns[:, shown.starts[row] : shown.starts[row] + shown.lengths[row]] = (
            mean,
            mean / (np.linalg.norm(read.mean(axis=0)) + 1e-6),
            cosines[:, -RECENT_READS:].mean(axis=1),
            nearest[:, -1],
            nearest.mean(axis=1),
        )
    kinds = "mean", "centre", "recent", "nearest", "near"
    return {f"{name}_{kind}": column for kind, column in zip(kinds, columns, strict=True)}
