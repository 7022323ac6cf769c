"""How near each candidate is to what its reader has read, by measures that need no training."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recommend.ragged import Ragged, among, batches, renumbered, spans

RECENT_READS = 5
NEAREST_READS = 3
# A row and an item share one integer.
ITEMS = np.int64(1 << 40)
# Sizes of step whose numbers stay in a processor's cache.
CELLS_AT_ONCE, READS_AT_ONCE = 1 << 20, 512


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
        lengths = np.sqrt(self.items.with_values(self.weights**2).sums())
        return Bags(self.items, self.weights / np.maximum(lengths, 1e-9)[self.items.rows])

    def through(self, links: sparse.csr_array) -> "Bags":
        """Each item's weight passed on to its neighbours."""
        steps = Bags.rows_of(links, self.items.values).of_unit_length()
        weights = self.weights[steps.items.rows].astype(np.float64) * steps.weights
        lengths = self.items.with_values(steps.items.lengths).sums().astype(np.int64)
        return Bags(Ragged(steps.items.values, lengths), weights)

    def overlap(self, offered: "Bags", history: Ragged, shown: Ragged) -> np.ndarray:
        """The product of each candidate's bag in `offered` with the sum of these for its history.

        A few histories at a time are added up in a dense table, which needs no sort or search.
        """
        items = np.unique_counts(offered.items.take(renumbered(shown.values)[0]).values).values
        read, offered = self._of(items), offered._of(items)
        width, rows = len(items), np.arange(len(shown))
        table = np.zeros(min(width * len(rows), CELLS_AT_ONCE + 2 * width))
        sizes = history.with_values(read.items.lengths[history.values]).sums() + width
        products = [np.zeros(0)]
        for part in batches(rows, sizes, CELLS_AT_ONCE, CELLS_AT_ONCE):
            filled, weights = read._cells(history.take(part), width)
            np.add.at(table, filled.values, weights)
            asked, weights = offered._cells(shown.take(part), width)
            products.append(asked.with_values(table[asked.values] * weights).sums())
            table[filled.values] = 0
        return np.concatenate(products)

    def _of(self, items: np.ndarray) -> "Bags":
        """With only these items, each as its place among them."""
        kept = self.items.with_values(np.arange(len(self.weights)))
        kept = kept.where(among(self.items.values, items))
        places = np.searchsorted(items, self.items.values[kept.values])
        return Bags(kept.with_values(places), self.weights[kept.values].astype(np.float64))

    def _cells(self, lists: Ragged, width: int) -> tuple[Ragged, np.ndarray]:
        """Each listed bag's cells in a table with a row for each list, and their weights."""
        places, lengths = self.items.places(lists.values), self.items.lengths[lists.values]
        cells = (lists.rows * width).repeat(lengths) + self.items.values[places]
        return Ragged(cells, lengths), self.weights[places]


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
    vectors = np.ascontiguousarray(vectors)
    # With histories of one length, the cosines of many impressions are one matrix.
    by_length = Ragged.grouped(history.lengths, np.arange(len(history)), 0)
    for length in (np.flatnonzero(by_length.lengths[1:]) + 1).tolist():
        alike, step = by_length[length], -(-READS_AT_ONCE // length)
        for first in range(0, len(alike), step):
            rows = alike[first : first + step]
            places = shown.places(rows)
            read = vectors[history.take(rows).values.reshape(len(rows), -1)]
            candidates = Ragged(shown.values[places], shown.lengths[rows])
            columns[:, places] = _cosine_summaries(vectors, read, candidates)
    kinds = "mean", "centre", "recent", "nearest", "near"
    return {f"{name}_{kind}": column for kind, column in zip(kinds, columns, strict=True)}


def _cosine_summaries(vectors: np.ndarray, read: np.ndarray, shown: Ragged) -> list[np.ndarray]:
    """`read` is [impressions, reads, width]."""
    cosines, end = np.empty((len(shown.values), read.shape[1]), dtype=vectors.dtype), 0
    for own, count in zip(read, shown.lengths.tolist(), strict=True):
        rows, end = slice(end, end + count), end + count
        np.matmul(vectors.take(shown.values[rows], axis=0), own.T, out=cosines[rows])
    centres, mean = read.mean(axis=1), cosines.mean(axis=1)
    lengths = np.sqrt(np.vecdot(centres, centres)) + 1e-6
    nearest = np.sort(cosines, axis=1)[:, -NEAREST_READS:]
    recent = cosines[:, -RECENT_READS:].mean(axis=1)
    return [
        mean,
        mean / lengths.repeat(shown.lengths),
        recent,
        nearest[:, -1],
        nearest.mean(axis=1),
    ]
