"""A simulated site for the closed-loop benchmarks: the real feed pipeline, on a simulated clock.

Articles have a hidden appeal, and no text in common. Readers see only their feeds, and look less at
lower places, by another curve than the one that the feed assumes.
"""

from collections import defaultdict
from copy import copy, deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from newsdata.sql.events import EVENTS, LiveClick
from newsdata.sql.recorder import LiveImpression
from newsdata.tables import ARTICLES
from recommend.dataset import Corpus, Dataset
from recommend.feed import Request, pipeline
from recommend.feed.snapshot import FeedSnapshot
from recommend.graph import GraphFrames

START = datetime(2024, 3, 1, tzinfo=UTC).timestamp()


def moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)


class SimulatedSite:
    """Article n is published at `dates[n]`, and has the id `n`."""

    def __init__(self, dates: np.ndarray) -> None:
        rows = [
            {"id": str(n), "title": f"Report{n}", "published_at": at, "ingested_at": at}
            for n, at in enumerate(map(moment, dates))
        ]
        articles = pl.DataFrame(rows, ARTICLES)
        self.snapshot = FeedSnapshot.of(
            Corpus(Dataset(articles, [], GraphFrames, Path(), Path(), "none", built=False))
        )
        self.clicks: dict[str, list[LiveClick]] = defaultdict(list)
        self._feeds: dict[str, list[LiveImpression]] = defaultdict(list)
        self._waiting: list[dict[str, object]] = []
        self._serial = 0

    def copy(self) -> "SimulatedSite":
        """A site that goes its own way from here. Snapshots never change, so they are shared."""
        self.count()
        other = copy(self)
        other.clicks, other._feeds, other._waiting = deepcopy((self.clicks, self._feeds, []))
        return other

    def feed(self, user: str, now: float) -> list[int]:
        """The reader's ten articles. It logs nothing."""
        reader = self.snapshot.histories[user]
        reader = reader.plus(self.clicks[user], self.snapshot.articles.position)
        reader = replace(reader, feeds=self._feeds[user])
        items = pipeline.feed(self.snapshot.at(now), None, reader, Request(10))
        return [int(item.article_id) for item in items]

    def show(self, user: str, now: float, articles: list[int]) -> str:
        """Log a feed, and return the id of its impression."""
        ids, impression = list(map(str, articles)), str(self._serial)
        self._feeds[user].append(LiveImpression(now, ids))
        self._log(user, now, shown=ids, impression_id=impression)
        return impression

    def click(self, user: str, now: float, article: int, **columns: object) -> None:
        self.clicks[user].append(LiveClick(str(article), now, None))
        self._log(user, now, article_id=str(article), **columns)

    def count(self) -> None:
        """Add the logged events to the snapshot."""
        if self._waiting:
            self.snapshot = self.snapshot.plus(pl.DataFrame(self._waiting, EVENTS))
            self._waiting = []

    def _log(self, user: str, now: float, **columns: object) -> None:
        self._serial += 1
        self._waiting.append(
            {"serial": self._serial, "user_id": user, "time": moment(now), **columns}
        )
