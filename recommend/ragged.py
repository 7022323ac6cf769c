"""Ragged arrays: rows of unequal length, such as histories, with no padding or Python lists.

The functions after the class are the index arithmetic that goes with such rows. This module imports
only numpy, because the networks use it on a bare GPU node.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

# An index takes 8 bytes, so the indices into a long log are made in batches of this size.
VALUES_AT_ONCE = 2_000_000
# `similar_shapes` divides histories at these lengths, and gives a batch about this many articles.
HISTORY_CLASSES, ARTICLES_IN_A_GRID = (1, 7, 15, 25, 38, 64, 128, 256, 512), 6000


@dataclass(frozen=True)
class Ragged:
    """`values` holds all rows end to end, and `lengths` the length of each row."""

    values: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        values = np.array([value for row in rows for value in row], dtype=np.int64)
        return cls(values, np.array([len(row) for row in rows], dtype=np.int64))

    @classmethod
    def grouped(cls, rows: np.ndarray, values: np.ndarray, count: int) -> "Ragged":
        """Group values into `count` rows by their row numbers. Each row keeps their order."""
        return cls(values[stable_order(rows)], np.bincount(rows, minlength=count))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        values = np.concatenate([part.values for part in parts])
        return cls(values, np.concatenate([part.lengths for part in parts]))

    @classmethod
    def cut(cls, values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> "Ragged":
        """Row i is `values[starts[i] : starts[i] + lengths[i]]`."""
        ends = np.cumsum(lengths)
        if not len(ends) or ends[-1] <= VALUES_AT_ONCE:
            return cls(values[spans(starts, lengths)], lengths)
        taken = np.empty(ends[-1], dtype=values.dtype)
        cuts = np.searchsorted(ends, np.arange(0, ends[-1], VALUES_AT_ONCE)).tolist()
        for first, end in pairwise(sorted({*cuts, len(ends)})):
            places = spans(starts[first:end], lengths[first:end])
            taken[ends[first] - lengths[first] : ends[end - 1]] = values[places]
        return cls(taken, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.starts[row] : self.starts[row] + self.lengths[row]]

    @cached_property
    def starts(self) -> np.ndarray:
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def rows(self) -> np.ndarray:
        """Each value's row."""
        return np.arange(len(self.lengths)).repeat(self.lengths)

    @cached_property
    def columns(self) -> np.ndarray:
        """Each value's index within its row."""
        return np.arange(len(self.values)) - self.starts[self.rows]

    def places(self, rows: np.ndarray) -> np.ndarray:
        """The indices in `values` of the values of these rows."""
        return spans(self.starts[rows], self.lengths[rows])

    def take(self, rows: np.ndarray) -> "Ragged":
        return Ragged.cut(self.values, self.starts[rows], self.lengths[rows])

    def where(self, keep: np.ndarray) -> "Ragged":
        """The same rows, with only the values that `keep` marks."""
        kept = np.flatnonzero(keep)
        ends = np.searchsorted(kept, self.starts + self.lengths)
        return Ragged(self.values[kept], ends - np.searchsorted(kept, self.starts))

    def head(self, count: int) -> "Ragged":
        return Ragged.cut(self.values, self.starts, np.minimum(self.lengths, count))

    def tail(self, count: int) -> "Ragged":
        lengths = np.minimum(self.lengths, count)
        return Ragged.cut(self.values, self.starts + self.lengths - lengths, lengths)

    def with_values(self, values: np.ndarray) -> "Ragged":
        """The same shape, with other values."""
        return Ragged(values, self.lengths)

    def pairs(self, draws: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sample training pairs from rows of labels: each 0 gets a random 1 of its row.

        Returns the indices of the 1s, the indices of the 0s, and weights that add up to 1 in each
        row.
        """
        places = self.with_values(np.arange(len(self.values)))
        ones, zeros = places.where(self.values > 0), places.where(self.values == 0)
        partners = ones.starts[zeros.rows] + draws.integers(ones.lengths[zeros.rows])
        return ones.values[partners], zeros.values, 1 / zeros.lengths[zeros.rows]

    def padded(self, fill: int) -> np.ndarray:
        """[rows, longest], with `fill` after the end of each row."""
        present = np.arange(self.lengths.max()) < self.lengths[:, None]
        grid = np.full(present.shape, fill, dtype=self.values.dtype)
        grid[present] = self.values
        return grid

    def sums(self) -> np.ndarray:
        return np.bincount(self.rows, self.values, minlength=len(self))


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The concatenation of `range(start, start + length)` for each start and length."""
    places = (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    places += np.arange(len(places))
    return places


def stable_order(indices: np.ndarray) -> np.ndarray:
    """A stable `argsort` of indices. A plain sort is several times quicker in numpy."""
    count = max(len(indices), 1)
    return np.sort(indices.astype(np.int64) * count + np.arange(len(indices))) % count


def renumbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique(values, return_inverse=True)` for indices, by a table in place of a sort."""
    seen = np.zeros(values.max(initial=-1) + 1, dtype=bool)
    seen[values] = True
    found, places = np.flatnonzero(seen), np.empty(len(seen), dtype=values.dtype)
    places[found] = np.arange(len(found))
    return found, places[values]


def among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`np.isin`, but quicker for integers that lie far apart and are nearly sorted."""
    others = np.append(np.sort(others), np.iinfo(np.int64).max)
    return others[np.searchsorted(others, values)] == values


def batches(
    rows: np.ndarray, costs: np.ndarray, most_cost: int, most_rows: int
) -> list[np.ndarray]:
    """Split `rows` into batches of bounded memory, keeping their order.

    A batch exceeds `most_cost` or `most_rows` by at most one row.
    """
    shares = np.maximum(costs / most_cost, 1 / most_rows)
    group = (np.cumsum(shares) - shares).astype(np.int64)
    return np.split(rows, np.flatnonzero(np.diff(group)) + 1) if len(rows) else []


def similar_shapes(history: np.ndarray, shown: np.ndarray, most_rows: int) -> list[np.ndarray]:
    """Batches of impressions that need little padding, from their two lengths.

    An impression that shows nothing is in none.
    """
    rows = np.flatnonzero(shown)
    classes = np.searchsorted(HISTORY_CLASSES, history[rows], side="right")
    order = np.lexsort([shown[rows], classes])
    return [
        batch
        for part in np.split(rows[order], np.flatnonzero(np.diff(classes[order])) + 1)
        for batch in batches(part, history[part] + shown[part], ARTICLES_IN_A_GRID, most_rows)
    ]
