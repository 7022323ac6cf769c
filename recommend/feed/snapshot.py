"""What feeds are made from. A snapshot never changes, so threads can share it.

It holds no time. `snapshot.at(now)` gives what was known at one moment, for one request. A live
feed asks for the present, and replay and training ask for the time of each click.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from newsdata.history import IS_COUNTED, IS_TRUSTED, WEIGHT, logs_of
from newsdata.logs import without
from newsdata.tables import Log
from recommend.behaviour.activity import Activity
from recommend.behaviour.click_rates import ClickRates, counted_until
from recommend.behaviour.histories import HistoryIndex
from recommend.behaviour.log_summary import LogSummary, imported_logs
from recommend.behaviour.stream import DAY, HOUR, TIMED_CLICKS, ClickStream, RecentClicks
from recommend.behaviour.trends import Trends
from recommend.dataset import Corpus, seconds
from recommend.feed.articles import ArticleIndex

NOTHING = np.zeros(0, dtype=np.int64)
# After this long with no click or publication, trends count back from the last one. An old archive
# would otherwise have no trend, and ages that no model has seen.
LONGEST_SILENCE = 2 * DAY
# The candidate pool is what was published or clicked in this time, within these numbers.
POOL_SPAN = 7 * DAY
SMALLEST_POOL, LARGEST_POOL = 200, 4000
# A live feed holds this many of the latest live events and clicks. That bounds its memory.
MOST_EVENTS, MOST_CLICKS = 300_000, 1_000_000
MOST_CHUNKS = 100


class CandidatePool:
    """The articles that are searched by their text and entities, with their rows of the index."""

    def __init__(self, index: ArticleIndex, articles: np.ndarray) -> None:
        self.articles = articles
        self.words, self.subjects = index.words[articles], index.subjects[articles]


class ClickCounts:
    """Each article's clicks in a span of time. Requests share it until a click comes or goes."""

    def __init__(self, key: tuple, counts: np.ndarray) -> None:
        self.key, self.counts = key, counts
        counts.flags.writeable = False

    @cached_property
    def upper_quartile(self) -> float:
        """Of the articles that had any."""
        return float(np.quantile(self.counts[self.counts > 0], 0.75))


@dataclass
class _Caches:
    """Results that hold for a whole hour. Snapshots that differ only in later events share them."""

    pool: tuple[float, np.ndarray, CandidatePool] | None = None
    imported: Activity | None = None
    trends: tuple[int, Trends] | None = None
    """With the serial number of the last event in them."""
    trends_are_renewed: bool = False
    """Whether a background thread keeps the trends current, so that a request need not."""


