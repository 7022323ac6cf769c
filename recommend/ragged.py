"""MERGED: write one docstring.

Rows of unequal length, such as histories, without padding and without Python lists.

Cutting work into steps of bounded memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

# Indices take 8 bytes each, so those of a whole log are never made at once.
VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Ragged:
    """`values` holds the rows end to end."""

    values: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        values = np.array([value for row in rows for value in row], dtype=np.int64)
        return cls(values, np.array([len(row) for row in rows], dtype=np.int64))

    @classmethod
    def grouped(cls, rows: np.ndarray, values: np.ndarray, count: int) -> "Ragged":
        """`count` rows from each value's row number. Values keep their order within a row."""
        return cls(values[np.argsort(rows, kind="stable")], np.bincount(rows, minlength=count))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.lengths for part in parts]),
        )

    @classmethod
    def cut(cls, values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> "Ragged":
        """A row of so many of the values from each start."""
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
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def rows(self) -> np.ndarray:
        """Each value's row."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def columns(self) -> np.ndarray:
        """Each value's place in its row."""
        return np.arange(len(self.values)) - self.starts[self.rows]

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Where the values of these rows lie in `values`."""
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
        """Of labels: for each 0, the place of a 1 in its row, its own, and its share of the row."""
        places = self.with_values(np.arange(len(self.values)))
        ones, zeros = places.where(self.values > 0), places.where(self.values == 0)
        partners = ones.starts[zeros.rows] + draws.integers(ones.lengths[zeros.rows])
        return ones.values[partners], zeros.values, 1 / zeros.lengths[zeros.rows]

    def sums(self) -> np.ndarray:
        return np.bincount(self.rows, self.values, minlength=len(self))


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges from each start, end to end."""
    places = np.arange(lengths.sum())
    places += np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return places


def renumbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, for row numbers. A table of them is quicker than a sort."""
    seen = np.zeros(values.max(initial=-1) + 1, dtype=bool)
    seen[values] = True
    found, places = np.flatnonzero(seen), np.empty(len(seen), dtype=values.dtype)
    places[found] = np.arange(len(found))
    return found, places[values]


def among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`np.isin`, but quicker for keys that lie far apart and come nearly in order."""
    others = np.append(np.sort(others), np.iinfo(np.int64).max)
    return others[np.searchsorted(others, values)] == values


def batches(
    rows: np.ndarray, costs: np.ndarray, most_cost: int, most_rows: int
) -> list[np.ndarray]:
    """The rows in their order, in groups that pass neither limit by more than one row's worth."""
    shares = np.maximum(costs / most_cost, 1 / most_rows)
    group = (np.cumsum(shares) - shares).astype(np.int64)
    return np.split(rows, np.flatnonzero(np.diff(group)) + 1) if len(rows) else []
