"""What readers saw and read, gathered from logs of either kind."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from newsdata.errors import unknown
from newsdata.tables import Log
from recommend.behaviour.impressions import HOUR, LONGEST_HISTORY, Impressions, hour_of
from recommend.behaviour.tally import HOURS
from recommend.corpus import Corpus, seconds
from recommend.graph import positions
from recommend.ragged import Ragged, spans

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
    def reads(self) -> pl.DataFrame:
        """reader, article, time: each reader's articles, once each, in the order of reading.

        An article in a history has the time of the first impression that told of it.
        """
        listed = self.listed
        clicked = listed.shown.where(listed.clicked.values > 0)
        parts = [
            listed.about.select("reader", "time")[articles.rows].with_columns(
                article=articles.values
            )
            for articles in (listed.history, clicked)
        ]
        return (
            pl.concat([*parts, self.clicks.select("reader", "time", "article")])
            .sort("reader", "time", maintain_order=True)
            .unique(["reader", "article"], keep="first", maintain_order=True)
        )

    @cached_property
    def first_shown(self) -> np.ndarray:
        shown = self.listed.shown
        return self._earliest(shown.values, self.listed.times[shown.rows])

    @cached_property
    def first_read(self) -> np.ndarray:
        return self._earliest(self.reads["article"].to_numpy(), self.reads["time"].to_numpy())

    @cached_property
    def available(self) -> np.ndarray:
        """When each article was published, or else first logged, or else ingested."""
        logged = np.minimum(self.first_shown, self.first_read)
        undated = np.where(np.isfinite(logged), logged, self.corpus.ingested)
        return np.where(np.isnan(self.corpus.published), undated, self.corpus.published)

    @cached_property
    def last_live(self) -> np.ndarray:
        """When each article last came out, was shown or was clicked.

        A history does not tell when its articles were read, so that is no sign of life.
        """
        historic = np.isnan(self.corpus.published) & np.isfinite(self.first_read)
        latest, shown = np.where(historic, -np.inf, self.available), self.listed.shown
        np.maximum.at(latest, shown.values, self.listed.times[shown.rows])
        np.maximum.at(latest, self.clicks["article"].to_numpy(), self.clicks["time"].to_numpy())
        return latest

    @cached_property
    def times(self) -> np.ndarray:
        """Of every impression and click."""
        return np.concatenate([self.listed.times, self.clicks["time"].to_numpy()])

    @cached_property
    def labelled_times(self) -> np.ndarray:
        return self.times[np.append(self.listed.labelled, np.ones(len(self.clicks), dtype=bool))]

    def visits(self, impressions: Impressions, most: int) -> Ragged:
        """For each impression, its reader's latest ones of earlier hours, as rows of `listed`."""
        numbers, stamps, rows = self._by_reader
        readers = impressions.about["reader"].to_list()
        keys = HOURS * np.array([numbers.get(reader, -1) for reader in readers], dtype=np.int64)
        firsts, ends = np.searchsorted(stamps, [keys - HOURS // 2, keys + impressions.hours])
        lengths = np.minimum(ends - firsts, most)
        return Ragged(rows[spans(ends - lengths, lengths)], lengths)

    @cached_property
    def _by_reader(self) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
        """A number for each reader; then by reader and time, each impression's stamp and row."""
        readers = self.listed.about["reader"].to_list()
        numbers = {reader: number for number, reader in enumerate(readers)}
        keys = HOURS * np.array([numbers[reader] for reader in readers], dtype=np.int64)
        rows = np.lexsort([self.listed.times, keys])
        return numbers, (keys + self.listed.hours)[rows], rows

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

    def _readers(self, frame: pl.DataFrame) -> np.ndarray:
        return positions(frame["reader"], self.reads["reader"].unique(maintain_order=True))

    def _histories(self, clicks: pl.DataFrame, until: float) -> Ragged:
        moments = np.unique(self.reads["time"].to_numpy())

        def keys(frame: pl.DataFrame, times: np.ndarray) -> np.ndarray:
            return self._readers(frame) * (len(moments) + 1) + np.searchsorted(moments, times)

        reads, times = keys(self.reads, self.reads["time"].to_numpy()), clicks["time"].to_numpy()
        firsts = np.searchsorted(reads, keys(clicks, np.full(len(clicks), -np.inf)))
        ends = np.searchsorted(reads, keys(clicks, np.minimum(times, until)))
        lengths = np.minimum(ends - firsts, LONGEST_HISTORY)
        return Ragged(self.reads["article"].to_numpy()[spans(ends - lengths, lengths)], lengths)

    def _negatives(self, clicks: pl.DataFrame) -> Ragged:
        """For each click, articles that were live and that its reader never read.

        Live means published or clicked in that hour or the `LIVE_HOURS` before it.
        """
        times, draws = clicks["time"].to_numpy(), np.random.default_rng(0)
        moments = np.concatenate([self.available, self.clicks["time"].to_numpy()])
        articles = np.concatenate([np.arange(len(self.corpus)), self.clicks["article"].to_numpy()])
        order = np.argsort(moments, kind="stable")
        moments, articles = moments[order], articles[order]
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
        read = self._readers(self.reads) * len(self.corpus) + self.reads["article"].to_numpy()
        keep = ~np.isin(self._readers(clicks)[:, None] * len(self.corpus) + drawn, read)
        keep &= ~(self.corpus.published[drawn] > times[:, None])
        keep[:, 1:] &= drawn[:, 1:] != drawn[:, :-1]
        return Ragged(drawn[keep], keep.sum(axis=1))