@dataclass(frozen=True, eq=False)
class FeedSnapshot:
    articles: ArticleIndex
    logs: LogSummary
    """Of the imported logs."""
    histories: HistoryIndex
    """Of the imported logs. A live feed reads a reader's live clicks from the catalogue."""
    clicks: ClickStream
    """The imported and the live clicks."""
    events: pl.DataFrame
    """The live events, with the columns of `newsdata.sql.events.EVENTS`."""
    caches: _Caches = field(default_factory=_Caches)
    rates: list[ClickRates] = field(default_factory=list)
    """The click rates that were last asked for, if any."""
    counts: dict[float, ClickCounts] = field(default_factory=dict)
    """For each span of time, the counts that were last asked for."""

    @classmethod
    def of(
        cls, corpus: Corpus, logs: LogSummary | None = None, earlier: ArticleIndex | None = None
    ) -> Self:
        """With an `earlier` index the result is the same, but comes sooner."""
        logs = logs or LogSummary.of(corpus.dataset)
        return cls._of(ArticleIndex(corpus, logs, earlier), logs, None)

    def changed(self, corpus: Corpus) -> Self:
        """With other articles or graph. The logs must be the same, and no event removed."""
        index, old = ArticleIndex(corpus, self.logs, self.articles), self.articles.corpus
        if (index.moved < 0).any():
            return self._of(index, self.logs, None)
        # A click may come before its article.
        early = self.events["serial"].filter(~self.events["article_id"].is_in(old.ids.implode()))
        serial, last = pl.col("serial"), self.events["serial"].max() or 0
        uncounted = corpus.dataset.events.filter(serial.is_in(early.implode()) | (serial > last))
        clicks = self.clicks.moved(index.moved).plus(_live_clicks(index, uncounted))
        return self._of(index, self.logs, clicks)

    @classmethod
    def _of(cls, index: ArticleIndex, logs: LogSummary, clicks: ClickStream | None) -> Self:
        events = index.corpus.dataset.events
        if clicks is None:
            imported = logs.clicks(index.logged)
            clicks = ClickStream.of(pl.concat([imported, _live_clicks(index, events)]))
        return cls(index, logs, HistoryIndex(logs, index.logged, len(index.corpus)), clicks, events)

    @property
    def imported(self) -> Activity:
        """All of the imported logs. It is slow to make, and feeds seldom need it."""
        if self.caches.imported is None:
            corpus = self.articles.corpus
            self.caches.imported = Activity(corpus, imported_logs(corpus.dataset))
        return self.caches.imported

    def plus(self, events: pl.DataFrame) -> Self:
        """With further live events."""
        clicks = self.clicks.plus(_live_clicks(self.articles, events))
        times = seconds(events["time"])
        rates = [counted for counted in self.rates if not (times < counted.until).any()]
        events = pl.concat([self.events, events])
        events = events.rechunk() if events.n_chunks() > MOST_CHUNKS else events
        counts = self.counts if clicks is self.clicks else {}
        return replace(self, clicks=clicks, events=events, rates=rates, counts=counts)

    def trimmed(self) -> Self:
        """With no more events and clicks than a live feed holds."""
        if len(self.clicks) > MOST_CLICKS:
            return replace(self, clicks=self.clicks[-MOST_CLICKS:], counts={}).trimmed()
        return replace(self, events=self.events[-MOST_EVENTS:])

    def at(self, now: float, gone: np.ndarray = NOTHING, all_clicks: bool = False) -> "FeedContext":
        """With `all_clicks`, those on sensitive articles count too, as a model must learn them."""
        uncounted = NOTHING if all_clicks else self.articles.cards.sensitive_articles
        return FeedContext(self, now, gone, uncounted)

    def live_logs(self, keep: pl.Expr = IS_COUNTED) -> list[Log]:
        """The live events as logs, without the articles that the corpus lacks."""
        named = pl.concat([self.events["article_id"], self.events["shown"].explode()])
        unknown = {id for id in named.drop_nulls().unique() if id not in self.articles.position}
        return [without(log, set(), unknown) for log in logs_of(self.events.filter(keep))]

    def click_rates(self, now: float) -> ClickRates:
        until = counted_until(now)
        for rates in self.rates:
            if rates.until == until:
                return rates
        index, events = self.articles, self.events
        # A click lowers the rates of the feed's other articles, and so would lift a sensitive one.
        if sensitive := [index.ids[article] for article in index.cards.sensitive_articles]:
            events = events.filter(~pl.col("article_id").is_in(sensitive).fill_null(False))
        self.rates[:] = [rates := ClickRates.of(events, index.position, until)]
        return rates

    def hourly_trends(self, hour: int) -> Trends:
        """Counts by whole hours, complete before `hour`, for the models that rank impressions."""
        cached, events, corpus = self.caches.trends, self.events, self.articles.corpus
        if cached is not None and (self.caches.trends_are_renewed or not self.lacks_trends(hour)):
            return cached[1]
        logs = [*imported_logs(corpus.dataset), *self.live_logs(IS_TRUSTED)]
        activity = Activity(corpus, logs) if len(events) else self.imported
        self.caches.trends = cached = (events["serial"][-1] if len(events) else 0), Trends(activity)
        return cached[1]

    def lacks_trends(self, hour: int) -> bool:
        """Whether hourly trends are in use, and lack an event from before `hour`."""
        if (cached := self.caches.trends) is None:
            return False
        later = self.events["time"].filter(self.events["serial"] > cached[0])
        return bool((seconds(later) < hour * HOUR).any())

    def renew_trends(self, warm: Callable[["FeedSnapshot"], None]) -> None:
        """Count the hourly trends anew, on a copy. Requests use the old ones until `warm` ends."""
        copy = replace(self, caches=replace(self.caches, trends=None))
        warm(copy)
        self.caches.trends = copy.caches.trends


