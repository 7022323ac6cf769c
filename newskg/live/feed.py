"""The live feed's front. Every method is safe to call from any thread."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Self

import numpy as np
import polars as pl

from newsdata.entity_ids import current_id
from newsdata.errors import NewskgError
from newsdata.history import READ_AT, first_reads
from newsdata.sql.events import Click, Recorder
from newsdata.storage import WorkspaceStorage
from newsdata.times import EPOCH, aware
from newskg.live.events import logs_of
from newskg.live.removed import Removals, Removed
from newskg.live.results import Read, Served, State
from newskg.live.upkeep import Upkeep
from newskg.removal import remove_reader
from newskg.results import Results
from newskg.stores import ENTITY_ID
from recommend.behaviour.activity import Activity
from recommend.feed import Recommendation, Request, lists, pipeline
from recommend.feed.edition import Edition
from recommend.feed.health import Health, health
from recommend.feed.readers import Reader
from recommend.feed.timeline import DAY
from recommend.feed.topics import Topic

# Threads that work on feeds at once, and so the most readers that share one call of the model.
AT_ONCE = 8
# `article_id` is a position in the corpus. `served` is the time of a live click's impression.
READS = pl.Schema({"article_id": pl.Int64(), "time": pl.Float64(), "served": pl.Float64()})
# In seconds. `Timeline.true` rounds times by less than this.
ROUNDING = 0.002


class LiveFeed:
    def __init__(self, storage: WorkspaceStorage, recorder: Recorder, upkeep: Upkeep) -> None:
        self._storage, self._recorder, self._upkeep = storage, recorder, upkeep
        self._catalogue, self._press = storage.catalogue, upkeep.press
        self._removals, self._turn = Removals(self._catalogue), threading.Semaphore(AT_ONCE)

    @classmethod
    @contextmanager
    def open(cls, storage: WorkspaceStorage, build: bool, device: str) -> Iterator[Self]:
        with (
            storage.catalogue.events.recording() as recorder,
            closing(Upkeep(storage, build, device)) as upkeep,
        ):
            yield cls(storage, recorder, upkeep)

    def serve(
        self,
        user: str | None,
        *,
        k: int = 10,
        topics: Sequence[str] = (),
        category: str | Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        max_age: float | None = None,
    ) -> Served:
        """A reader's feed, logged as an impression. With no reader, nothing is logged."""
        request = Request(k, topics, category, exclude, max_age)
        with self._turn:
            edition, removed = self._now()
            request = replace(request, topics=self._followed(edition, topics))
            reader = Reader(user or "", self._history(edition, removed, user))
            try:
                items = pipeline.feed(edition, reader, request, removed.articles)
            except NewskgError as error:
                self._press.drop_model(error)
                items = pipeline.feed(
                    replace(edition, model=None), reader, request, removed.articles
                )
        items = Results.of(Recommendation, items)
        if user is None or not items:
            return Served(None, items)
        return Served(self._recorder.served(user, [item.article_id for item in items]), items)

    def click(
        self,
        user: str,
        article_id: str,
        *,
        impression_id: str | None = None,
        time: datetime | None = None,
    ) -> None:
        self.clicks([Click(user, article_id, impression_id, time)])

    def clicks(self, clicks: Sequence[Click]) -> None:
        """Store all of them or none. They are on disk when this returns."""
        self._recorder.clicked([replace(click, time=_past(click.time)) for click in clicks])
        self._press.clicked()

    def related(
        self, article_id: str, *, k: int = 5, user: str | None = None, exclude: Sequence[str] = ()
    ) -> Results[Recommendation]:
        """Articles to offer beside this one, without what `user` has read, and `exclude`."""
        edition, removed = self._now()
        request, article = Request(k, exclude=exclude), edition.archive.position.get(article_id)
        if article is None or article >= len(edition.archive) or article in removed.articles:
            return Results.of(Recommendation, [])
        seen = np.append(edition.archive.places(exclude), self._history(edition, removed, user))
        items = lists.related(edition, article, request.k, seen, removed.articles)
        return Results.of(Recommendation, items)

    def trending(
        self, k: int = 5, category: str | Sequence[str] | None = None
    ) -> Results[Recommendation]:
        """The most read of the last day. The score is the number of readers."""
        edition, removed = self._now()
        items = lists.most_read(edition, Request(k, category=category), removed.articles)
        return Results.of(Recommendation, items)

    def history(self, user: str) -> list[Read]:
        """For the reader to see: by when each article was last opened, the latest first."""
        edition, removed = self._now()
        archive, reads = edition.archive, self._reads(edition, removed, user)
        last = reads.sort("time", maintain_order=True).unique(
            "article_id", keep="last", maintain_order=True
        )
        return [
            Read(archive.ids[article], archive.titles[article], datetime.fromtimestamp(time, UTC))
            for article, time in last["article_id", "time"].reverse().iter_rows()
            if article < len(archive) and edition.out[article]
        ]

    def topics(self, count: int = 30) -> list[Topic]:
        """Good ones to offer a new reader."""
        return self._press.current.base.edition.offered(count)

    def named_topics(self, topics: Sequence[str]) -> list[Topic]:
        """Those of these ids or names that are still in the graph or among the categories."""
        edition = self._press.current.edition
        known = edition.archive.topics
        return [known[number] for number in known.numbers(self._followed(edition, topics))]

    def health(self, days: float = 14) -> Health:
        """Of what was served in the last days or, until anything is, of the last imported log."""
        if not days > 0:
            raise NewskgError(f"days must be above 0, not {days}.")
        self._recorder.flush()
        self._press.count(must=True)
        current = self._press.current
        edition, archive = current.edition, current.edition.archive
        live = logs_of(pl.concat([current.base.events, current.recent]))
        if len(served := Activity(archive.corpus, archive.known(live)).listed):
            return health(edition, served, "live", edition.now - days * DAY)
        listed = edition.trends.activity.listed
        if not len(listed := listed.where(listed.labelled)):
            return Health(None, "day", [], None)
        last = int(listed.times.argmax())
        name, end = listed.about["log"][last], archive.timeline.true(listed.times)[last]
        own = listed.where((listed.about["log"] == name).to_numpy())
        return health(edition, own, name, end - days * DAY)

    def changed(self) -> None:
        """Say that an article or the curation has changed, so that the graph is built again."""
        self._upkeep.changed()

    def forget(self, user: str) -> None:
        """Remove a reader. Their traces in files and models go with the next build."""
        self._recorder.flush()
        if remove_reader(self._storage, user, wait=False):
            self._now()
            self.changed()

    def settle(self, timeout: float = 120) -> None:
        """Wait until the graph and the feed have caught up with everything so far."""
        self._recorder.flush()
        self._upkeep.settle(timeout)

    @property
    def state(self) -> State:
        base, upkeep = self._press.current.base, self._upkeep
        return State(
            base.versions.model[0] if base.edition.model else "untrained",
            len(base.edition.archive),
            base.graph.build,
            upkeep.building,
            datetime.fromtimestamp(base.read_at, UTC),
            upkeep.problem,
        )

    def _now(self) -> tuple[Edition, Removed]:
        current = self._press.latest()
        return current.edition, self._removals.since(current.base)

    def _history(self, edition: Edition, removed: Removed, user: str | None) -> np.ndarray:
        """The history that the model is given, which is the one that the log will hold."""
        if user is None:
            return np.zeros(0, dtype=np.int64)
        reads = self._reads(edition, removed, user).with_columns(user_id=pl.lit(user), time=READ_AT)
        return first_reads(reads)["article_id"].to_numpy()

    def _reads(self, edition: Edition, removed: Removed, user: str) -> pl.DataFrame:
        """READS: what the reader read in the imported logs, then each of their live clicks.

        Clicks are asked of the store each time: no reader is held in memory, or seen late.
        """
        position, (articles, times) = edition.archive.position, edition.readership.of(user)
        clicks = self._catalogue.events.clicks_of(user)
        live = [(position[id], time, served) for id, time, served in clicks if id in position]
        # The edition knows some live clicks too, but dates them by their impressions, which loses
        # their order. So it is trusted only for a read that came before any live one.
        live_since: dict[int, float] = {}
        for article, time, served in live:
            live_since[article] = min(live_since.get(article, time), time, served or time)
        known = zip(articles.tolist(), edition.archive.timeline.true(times).tolist(), strict=True)
        imported = [
            (article, time, None)
            for article, time in known
            if user not in removed.readers and time < live_since.get(article, np.inf) - ROUNDING
        ]
        gone = set(removed.articles.tolist())
        rows = [row for row in (*imported, *live) if row[0] not in gone]
        return pl.DataFrame(rows, READS, orient="row")

    def _followed(self, edition: Edition, topics: Sequence[str]) -> list[str]:
        """An entity that has joined another is followed under its new id."""
        find = edition.archive.topics.find
        return [
            current_id(self._catalogue, topic) or topic
            if ENTITY_ID.fullmatch(topic) and find(topic) is None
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
