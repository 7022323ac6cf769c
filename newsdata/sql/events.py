"""MERGED: write one docstring.

Writing live events. A click is on disk before it is acknowledged; a feed waits for nothing.

What the live feed served and what readers clicked, in the order of recording.
"""

import json
import logging
import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.errors import NewskgError, Unavailable
from newsdata.sql import tombstones, urls
from newsdata.sql.database import Database
from newsdata.sql.schema import events
from newsdata.tables import TIME
from newsdata.times import microseconds

SECONDS_BETWEEN_WRITES = 0.1
SECONDS_WAITED = 20
# Impressions held while the database cannot be written. Any more are lost.
MOST_WAITING = 200_000
HOUR = 3_600_000_000
RECENT_IMPRESSIONS = 200

SERVED_TO = sa.select(events.c.impression_id, events.c.shown).where(
    events.c.user_id == sa.bindparam("user"), events.c.shown.is_not(None)
)
NAMED = SERVED_TO.where(events.c.impression_id == sa.bindparam("impression"))
RECENT = (
    SERVED_TO.where(events.c.time.between(sa.bindparam("start"), sa.bindparam("end")))
    .order_by(events.c.time.desc())
    .limit(RECENT_IMPRESSIONS)
)

Row = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Click:
    user_id: str
    article_id: str
    """Or the article's URL."""
    impression_id: str | None = None
    time: datetime | None = None
    """In UTC unless it has a zone. By default, now."""
    infer_impression: bool = True
    """Whether a click that names no impression counts for a recent one that showed the article."""


