"""The live feed's front. Every method is safe to call from any thread."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Self, Unpack

import numpy as np

from newsdata.entity_ids import current_id
from newsdata.errors import NewskgError
from newsdata.sql.impressions import RELATED, TRENDING, Impression
from newsdata.sql.recorder import Click
from newsdata.storage import WorkspaceStorage
from newsdata.times import EPOCH, aware
from newskg.articles import Articles
from newskg.live.answers import Prepared, Preview, Read, Served, State
from newskg.live.background import BackgroundTasks
from newskg.live.ranking import Ranking
from newskg.live.refresher import Current
from newskg.live.removed import Removals
from newskg.live.shared import Shared, shared_parts
from newskg.removal import remove_reader
from newskg.results import Results
from newskg.steering import SteeringSource
from newskg.stores import ENTITY_ID
from recommend.behaviour.histories import Reader
from recommend.feed import Filters, Recommendation, Request, lists, pipeline
from recommend.feed.explanation import NOT_LOADED, NOT_OUT, explain
from recommend.feed.filters import Filter
from recommend.feed.health import Health, health
from recommend.feed.related import related
from recommend.feed.snapshot import NOTHING, FeedContext
from recommend.feed.topics import Topic, Topics


class LiveFeed:
    def __init__(self, storage: WorkspaceStorage, shared: Shared, tasks: BackgroundTasks) -> None:
        self._storage, self._tasks = storage, tasks
        self._recorder, self._clicks = shared.recorder, shared.clicks
        self._catalogue, self._refresher = storage.catalogue, tasks.refresher
        self._removals = Removals(self._catalogue)
        # Two threads that rank at once pass the interpreter's lock back and forth, which takes a
        # third more time for each feed.
        self._turn = threading.Lock()
        self._steering = SteeringSource(self._catalogue)

    @classmethod
    @contextmanager
    def open(cls, storage: WorkspaceStorage, build: bool, device: str) -> Iterator[Self]:
        with shared_parts(storage, build) as shared, cls.sharing(storage, shared, device) as feed:
            yield feed

    @classmethod
    @contextmanager
    def sharing(cls, storage: WorkspaceStorage, shared: Shared, device: str) -> Iterator[Self]:
        """One of the feeds of a server, which has one for each worker."""
        tasks = BackgroundTasks(storage, shared.builds, shared.last_click, shared.encodes, device)
        with closing(tasks):
            yield cls(storage, shared, tasks)

    def serve(
        self,
        user: str | None,
        *,
        k: int = 10,
        topics: Sequence[str] = (),
        **filters: Unpack[Filters],
    ) -> Served:
        """A reader's feed, logged as an impression. With no reader, nothing is logged."""
        return self._served(user, self.prepare_feed(user, k=k, topics=topics, **filters))

    def serve_related(
        self, article_id: str, *, k: int = 5, user: str | None = None, **filters: Unpack[Filters]
    ) -> Served:
        return self._served(user, self.prepare_related(article_id, k=k, user=user, **filters))

    def serve_trending(
        self, *, k: int = 5, user: str | None = None, **filters: Unpack[Filters]
    ) -> Served:
        return self._served(user, self.prepare_trending(k=k, user=user, **filters))

    def prepare_feed(
        self,
        user: str | None,
        *,
        k: int = 10,
        topics: Sequence[str] = (),
        **filters: Unpack[Filters],
    ) -> Prepared:
        """The `prepare` methods log nothing. `log` does that later."""
        request = Request(k, topics, **filters)
        current = self._refresher.latest()
        with self._catalogue.database.reading():
            reader = self._reader(current, user)
            if user is not None:
                feeds, earlier = self._recorder.feeds_of(user)
                reader = replace(reader, feeds=feeds, earlier_feeds=earlier)
            context = self._context(current)
            ranking = Ranking(self._catalogue, self._refresher, current, user)
            request = ranking.applied_to(self._steered(context, request, user))
        with self._turn:
            try:
                items, chances = pipeline.feed_with_propensities(
                    context, ranking.model, reader, request
                )
            except NewskgError as error:
                ranking.drop_model(error)
                items, chances = pipeline.feed_with_propensities(context, None, reader, request)
        made_at = datetime.fromtimestamp(context.now, UTC)
        return Prepared.of(items, made_at, propensities=chances, arm=ranking.label)

    def prepare_related(
        self, article_id: str, *, k: int = 5, user: str | None = None, **filters: Unpack[Filters]
    ) -> Prepared:
        """Articles to offer beside this one, without what `user` has read."""
        context, reader, request = self._asked(user, Request(k, **filters))
        article = context.articles.stored_at(article_id)
        if article is None or article in context.gone:
            return Prepared.of([], surface=RELATED)
        items = related(context, article, reader, request)
        return Prepared.of(items, surface=RELATED)

    def prepare_trending(
        self, *, k: int = 5, user: str | None = None, **filters: Unpack[Filters]
    ) -> Prepared:
        """The most read of the last day, without what `user` has read."""
        context, reader, request = self._asked(user, Request(k, **filters))
        items = lists.most_read(context, request, reader)
        return Prepared.of(items, surface=TRENDING)

    def log(
        self,
        user: str | None,
        impression: Impression,
        seen: Collection[str] | None = None,
        time: datetime | None = None,
    ) -> str | None:
        """Log a prepared list, and return its id; or None, if there is no reader or no article.

        With `seen`, only those of its articles are logged, and a later call may add more. `time` is
        that of `Prepared`, and by default now.
        """
        if isinstance(seen, str):
            raise NewskgError(f"Give seen as a list, such as [{seen!r}].")
        logged = user is not None and self._recorder.log(user, impression, seen, time)
        return impression.id if logged else None

    def click(
        self,
        user: str,
        article_id: str,
        *,
        impression_id: str | None = None,
        time: datetime | None = None,
        source: str | None = None,
        seconds: float | None = None,
    ) -> None:
        self.clicks([Click(user, article_id, impression_id, time, source=source, seconds=seconds)])

    def clicks(self, clicks: Sequence[Click]) -> None:
        """Store all of them or none. They are on disk when this returns."""
        clicks = [replace(click, time=_past(click.time)) for click in clicks]
        histories = self._refresher.current.loaded.snapshot.histories
        readers = {click.user_id for click in clicks} | self._clicks.earlier_readers()
        imported = {reader for reader in readers if reader and len(histories[reader].read)}
        self._clicks.store(clicks, imported, has_log=len(histories) > 0)

    def related(
        self, article_id: str, *, k: int = 5, user: str | None = None, **filters: Unpack[Filters]
    ) -> Results[Recommendation]:
        """The items of `prepare_related`."""
        return self.prepare_related(article_id, k=k, user=user, **filters).items

    def trending(
        self, k: int = 5, category: str | Sequence[str] | None = None, **options: Any
    ) -> Results[Recommendation]:
        """The items of `prepare_trending`. The score is the number of readers."""
        return self.prepare_trending(k=k, category=category, **options).items

    def has_caught_up(self, article_id: str) -> bool:
        """Whether the feed has read this article, and no build or load is still to come."""
        known = self._refresher.current.loaded.snapshot.articles.position
        return article_id in known and not (self._tasks.building or self._refresher.stale)

    def allowed(self, article_ids: Sequence[str], user: str | None = None) -> list[str]:
        """For a list of your own: those of these articles that a list for this reader may hold."""
        context, reader, request = self._asked(user, Request())
        allows = Filter(context, request, reader)
        places = {id: context.articles.stored_at(id) for id in article_ids}
        return [id for id, at in places.items() if at is None or not allows.failed_check(at)]

    def preview(
        self,
        history: Sequence[str] = (),
        *,
        k: int = 10,
        topics: Sequence[str] = (),
        article_id: str | None = None,
        **filters: Unpack[Filters],
    ) -> Preview:
        """The feed of a sample reader, and why an article is in it or not. Nothing is logged."""
        current, request = self._refresher.latest(), Request(k, topics, **filters)
        context, explanation = self._context(current), None
        reader = Reader.untimed(context.articles.places(history))
        asked = context, current.model, reader, self._steered(context, request, None)
        if article_id is not None:
            stored = Articles(self._storage).named(article_id, scheduled=True)
            if (article := context.articles.stored_at(stored.id)) is None:
                explanation = NOT_OUT if stored.scheduled else NOT_LOADED
            else:
                explanation = explain(*asked, article)
        return Preview(Results.of(Recommendation, pipeline.feed(*asked)), explanation)

    def history(self, user: str) -> list[Read]:
        """For the reader to see: by when each article was last opened, the latest first."""
        current = self._refresher.latest()
        context, imported = self._context(current), self._imported(current, user)
        index, clicks = context.articles, self._catalogue.events.clicks_of(user)
        opened = list(zip(imported.read.tolist(), imported.times.tolist(), strict=True))
        opened += [(index.position.get(c.article_id, len(index)), c.time) for c in clicks]
        last: dict[int, float] = {}
        for article, when in sorted(opened, key=lambda pair: pair[1])[::-1]:
            last.setdefault(article, when)
        return [
            Read(index.ids[article], index.titles[article], datetime.fromtimestamp(when, UTC))
            for article, when in last.items()
            if article < len(index) and context.visible[article]
        ]

    def topics(self, count: int = 30) -> list[Topic]:
        """Good ones to offer a new reader."""
        context = self._refresher.current.loaded.snapshot.at(time.time())
        return context.articles.topics.offered(context.pool.articles, count)

    def named_topics(self, topics: Sequence[str]) -> list[Topic]:
        """Those of these ids or names that are still in the graph or among the categories."""
        known = self._refresher.current.loaded.snapshot.articles.topics
        return [known[number] for number in known.numbers(self._followed(known, topics))]

    def health(self, days: float = 14) -> Health:
        """Of what was served in the last days or, until anything is, of the last imported log."""
        if not days > 0:
            raise NewskgError(f"days must be above 0, not {days}.")
        self._recorder.flush()
        self._refresher.count(must=True)
        return health(self._refresher.current.loaded.snapshot, time.time(), days)

    def changed(self) -> None:
        """Say that an article or the curation has changed, so that the graph is built again."""
        self._tasks.changed()

    def forget(self, user: str) -> None:
        """Remove a reader. Their traces in files and models go with the next build."""
        self._recorder.flush()
        if remove_reader(self._storage, user, wait=False):
            self.changed()

    def load_models(self) -> None:
        """Wait, for up to 30 s, until the live model and an experiment's models are in use."""
        self._tasks.load_models()

    def settle(self, timeout: float = 120) -> None:
        """Wait until the graph and the feed have caught up with everything so far."""
        self._recorder.flush()
        self._tasks.settle(timeout)

    @property
    def state(self) -> State:
        current = self._refresher.current
        return State(
            current.model_version[0] if current.model else "untrained",
            len(current.loaded.snapshot.articles),
            current.loaded.build,
            self._tasks.building,
            datetime.fromtimestamp(current.loaded_at, UTC),
            self._tasks.problem,
            current.refusal,
        )

    def _served(self, user: str | None, prepared: Prepared) -> Served:
        return Served(self.log(user, prepared.impression, time=prepared.time), prepared.items)

    def _asked(self, user: str | None, request: Request) -> tuple[FeedContext, Reader, Request]:
        """What a list other than a feed is made from. The request gains its steering."""
        current = self._refresher.latest()
        with self._catalogue.database.reading():
            context = self._context(current)
            return context, self._reader(current, user), self._steered(context, request, user)

    def _context(self, current: Current) -> FeedContext:
        # In whole microseconds, as an impression's time is stored.
        now = datetime.now(UTC).timestamp()
        return current.loaded.snapshot.at(now, self._removals.articles(current))

    def _steered(self, context: FeedContext, request: Request, user: str | None) -> Request:
        topics = self._followed(context.articles.topics, request.topics)
        return replace(request, topics=topics, steering=self._steering.of(context, user))

    def _reader(self, current: Current, user: str | None) -> Reader:
        """Live clicks are asked of the catalogue each time, so a reader's own are never late."""
        if user is None:
            return Reader.untimed(NOTHING)
        position = current.loaded.snapshot.articles.position
        return self._imported(current, user).plus(self._catalogue.events.clicks_of(user), position)

    def _imported(self, current: Current, user: str) -> Reader:
        reader = current.loaded.snapshot.histories[user]
        removed = len(reader.read) and self._removals.has_reader(current, user)
        return reader.where(np.zeros_like(reader.timed)) if removed else reader

    def _followed(self, known: Topics, topics: Sequence[str]) -> list[str]:
        """An entity that has joined another is followed under its new id."""
        return [
            current_id(self._catalogue, topic) or topic
            if ENTITY_ID.fullmatch(topic) and known.find(topic) is None
            else topic
            for topic in topics
        ]


def _past(time: datetime | None) -> datetime:
    """A clock that runs ahead must not keep an article trending for years."""
    now = datetime.now(UTC)
    time = aware(time) if time else now
    if time < EPOCH:
        raise NewskgError(f"A click's time must be after 1970, not {time.isoformat()}.")
    return min(time, now).astimezone(UTC)
