"""Impressions as arrays of article positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from newsdata.tables import LONGEST_HISTORY, Log
from recommend.behaviour.stream import HOUR
from recommend.dataset import Corpus, seconds
from recommend.ragged import Ragged, batches

UNLABELLED = -1


def hour_of(times: np.ndarray) -> np.ndarray:
    return (times // HOUR).astype(np.int64)


@dataclass(frozen=True)
class Impressions:
    about: pl.DataFrame
    """log, id, reader and time (in seconds) of each."""
    history: Ragged
    """Oldest first."""
    shown: Ragged
    clicked: Ragged
    """1, 0 or UNLABELLED for each article shown."""

    @classmethod
    def of(cls, log: Log, corpus: Corpus) -> "Impressions":
        """A log's own impressions, in its order."""
        frame = log.impressions
        shown, history = corpus.listed(frame["shown"]), corpus.listed(frame["history"])
        labels = np.full(len(shown.values), UNLABELLED, dtype=np.int8)
        labelled = frame["clicked"].is_not_null().to_numpy().repeat(shown.lengths)
        labels[labelled] = frame["clicked"].explode().drop_nulls().to_numpy()
        # A history with no reader's id is a reader of its own.
        nameless = pl.concat_str(pl.lit(log.name), "impression_id", separator="\t")
        about = frame.select(
            log=pl.repeat(log.name, pl.len(), dtype=pl.String),
            id="impression_id",
            reader=pl.coalesce("user_id", nameless),
            time=seconds(frame["time"]),
        )
        if frame["history"].has_nulls():
            told = pl.when(frame["history"].is_not_null()).then(pl.int_range(pl.len()))
            latest = pl.col("told").forward_fill().over("reader", order_by="time")
            rows = about.with_columns(told=told).select(latest.fill_null(pl.int_range(pl.len())))
            history = history.tail(LONGEST_HISTORY).take(rows.to_series().to_numpy())
        return cls(about, history, shown, shown.with_values(labels))

    @classmethod
    def joined(cls, parts: Sequence["Impressions"]) -> "Impressions":
        if len(parts) == 1:
            return parts[0]
        return cls(
            pl.concat([part.about for part in parts], rechunk=True),
            Ragged.joined([part.history for part in parts]),
            Ragged.joined([part.shown for part in parts]),
            Ragged.joined([part.clicked for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.about)

    @cached_property
    def times(self) -> np.ndarray:
        return self.about["time"].to_numpy()

    @cached_property
    def hours(self) -> np.ndarray:
        return hour_of(self.times)

    @cached_property
    def chosen(self) -> Ragged:
        """The articles that were clicked."""
        return self.shown.where(self.clicked.values > 0)

    @cached_property
    def labelled(self) -> np.ndarray:
        first = self.clicked.head(1)
        return first.where(first.values != UNLABELLED).lengths > 0

    @cached_property
    def telling(self) -> np.ndarray:
        """Which have both a click and an article passed over, so that a ranking can be wrong."""
        return (self.chosen.lengths > 0) & (self.chosen.lengths < self.shown.lengths)

    def steps(self, sizes: np.ndarray, most: int) -> list[np.ndarray]:
        """The rows, in groups whose sizes add up to about `most`.

        They go by time, so that a group holds few hours and few distinct articles.
        """
        order = np.argsort(self.times, kind="stable")
        return [np.sort(rows) for rows in batches(order, sizes[order], most, most)]

    def latest(self, candidates: float) -> np.ndarray:
        """The rows of the latest impressions that show no more than this many; at least one."""
        newest_first = np.argsort(-self.times, kind="stable")
        count = np.count_nonzero(self.shown.lengths[newest_first].cumsum() <= candidates)
        return np.sort(newest_first[: max(count, 1)])

    def latest_of_each_reader(self) -> np.ndarray:
        about = self.about.with_row_index("row").sort("time", maintain_order=True)
        return about.unique("reader", keep="last")["row"].sort().to_numpy().astype(np.int64)

    def take(self, rows: np.ndarray) -> "Impressions":
        return Impressions(
            self.about[rows],
            self.history.take(rows),
            self.shown.take(rows),
            self.clicked.take(rows),
        )

    def where(self, keep: np.ndarray) -> "Impressions":
        return self if keep.all() else self.take(np.flatnonzero(keep))
