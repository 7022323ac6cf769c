"""Writing live events.

A click is on disk before it is acknowledged. Impressions are written by a background thread, so a
feed never waits.
"""

import json
import logging
import threading
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from newsdata.errors import NewskgError, Unavailable
from newsdata.sql import tombstones, urls
from newsdata.sql.click_weights import Weigh, add_weights
from newsdata.sql.database import Database, Row
from newsdata.sql.impressions import Impression
from newsdata.sql.schema import events
from newsdata.times import microseconds

FLUSH_INTERVAL_SECONDS = 0.1
LOCK_TIMEOUT_SECONDS = 20
# The most impressions to buffer while the database cannot be written. Any more are lost.
MAX_BUFFERED = 200_000
HOUR = 3_600_000_000
RECENT_IMPRESSIONS = 200
# A feed looks back on this many of its reader's feeds.
LATEST_FEEDS = 50
# In seconds.
LONGEST_READ = 86_400

SERVED_TO = sa.select(events.c.impression_id, events.c.shown, events.c.surface).where(
    events.c.user_id == sa.bindparam("user"), events.c.shown.is_not(None)
)
IMPRESSION_BY_ID = SERVED_TO.where(events.c.impression_id == sa.bindparam("impression"))
RECENT_BY_READER = (
    SERVED_TO.where(events.c.time.between(sa.bindparam("start"), sa.bindparam("end")))
    .order_by(events.c.time.desc())
    .limit(RECENT_IMPRESSIONS)
)
IS_FEED = events.c.shown.is_not(None) & events.c.surface.is_(None)
_OWN_FEED = (events.c.user_id == sa.bindparam("user")) & IS_FEED
_FEED_COUNT = sa.select(sa.func.count()).where(_OWN_FEED).correlate(None).scalar_subquery()
FEEDS_OF = (
    sa.select(events.c.impression_id, events.c.time, events.c.shown, _FEED_COUNT)
    .where(_OWN_FEED)
    .order_by(events.c.time.desc())
    .limit(LATEST_FEEDS)
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Click:
    user_id: str
    article_id: str
    """The article's id or URL."""
    impression_id: str | None = None
    time: datetime | None = None
    """In UTC unless it has a zone. By default, now."""
    infer_impression: bool = True
    """Whether to attribute a click with no impression id to a recent impression of the article."""
    source: str | None = None
    """The client's IP address, or any name for one batch of clicks. It is never stored."""
    seconds: float | None = None
    """The reading time. It may come later, in a second click of the same reader and article."""


class LiveImpression(NamedTuple):
    """A feed that one reader was served. The time is in seconds."""

    time: float
    article_ids: list[str]


class _Buffered(NamedTuple):
    row: Row
    whole: Impression | None
    """The list that the row is a part of, if it is logged in parts."""


def _in_full(*_: object) -> float:
    return 1.0


class Recorder:
    """Writes events, and is safe to share between threads. Get one from `Events.recording`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._buffer: deque[_Buffered] = deque(maxlen=MAX_BUFFERED)
        self._being_written: list[_Buffered] = []
        self._write_lock, self._moving = threading.Lock(), threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._flush_periodically, name="events", daemon=True)
        self._thread.start()

    def served(self, user_id: str, article_ids: Sequence[str], time: datetime | None = None) -> str:
        """Log a feed of these articles, and return the id of its impression."""
        self.log(user_id, impression := Impression(article_ids), time=time)
        return impression.id

    def log(
        self,
        user_id: str,
        impression: Impression,
        seen: Collection[str] | None = None,
        time: datetime | None = None,
    ) -> bool:
        """Buffer an impression, or its `seen` part. Returns False if that has no articles.

        With `seen` it may be logged again, as more of the list is seen.
        """
        part = impression if seen is None else impression.only(seen)
        if not len(part.shown):
            if part.arm and not len(impression.shown):
                # Without this, an arm whose feeds are empty would lose its worst-served readers.
                row = _checked_row(user_id, time, impression_id=part.id, arm=part.arm)
                self._buffer.append(_Buffered(row, None))
            return False
        lists = part.stored_lists()
        row = _checked_row(user_id, time, shown=lists["shown"], impression_id=part.id)
        row |= lists | {"surface": part.surface, "arm": part.arm}
        self._buffer.append(_Buffered(row, None if seen is None else impression))
        return True

    def clicked(self, clicks: Iterable[Click], weigh: Weigh = _in_full) -> None:
        """Store the buffered impressions and then these clicks, in one transaction.

        `weigh` is called for one click at a time, in the order in which they are stored.
        """
        self._write([(click, _click_row(click)) for click in clicks], weigh)

    def feeds_of(self, user_id: str) -> tuple[list[LiveImpression], int]:
        """A reader's latest feeds, stored or not, oldest first; and how many came before them."""
        # The buffer is read first, so that a feed which is stored meanwhile is not missed.
        with self._moving:
            buffered = [*self._being_written, *self._buffer.copy()]
        stored = self._database.rows(FEEDS_OF, user=user_id)
        feeds = {
            row["impression_id"]: (row["time"], row["shown"])
            for row, _ in buffered
            if row["user_id"] == user_id and row["shown"] and row["surface"] is None
        }
        feeds |= {id: (time, shown) for id, time, shown, _ in stored}
        latest = [LiveImpression(time / 1e6, json.loads(shown)) for time, shown in feeds.values()]
        return sorted(latest), stored[0][-1] - len(stored) if stored else 0

    def flush(self) -> None:
        self._write([])

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self.flush()

    def _write(self, clicks: list[tuple[Click, Row]], weigh: Weigh = _in_full) -> None:
        # During a long ingest, waiting callers would otherwise use up the server's threads.
        if not self._write_lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
            raise Unavailable("The catalogue is busy with a long write. Try again.")
        with self._moving:
            served = [self._buffer.popleft() for _ in range(len(self._buffer))]
            self._being_written = served
        try:
            if served or clicks:
                with self._database.writing("events") as connection:
                    _insert(connection, served, clicks, weigh)
        except Unavailable:
            self._buffer.extendleft(reversed(served))
            raise
        finally:
            self._being_written = []
            self._write_lock.release()

    def _flush_periodically(self) -> None:
        failing = False
        while not self._closed.wait(FLUSH_INTERVAL_SECONDS):
            try:
                self.flush()
                failing = False
            except Exception as error:
                if not failing:
                    log.warning("Served impressions are not being stored. %s", error)
                failing = True


def _checked_row(user_id: str, time: datetime | None, **fields: str) -> Row:
    """Validate an event now, because a bad row would later fail its whole batch."""
    if not all([user_id, *fields.values()]):
        raise NewskgError("An event needs a user_id, and a click an article_id too.")
    try:
        "".join([user_id, *fields.values()]).encode()
    except UnicodeEncodeError:
        raise NewskgError("An id has half of a surrogate pair, which is no text.") from None
    empty = dict.fromkeys(column.name for column in events.c if column.name != "serial")
    return {**empty, "user_id": user_id, "time": microseconds(time), **fields}


def _click_row(click: Click) -> Row:
    if click.seconds is not None and not 0 <= click.seconds <= LONGEST_READ:
        raise NewskgError(f"seconds must be from 0 to {LONGEST_READ}, not {click.seconds}.")
    row = _checked_row(click.user_id, click.time, article_id=click.article_id)
    return row | {"seconds": click.seconds}


def _insert(
    connection: sa.Connection,
    served: list[_Buffered],
    clicks: list[tuple[Click, Row]],
    weigh: Weigh,
) -> None:
    readers = {row["user_id"] for row, _ in served} | {click.user_id for click, _ in clicks}
    erased_readers = tombstones.among(connection, "reader", readers)
    served = [each for each in served if each.row["user_id"] not in erased_readers]
    if complete := [row for row, whole in served if whole is None]:
        connection.execute(events.insert(), complete)
    for row, whole in served:
        if whole is not None:
            _add_part(connection, row, whole)
    # A page left open can still be clicked after its article was removed.
    names = urls.resolve(connection, {click.article_id for click, _ in clicks})
    rows = []
    for click, row in clicks:
        article_id = names.get(click.article_id, click.article_id)
        if article_id is not None and click.user_id not in erased_readers:
            resolved = replace(click, article_id=article_id)
            impression = _find_impression(connection, resolved, row["time"])
            rows.append((row | {"article_id": article_id, **impression}, click.source))
    if rows:
        add_weights(connection, rows, weigh)
        connection.execute(events.insert(), [row for row, _ in rows])


def _add_part(connection: sa.Connection, row: Row, whole: Impression) -> None:
    """Store the seen part of a list. An id has one row, so a later part joins the earlier ones."""
    same = (events.c.impression_id == whole.id) & events.c.shown.is_not(None)
    stored = connection.execute(events.select().where(same)).first()
    seen = {*json.loads(row["shown"]), *json.loads(stored.shown if stored else "[]")}
    # A page left open may report an article after its removal.
    seen -= tombstones.among(connection, "article", seen)
    if not seen:
        return
    lists = whole.only(seen).stored_lists()
    if stored is None:
        connection.execute(events.insert(), row | lists)
    elif stored.user_id == row["user_id"]:
        connection.execute(events.update().filter_by(serial=stored.serial).values(lists))


def _find_impression(connection: sa.Connection, click: Click, time: int) -> Row:
    """The id and the surface of the impression that a click belongs to, if there is one.

    That is the impression that the click names, or else the reader's latest one within an hour. In
    both cases the impression must have shown the article to this reader.
    """
    parameters: Row = {"user": click.user_id, "impression": click.impression_id}
    # A client's clock may count whole seconds, or be a little behind.
    parameters |= {"start": time - HOUR, "end": time + HOUR // 60}
    queries = [IMPRESSION_BY_ID] if click.impression_id else []
    for query in [*queries, RECENT_BY_READER] if click.infer_impression else queries:
        for impression_id, shown, surface in connection.execute(query, parameters).all():
            if click.article_id in json.loads(shown):
                return {"impression_id": impression_id, "surface": surface}
    return {}
