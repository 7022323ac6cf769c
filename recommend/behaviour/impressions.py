"""Impressions as arrays of article positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from newsdata.tables import Log
from recommend.corpus import Corpus, seconds
from recommend.ragged import Ragged

HOUR = 3600
UNLABELLED = -1
LONGEST_HISTORY = 200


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

        def articles(name: str) -> Ragged:
            lengths = frame[name].list.len().fill_null(0).cast(pl.Int64).to_numpy()
            return Ragged(corpus.positions(frame[name].explode().drop_nulls()), lengths)

        shown = articles("shown")
        labels = np.full(len(shown.values), UNLABELLED, dtype=np.int8)
        labelled = frame["clicked"].is_not_null().to_numpy()
        labels[labelled[shown.rows]] = frame["clicked"].explode().drop_nulls().to_numpy()
        # A history with no reader's id is a reader of its own.
        nameless = pl.concat_str(pl.lit(log.name), "impression_id", separator="\t")
        about = frame.select(
            log=pl.repeat(log.name, pl.len(), dtype=pl.String),
            id="impression_id",
            reader=pl.coalesce("user_id", nameless),
            time=seconds(frame["time"]),
        )
        history = articles("history")
        if frame["history"].has_nulls():
            told = pl.when(frame["history"].is_not_null()).then(pl.int_range(pl.len()))
            latest = pl.col("told").forward_fill().over("reader", order_by="time")
            rows = about.with_columns(told=told).select(latest.fill_null(pl.int_range(pl.len())))
            history = history.tail(LONGEST_HISTORY).take(rows.to_series().to_numpy())
        return cls(about, history, shown, shown.holding(labels))

    @classmethod
    def joined(cls, parts: Sequence["Impressions"]) -> "Impressions":
        return cls(
            pl.concat([part.about for part in parts]),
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
    def labelled(self) -> np.ndarray:
        return (self.clicked.sums() >= 0) & (self.clicked.lengths > 0)

    @cached_property
    def telling(self) -> np.ndarray:
        """Which have both a click and an article passed over, so that a ranking can be wrong."""
        clicks = self.clicked.sums()
        return (clicks > 0) & (clicks < self.shown.lengths)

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
        return self.take(np.flatnonzero(keep))