class Recorder:
    """Safe to share between threads. Get one from `Events.recording`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[Row] = deque(maxlen=MOST_WAITING)
        self._writing = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._write_behind, name="events", daemon=True)
        self._thread.start()

    def served(self, user_id: str, article_ids: Sequence[str], time: datetime | None = None) -> str:
        """Note an impression, and return its id. One that showed nothing is not kept."""
        impression_id = uuid.uuid4().hex
        if len(article_ids):
            row = _row(user_id, time, shown=encode(article_ids))
            self._waiting.append(row | {"impression_id": impression_id})
        return impression_id

    def clicked(self, clicks: Iterable[Click]) -> None:
        """Store all of these or none, after every impression served so far."""
        self._write([(c, _row(c.user_id, c.time, article_id=c.article_id)) for c in clicks])

    def flush(self) -> None:
        self._write([])

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self.flush()

    def _write(self, clicks: list[tuple[Click, Row]]) -> None:
        # Behind a long ingest, callers must not pile up until a server has no thread left.
        if not self._writing.acquire(timeout=SECONDS_WAITED):
            raise Unavailable("The catalogue is busy with a long write. Try again.")
        served = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            if served or clicks:
                with self._database.writing("events") as connection:
                    _insert(connection, served, clicks)
        except Unavailable:
            self._waiting.extendleft(reversed(served))
            raise
        finally:
            self._writing.release()

    def _write_behind(self) -> None:
        failing = False
        while not self._closed.wait(SECONDS_BETWEEN_WRITES):
            try:
                self.flush()
                failing = False
            except Exception as error:
                if not failing:
                    log.warning("Served impressions are not being stored. %s", error)
                failing = True


def encode(article_ids: Iterable[str]) -> str:
    return json.dumps(list(article_ids), ensure_ascii=False)


def showing(article_id: str) -> sa.ColumnElement[bool]:
    """Picks out the impressions that showed an article. LIKE would ignore case in SQLite."""
    return sa.func.replace(events.c.shown, encode([article_id])[1:-1], "") != events.c.shown


def _row(user_id: str, time: datetime | None, **own: str) -> Row:
    """Checked here, since one bad row would fail the others that are written with it."""
    if not all([user_id, *own.values()]):
        raise NewskgError("An event needs a user_id, and a click an article_id too.")
    try:
        "".join([user_id, *own.values()]).encode()
    except UnicodeEncodeError:
        raise NewskgError("An id has half of a surrogate pair, which is no text.") from None
    return {"user_id": user_id, "time": microseconds(time), "article_id": None, "shown": None} | own


def _insert(connection: sa.Connection, served: list[Row], clicks: list[tuple[Click, Row]]) -> None:
    readers = {row["user_id"] for row in served} | {click.user_id for click, _ in clicks}
    erased_readers = tombstones.among(connection, "reader", readers)
    if served := [row for row in served if row["user_id"] not in erased_readers]:
        connection.execute(events.insert(), served)
    # A page left open can still be clicked after its article was removed.
    names = urls.resolve(connection, {click.article_id for click, _ in clicks})
    rows = []
    for click, row in clicks:
        article_id = names.get(click.article_id, click.article_id)
        if article_id is not None and click.user_id not in erased_readers:
            impression = _impression(connection, replace(click, article_id=article_id), row["time"])
            rows.append(row | {"article_id": article_id, "impression_id": impression})
    if rows:
        connection.execute(events.insert(), rows)


def _impression(connection: sa.Connection, click: Click, time: int) -> str | None:
    """The one named, or else the last within the hour, that showed the reader the article."""
    asked: Row = {"user": click.user_id, "impression": click.impression_id}
    # A client's clock may count whole seconds, or be a little behind.
    asked |= {"start": time - HOUR, "end": time + HOUR // 60}
    queries = [NAMED] if click.impression_id else []
    for query in [*queries, RECENT] if click.infer_impression else queries:
        for impression_id, shown in connection.execute(query, asked).all():
            if click.article_id in json.loads(shown):
                return impression_id
    return None


__all__ = ["EVENTS", "SERVED", "SERVED_CLICKS", "Click", "Events", "Recorder"]

# The names under which they appear among the logs.
SERVED = "served"
SERVED_CLICKS = "served-clicks"

# An impression has `shown`. A click has `article_id`, and the id of its impression if it has one.
EVENTS = pl.Schema(
    {
        "serial": pl.Int64(),
        "user_id": pl.String(),
        "time": TIME,
        "impression_id": pl.String(),
        "article_id": pl.String(),
        "shown": pl.List(pl.String),
    }
)
STORED: dict[str, Any] = {**EVENTS, "time": pl.Int64, "shown": pl.String}
IN_LOG = {SERVED: events.c.shown.is_not(None), SERVED_CLICKS: events.c.impression_id.is_(None)}
SINCE = events.select().where(events.c.serial > sa.bindparam("cursor"))
_IMPRESSION = events.alias()
SERVED_AT = sa.select(sa.func.min(_IMPRESSION.c.time)).where(
    _IMPRESSION.c.impression_id == events.c.impression_id, _IMPRESSION.c.shown.is_not(None)
)
CLICKS_OF = (
    sa.select(events.c.article_id, events.c.time, SERVED_AT.scalar_subquery())
    .where(events.c.user_id == sa.bindparam("user"), events.c.article_id.is_not(None))
    .order_by(events.c.serial)
)
NEWEST = sa.select(sa.func.max(events.c.serial))


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recorders: list[Recorder] = []

    @contextmanager
    def recording(self) -> Iterator[Recorder]:
        with self._database.kept_open():
            self._recorders.append(recorder := Recorder(self._database))
            try:
                yield recorder
            finally:
                self._recorders.remove(recorder)
                recorder.close()

    def flush(self) -> None:
        """Store the impressions that this catalogue's recorders still hold."""
        for recorder in list(self._recorders):
            recorder.flush()

    def cursor(self) -> int:
        """The newest event's serial. No event with a smaller one can appear later."""
        return self._database.value(NEWEST) or 0

    def since(self, cursor: int = 0, user_id: str | None = None) -> pl.DataFrame:
        """EVENTS after a serial: everyone's, or one reader's."""
        query = SINCE if user_id is None else SINCE.filter_by(user_id=user_id)
        rows = self._database.frame(query, STORED, cursor=cursor)
        if rows.is_empty():
            return EVENTS.to_frame()
        shown = pl.col("shown").str.json_decode(EVENTS["shown"])
        return rows.sort("serial").with_columns(pl.col("time").cast(TIME), shown)

    def clicks_of(self, user_id: str) -> list[tuple[str, float, float | None]]:
        """Each of a reader's clicks: its article, its time, and its impression's, in seconds."""
        rows = self._database.rows(CLICKS_OF, user=user_id)
        return [(article, time / 1e6, served and served / 1e6) for article, time, served in rows]

    def has_article(self, article_id: str) -> bool:
        named = (events.c.article_id == article_id) | showing(article_id)
        return bool(self._database.value(sa.select(events.c.serial).where(named).limit(1)))

    def log_names(self) -> list[str]:
        """Those of the two logs that hold anything."""
        first = sa.select(events.c.serial).limit(1)
        return [name for name, held in IN_LOG.items() if self._database.value(first.where(held))]

    def log_size(self, name: str) -> int:
        return self._database.value(sa.select(sa.func.count()).where(IN_LOG[name]))
