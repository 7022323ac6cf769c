"""One reader's history with its times, as of any moment."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from newsdata.history import BOUNCE_SECONDS, BOUNCE_WEIGHT
from newsdata.sql.events import LiveClick
from newsdata.sql.recorder import LATEST_FEEDS, LiveImpression
from recommend.behaviour.log_summary import LogSummary
from recommend.behaviour.stream import VISIT_GAP

# A replayed feed is asked for this many seconds before its click or impression.
LEAD = 1.0


@dataclass(frozen=True)
class Reader:
    id: str
    read: np.ndarray
    """Positions in the corpus, once each, in the order of first reads."""
    times: np.ndarray
    timed: np.ndarray
    """False for a read that only a logged history tells of. Its time is that impression's."""
    feeds: Sequence[LiveImpression] = ()
    """The logged feeds that the reader was served, oldest first: all, or the latest."""
    earlier_feeds: int = 0
    """How many came before those."""
    reading_times: Sequence[tuple[float, int, float]] = ()
    """When each was told, of which article, and the seconds."""

    @classmethod
    def untimed(cls, read: np.ndarray) -> Self:
        """Someone of whom only a list of articles is known."""
        return cls("", read, np.full(len(read), -np.inf), np.zeros(len(read), dtype=bool))

    def until(self, now: float) -> Self:
        """A logged history was read before its impression, so a replay of that one knows it."""
        # A feed that is replayed at its own time must not know of itself.
        feeds = self.feeds[: bisect_left(self.feeds, now, key=lambda feed: feed.time)]
        told = [reading for reading in self.reading_times if reading[0] <= now]
        known = self.where(self.times <= now + LEAD * ~self.timed)
        return replace(known, feeds=feeds, reading_times=told)

    def where(self, keep: np.ndarray) -> Self:
        return replace(self, read=self.read[keep], times=self.times[keep], timed=self.timed[keep])

    def plus(self, clicks: list[LiveClick], position: Mapping[str, int]) -> Self:
        """With the reader's live clicks, by the rule of `newsdata.history`."""
        known = [click for click in clicks if click.article_id in position]
        if not known:
            return self
        read = np.append(self.read, [position[click.article_id] for click in known])
        times = np.append(self.times, [max(click.time, click.served or 0) for click in known])
        timed = np.append(self.timed, np.ones(len(known), dtype=bool))
        order = np.argsort(times, kind="stable")
        first = order[np.sort(np.unique(read[order], return_index=True)[1])]
        told = [(c.time, position[c.article_id], c.seconds) for c in known if c.seconds is not None]
        return replace(self, read=read, times=times, timed=timed, reading_times=told).where(first)

    def weights(self, read: np.ndarray) -> np.ndarray:
        """How much each of these reads says about the reader's interests: less for a bounce."""
        stayed = {
            article for _, article, seconds in self.reading_times if seconds >= BOUNCE_SECONDS
        }
        bounced = {article for _, article, _ in self.reading_times} - stayed
        return np.array([BOUNCE_WEIGHT if article in bounced else 1 for article in read.tolist()])

    @property
    def latest_feeds(self) -> Sequence[LiveImpression]:
        return self.feeds[-LATEST_FEEDS:]

    @property
    def feed_count(self) -> int:
        return self.earlier_feeds + len(self.feeds)

    @cached_property
    def click_times(self) -> np.ndarray:
        return self.times[self.timed]

    def visit_length(self, now: float) -> int:
        """How many of the latest clicks belong to a visit that is still going on."""
        breaks = np.flatnonzero(np.diff(self.click_times, append=now) > VISIT_GAP)
        return len(self.click_times) - (int(breaks[-1]) + 1 if len(breaks) else 0)


class HistoryIndex:
    """The histories of all readers in the imported logs."""

    def __init__(self, logs: LogSummary, places: np.ndarray, articles: int) -> None:
        """`places` has the position of each of the logs' articles, in a corpus of `articles`."""
        self._logs, self._places = logs, places
        self.counts = np.bincount(places, logs.counts, articles)
        """How many have read each article, at any time."""

    def __len__(self) -> int:
        return len(self._logs.readers)

    def __getitem__(self, reader: str) -> Reader:
        logs, own = self._logs, slice(0)
        row = bisect_left(logs.readers, reader)
        if row < len(logs.readers) and logs.readers[row] == reader:
            start = logs.histories.starts[row]
            own = slice(start, start + logs.lengths[row])
        return Reader(reader, self._places[logs.reads[own]], logs.read_times[own], logs.timed[own])