class FeedContext:
    """What a snapshot knew at one moment. It serves one request."""

    def __init__(
        self, snapshot: FeedSnapshot, now: float, gone: np.ndarray, uncounted: np.ndarray
    ) -> None:
        self.snapshot, self.articles = snapshot, snapshot.articles
        self.now = now
        """Later articles and clicks are unknown."""
        self.visible = self.articles.dates <= now
        """A mask of the articles that are out, without those deleted since the snapshot."""
        self.visible[gone], self.gone = False, gone
        self.uncounted = uncounted
        """The articles whose clicks must neither retrieve nor lift them."""
        self.newest = self.articles.newest(now)
        self._known = known = int(snapshot.clicks.times.searchsorted(now, side="right"))
        last = max(self.newest, snapshot.clicks.times[known - 1] if known else -np.inf)
        self.as_of = float(last) if LONGEST_SILENCE < now - last < np.inf else now
        """Trends and ages count back from here: now, or else the start of a long silence."""

    @cached_property
    def recent(self) -> RecentClicks:
        return RecentClicks(self.snapshot.clicks, self.now, self.as_of)

    @cached_property
    def click_rates(self) -> ClickRates:
        return self.snapshot.click_rates(self.now)

    @cached_property
    def today(self) -> ClickCounts:
        """The clicks in the day before `as_of`."""
        return self._counts(DAY)

    @property
    def clicks_today(self) -> np.ndarray:
        return self.today.counts

    def readers_of(self, article: int) -> float:
        """How many have clicked an article so far."""
        return float(self._counts(np.inf).counts[article])

    def ages(self, articles: np.ndarray) -> np.ndarray:
        """In seconds, for ranking. An archive's latest articles stay young, however old it is."""
        end = min(self.as_of, self.newest + LONGEST_SILENCE) if self.newest > -np.inf else self.now
        return np.maximum(end - self.articles.dates[articles], 0)

    def true_ages(self, articles: np.ndarray) -> np.ndarray:
        """In hours, for readers. An undated article may be of any age: infinity."""
        ages = (self.now - self.articles.dates[articles]) / HOUR
        return np.where(self.articles.dated[articles], ages, np.inf)

    @property
    def pool(self) -> CandidatePool:
        """The current articles. It may hold some that come out later in this hour."""
        return self._hour[1]

    def most_current(self, articles: np.ndarray, count: int) -> np.ndarray:
        """Those of the articles that were last published or clicked."""
        return _greatest(articles, self._hour[0], count)

    def _counts(self, span: float) -> ClickCounts:
        clicks, held = self.snapshot.clicks, self.snapshot.counts
        first = int(clicks.times.searchsorted(self.as_of - span, side="right"))
        key = first, self._known, min(self.now, clicks.last_reading), len(self.uncounted)
        if (found := held.get(span)) is None or found.key != key:
            counts = clicks[first : self._known].known_at(self.now).counts(len(self.articles))
            counts[self.uncounted] = 0
            found = held[span] = ClickCounts(key, counts)
        return found

    @cached_property
    def _hour(self) -> tuple[np.ndarray, CandidatePool]:
        """When each article was last published or clicked, and the pool, as the hour began."""
        start, index, caches = self.now // HOUR * HOUR, self.articles, self.snapshot.caches
        if (cached := caches.pool) is None or cached[0] != start:
            active = np.where(index.dormant, -np.inf, index.dates)
            clicks = self.snapshot.clicks.between(min(self.as_of, start) - POOL_SPAN, start)
            stored = clicks.articles < len(index)
            stored[stored] = ~index.cards.sensitive[clicks.articles[stored]]
            np.maximum.at(active, clicks.articles[stored], clicks.times[stored])
            out = np.flatnonzero(index.dates <= start)
            current = np.count_nonzero(active[out] >= active[out].max(initial=0) - POOL_SPAN)
            count = min(max(int(current), SMALLEST_POOL), LARGEST_POOL)
            coming = np.flatnonzero((index.dates > start) & (index.dates < start + HOUR))
            chosen = np.union1d(_greatest(out, active, count), coming[:LARGEST_POOL])
            caches.pool = cached = start, active, CandidatePool(index, chosen)
        return cached[1:]


def _live_clicks(index: ArticleIndex, events: pl.DataFrame) -> pl.DataFrame:
    """Without those that count for nothing, which would push others out of the window."""
    clicks = events.drop_nulls("article_id").filter(IS_COUNTED).with_columns(WEIGHT)
    articles = [index.position.get(id) for id in clicks["article_id"]]
    columns = clicks["user_id"], seconds(clicks["time"]), articles, *clicks["weight", "seconds"]
    table = pl.DataFrame(dict(zip(TIMED_CLICKS, columns, strict=True)), TIMED_CLICKS)
    return table.drop_nulls("article")


def _greatest(articles: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    if len(articles) <= count:
        return articles
    return np.sort(articles[np.argpartition(-values[articles], count)[:count]])
