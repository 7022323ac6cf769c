"""Who has read what, arranged to answer for one reader at once."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from recommend.behaviour.activity import Activity
from recommend.ragged import Ragged, spans

# These bound the work for one feed, however many readers there are.
READS_MATCHED = 20
READERS_OF_EACH = 100
NEIGHBOURS = 50
READS_OF_EACH = 100


@dataclass(frozen=True)
class Reader:
    id: str
    read: np.ndarray
    """Positions in the corpus, once each, oldest first."""


class Readership:
    def __init__(self, activity: Activity) -> None:
        self._ids = activity.readers
        lengths = np.bincount(activity.reads["reader"].to_numpy(), minlength=len(self._ids))
        self._reads = reads = Ragged(activity.reads["article"].to_numpy(), lengths)
        self._times = reads.with_values(activity.reads["time"].to_numpy())
        by_time = np.argsort(self._times.values, kind="stable")
        whose = activity.reads["reader"].to_numpy()[by_time]
        readers = Ragged.grouped(reads.values[by_time], whose, len(activity.corpus))
        self.counts = readers.lengths
        """How many have read each article."""
        self._readers = readers.tail(READERS_OF_EACH)

    def of(self, reader: str) -> tuple[np.ndarray, np.ndarray]:
        """The articles that a reader has read, oldest first, and when."""
        if (row := self._row(reader)) is None:
            return np.zeros(0, dtype=np.int64), np.zeros(0)
        return self._reads[row], self._times[row]

    def votes(self, reader: Reader) -> np.ndarray:
        """For every article, the summed likeness to this reader of the nearest who read it."""
        read = reader.read[-READS_MATCHED:]
        theirs = self._readers.take(read)
        others, back = np.unique(theirs.values, return_inverse=True)
        shared = np.bincount(back, (1 / np.log(2 + self.counts[read])).repeat(theirs.lengths))
        likeness = shared / np.sqrt(self._reads.lengths[others])
        likeness[others == self._row(reader.id)] = 0
        nearest = np.argsort(-likeness, kind="stable")[:NEIGHBOURS]
        ends = self._reads.starts[others[nearest]] + self._reads.lengths[others[nearest]]
        lengths = np.minimum(self._reads.lengths[others[nearest]], READS_OF_EACH)
        articles = self._reads.values[spans(ends - lengths, lengths)]
        return np.bincount(articles, likeness[nearest].repeat(lengths), len(self.counts))

    def in_common(self, article: int, read: np.ndarray) -> np.ndarray:
        """For each of `read`, how many of the article's latest readers read that too."""
        theirs = np.sort(self._reads.take(self._readers[article]).values)
        return np.searchsorted(theirs, read, side="right") - np.searchsorted(theirs, read)

    def _row(self, reader: str) -> int | None:
        row = bisect_left(self._ids, reader)
        return row if row < len(self._ids) and self._ids[row] == reader else None
