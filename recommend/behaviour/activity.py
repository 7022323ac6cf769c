"""What readers saw and read, gathered from logs of either kind."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from newsdata.errors import unknown
from newsdata.tables import LONGEST_HISTORY, Log
from recommend.behaviour.counting import by_hour, first_reads
from recommend.behaviour.impressions import HOUR, Impressions, hour_of
from recommend.behaviour.tally import HOURS
from recommend.dataset import Corpus, seconds
from recommend.graph import positions
from recommend.ragged import Ragged, among

NEGATIVES = 20
LIVE_HOURS = 48
# Some negatives are old articles. Without them every stale candidate would be a click.
STALE_NEGATIVES = 4


def named(logs: Sequence[Log], name: str | None) -> list[Log]:
    """The log of this name, or all of them."""
    chosen = [log for log in logs if name in (None, log.name)]
    if name is not None and not chosen:
        raise unknown("log", name, [log.name for log in logs])
    return chosen


def available_from(corpus: Corpus, first_logged: np.ndarray) -> np.ndarray:
    """When each article was published, or else first logged, or else ingested."""
    undated = np.where(np.isfinite(first_logged), first_logged, corpus.ingested)
    return np.where(np.isnan(corpus.published), undated, corpus.published)


class Activity:
    def __init__(self, corpus: Corpus, logs: Sequence[Log]) -> None:
        self.corpus = corpus
        logs = sorted(logs, key=lambda log: log.name) or [Log("")]
        self.listed = Impressions.joined([Impressions.of(log, corpus) for log in logs])
        """The impressions that the logs list."""
        # A reload is no new interest, and would be far too easy to predict.
        first = pl.col("time") == pl.col("time").min().over("reader", "article")
        self.clicks = pl.concat([self._clicks_of(log) for log in logs]).filter(first)
        """log, id, reader, time, article: the clicks that came with no impression."""

    @cached_property
    def readers(self) -> pl.Series:
        """Every reader's id, in order. A reader's number is their place here."""
        return pl.concat([self.listed.about["reader"], self.clicks["reader"]]).unique().sort()

    def numbers(self, readers: pl.Series) -> np.ndarray:
        """Of some readers, or -1. Unlike a join, it takes no longer for there being many others."""
        if self.readers.is_empty():
            return np.full(len(readers), -1)
        places = self.readers.search_sorted(readers).clip(upper_bound=len(self.readers) - 1)
        known = self.readers.gather(places).eq_missing(readers).to_numpy()
        return np.where(known, places.cast(pl.Int64).to_numpy(), -1)

    @cached_property
    def _listed_readers(self) -> np.ndarray:
        """The number of each impression's reader."""
        return positions(self.listed.about["reader"], self.readers)

    @cached_property
    def reads(self) -> pl.DataFrame:
        """reader (a number), time, article: each reader's articles, once each, as they were read.

        An article in a history has the time of the first impression that told of it.
        """
        listed, alone, own = self.listed, self.clicks, self._listed_readers
        articles = alone["article"].cast(pl.Int32).to_numpy()
        clicks = Ragged(articles, np.ones(len(alone), dtype=np.int64))
        return first_reads(
            Ragged.joined([listed.history, listed.chosen, clicks]),
            np.concatenate([own, own, positions(alone["reader"], self.readers)]),
            np.concatenate([listed.times, self.times]),
        )

    @cached_property
    def hourly(self) -> pl.DataFrame:
        """How each article fared in each hour, as `by_hour` gives it."""
        return by_hour(self.listed, self.clicks)

    @cached_property
    def first_shown(self) -> np.ndarray:
        shown = self.hourly.drop_nulls("first")
        return self._earliest(shown["article"].to_numpy(), shown["first"].to_numpy())

    @cached_property
    def first_read(self) -> np.ndarray:
        return self._earliest(self.reads["article"].to_numpy(), self.reads["time"].to_numpy())

    @cached_property
    def available(self) -> np.ndarray:
        return available_from(self.corpus, np.minimum(self.first_shown, self.first_read))

    @cached_property
    def signs_of_life(self) -> tuple[np.ndarray, np.ndarray]:
        """When an article came out or was clicked with no impression, and which; by time."""
        moments = np.append(self.available, self.clicks["time"].to_numpy())
        articles = np.append(np.arange(len(self.corpus)), self.clicks["article"].to_numpy())
        order = np.argsort(moments, kind="stable")
        return moments[order], articles[order]

    @cached_property
    def times(self) -> np.ndarray:
        """Of every impression and click."""
        return np.concatenate([self.listed.times, self.clicks["time"].to_numpy()])

    @cached_property
    def labelled_times(self) -> np.ndarray:
        return self.times[np.append(self.listed.labelled, np.ones(len(self.clicks), dtype=bool))]

    def visits(self, impressions: Impressions, most: int) -> Ragged:
        """For each impression, its reader's latest ones of earlier hours, as rows of `listed`."""
        stamps, rows = self._by_reader
        keys = HOURS * self.numbers(impressions.about["reader"])
        firsts, ends = np.searchsorted(stamps, [keys - HOURS // 2, keys + impressions.hours])
        lengths = np.minimum(ends - firsts, most)
        return Ragged.cut(rows, ends - lengths, lengths)

    @cached_property
    def _by_reader(self) -> tuple[np.ndarray, np.ndarray]:
        """By reader and time, each impression's stamp and row."""
        rows = np.lexsort([self.listed.times, self._listed_readers])
        return (HOURS * self._listed_readers + self.listed.hours)[rows], rows

    def impressions(
        self, logs: Sequence[Log], reads_until: float = np.inf, since: float = -np.inf
    ) -> Impressions:
        """Those that the logs list, then one for each of their clicks that came alone.

        The history of the latter is the reader's earlier clicks, of those before `reads_until`.
        """
        chosen = pl.col("log").is_in([log.name for log in logs]) & (pl.col("time") >= since)
        listed = self.listed.where(self.listed.about.select(chosen).to_series().to_numpy())
        clicks = self.clicks.filter(chosen)
        if clicks.is_empty():
            return listed
        drawn, draws = self._negatives(clicks), np.random.default_rng(0)
        rows = np.concatenate([np.arange(len(clicks)), drawn.rows])
        # A tie goes to the article listed first, so the click must not stand in a fixed place.
        order = draws.permutation(len(rows))
        articles = np.concatenate([clicks["article"].to_numpy(), drawn.values])
        shown = Ragged.grouped(rows[order], articles[order], len(clicks))
        labels = Ragged.grouped(rows[order], (order < len(clicks)).astype(np.int8), len(clicks))
        history = self._histories(clicks, reads_until)
        made = Impressions(clicks.drop("article"), history, shown, labels)
        return Impressions.joined([listed, made])

    def _clicks_of(self, log: Log) -> pl.DataFrame:
        return log.clicks.select(
            log=pl.repeat(log.name, pl.len(), dtype=pl.String),
            id=pl.int_range(1, pl.len() + 1).cast(pl.String),
            reader="user_id",
            time=seconds(log.clicks["time"]),
            article=self.corpus.positions(log.clicks["article_id"]),
        )

    def _earliest(self, articles: np.ndarray, times: np.ndarray) -> np.ndarray:
        earliest = np.full(len(self.corpus), np.inf)
        np.minimum.at(earliest, articles, times)
        return earliest

    def _histories(self, clicks: pl.DataFrame, until: float) -> Ragged:
        read_at, times = self.reads["time"].to_numpy(), clicks["time"].to_numpy()
        moments = np.unique(read_at)
        width = np.int64(len(moments) + 1)
        reads = self.reads["reader"].to_numpy() * width + np.searchsorted(moments, read_at)
        own = positions(clicks["reader"], self.readers) * width
        ends = np.searchsorted(reads, own + np.searchsorted(moments, np.minimum(times, until)))
        lengths = np.minimum(ends - np.searchsorted(reads, own), LONGEST_HISTORY)
        return Ragged.cut(self.reads["article"].to_numpy(), ends - lengths, lengths)

    def _negatives(self, clicks: pl.DataFrame) -> Ragged:
        """For each click, articles that were live and that its reader never read.

        Live means published or clicked in that hour or the `LIVE_HOURS` before it.
        """
        times, draws = clicks["time"].to_numpy(), np.random.default_rng(0)
        moments, articles = self.signs_of_life
        by_age = np.argsort(self.available, kind="stable")
        ages = self.available[by_age]
        hours, which = np.unique(hour_of(times), return_inverse=True)
        in_hour = Ragged.grouped(which, np.arange(len(times)), len(hours))
        drawn = np.empty((len(times), NEGATIVES), dtype=np.int64)
        for index, hour in enumerate(hours):
            end, rows = (hour + 1) * HOUR, in_hour[index]
            first, last = np.searchsorted(moments, [end - (LIVE_HOURS + 1) * HOUR, end])
            drawn[rows] = draws.choice(np.unique(articles[first:last]), (len(rows), NEGATIVES))
            if out := np.searchsorted(ages, end):
                stale = draws.integers(out, size=(len(rows), STALE_NEGATIVES))
                drawn[rows, :STALE_NEGATIVES] = by_age[stale]
        drawn.sort(axis=1)
        width, own = np.int64(len(self.corpus)), positions(clicks["reader"], self.readers)
        read = self.reads["reader"].to_numpy() * width + self.reads["article"].to_numpy()
        keep = ~among(own[:, None] * width + drawn, read)
        keep &= ~(self.corpus.published[drawn] > times[:, None])
        keep[:, 1:] &= drawn[:, 1:] != drawn[:, :-1]
        return Ragged(drawn[keep], keep.sum(axis=1))
