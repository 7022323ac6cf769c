"""Everything that feeds are made from at one moment. It never changes, so threads can share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from newsdata.tables import Log
from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import HOUR
from recommend.behaviour.trends import Moments, Trends
from recommend.feed.archive import Archive
from recommend.feed.asking import Asking
from recommend.feed.readers import Readership
from recommend.feed.topics import SHARES, Topic
from recommend.models.base import Model

TREND_HOURS = 24
# Feeds draw on what came out, was shown or was clicked in this time, within these numbers.
CURRENT_HOURS = 7 * 24
FEWEST_CURRENT, MOST_CURRENT = 200, 4000


@dataclass(frozen=True, eq=False)
class Edition:
    archive: Archive
    trends: Trends
    readership: Readership
    model: Model | None
    """With none, the measures that recall articles also rank them."""
    now: float
    """Articles that are dated later are not out yet."""
    clock: float
    """Trends and ages count back from here."""

    @classmethod
    def of(
        cls, archive: Archive, activity: Activity, model: Model | None, now: float, clock: float
    ) -> "Edition":
        return cls(archive, Trends(activity), Readership(activity), model, now, clock)

    def plus(self, recent: Sequence[Log]) -> "Edition":
        """With further events in its trends. It costs only those events."""
        return replace(
            self, trends=self.trends.plus(Activity(self.archive.corpus, self.archive.known(recent)))
        )

    def at(self, now: float) -> "Edition":
        return replace(self, now=now, clock=now)

    @property
    def hour(self) -> int:
        """Trends count whole earlier hours, so they are asked as of the next."""
        return int(self.clock // HOUR) + 1

    @cached_property
    def asking(self) -> Asking | None:
        return Asking(self.model, self.trends, self.hour) if self.model else None

    @cached_property
    def dates(self) -> np.ndarray:
        """When each stored article came out, by the feed's clock."""
        return self.trends.activity.available[: len(self.archive)]

    @cached_property
    def out(self) -> np.ndarray:
        return self.dates <= self.now

    def visible(self, gone: np.ndarray) -> np.ndarray:
        """A mask of the articles that are out, without those deleted since the edition was made."""
        if not len(gone):
            return self.out
        visible = self.out.copy()
        visible[gone] = False
        return visible

    @cached_property
    def clicks_today(self) -> np.ndarray:
        return self.trends.clicks_between(self.hour - TREND_HOURS, self.hour)[: len(self.archive)]

    @cached_property
    def trend_is_todays(self) -> bool:
        """Whether `clicks_today` were made in the last day by the world's clock too."""
        began = self.archive.timeline.true(np.array([(self.hour - TREND_HOURS) * HOUR]))[0]
        return bool(self.now - began <= (TREND_HOURS + 1) * HOUR)

    @cached_property
    def trending_from(self) -> float:
        """The clicks in a day that put an article in the top quarter of those that had any."""
        clicks = self.clicks_today[self.clicks_today > 0]
        return float(np.quantile(clicks, 0.75)) if len(clicks) else np.inf

    @cached_property
    def last_live(self) -> np.ndarray:
        latest = self.trends.activity.last_live[: len(self.archive)]
        latest = np.where(self.archive.dormant, -np.inf, np.minimum(latest, self.clock))
        return np.where(self.clicks_today > 0, np.maximum(latest, self.clock - HOUR), latest)

    @cached_property
    def shelf(self) -> "Shelf":
        """The current articles."""
        alive = self.last_live[self.out]
        recent = np.count_nonzero(alive >= alive.max(initial=-np.inf) - CURRENT_HOURS * HOUR)
        count = min(max(int(recent), FEWEST_CURRENT), MOST_CURRENT)
        return Shelf(self, self.liveliest(np.flatnonzero(self.out), count))

    @cached_property
    def _on_offer(self) -> list[int]:
        current = np.zeros(len(self.archive.corpus), dtype=bool)
        current[self.shelf.articles] = True
        return self.archive.topics.offered(current)

    def offered(self, count: int) -> list[Topic]:
        """Topics for a new reader, by kind."""
        topics = [self.archive.topics[number] for number in self._on_offer[: max(count, 0)]]
        return sorted(topics, key=lambda topic: list(SHARES).index(topic.kind))

    def liveliest(self, articles: np.ndarray, count: int) -> np.ndarray:
        """Those of them that most lately came out, were shown or were clicked."""
        if len(articles) <= count:
            return articles
        return np.sort(articles[np.argpartition(-self.last_live[articles], count)[:count]])

    def true_age(self, articles: np.ndarray) -> np.ndarray:
        """In hours, by the world's clock. An undated article may be of any age: infinity."""
        ages = (self.now - self.archive.timeline.true(self.dates[articles])) / HOUR
        return np.where(self.archive.dated[articles], ages, np.inf)


class Shelf:
    """Some articles to choose from, with what is the same about them for every reader."""

    def __init__(self, edition: Edition, articles: np.ndarray) -> None:
        archive, hours = edition.archive, np.full(len(articles), edition.hour)
        self.articles = articles
        self.words, self.subjects = archive.words[articles], archive.subjects[articles]
        self.categories = archive.corpus.categories[articles]
        self.heat = edition.trends.recent_clicks(Moments(articles, hours, hours))
        self.readers = edition.readership.counts[articles]
        dates = np.minimum(edition.dates[articles], edition.clock)
        self.newest = dates.max(initial=-np.inf)
        self.age = (self.newest - dates) / HOUR
        """In hours behind the newest, so that an old archive has fresh articles too."""
