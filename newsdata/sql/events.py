"""Live events: the impressions that the feed served, and the clicks of readers.

`Events` reads them, in the order of recording. `newsdata.sql.recorder` writes them.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa

from newsdata.sql import urls
from newsdata.sql.click_weights import IS_COUNTED
from newsdata.sql.database import BATCH, Database, in_batches
from newsdata.sql.impressions import Impression, encode_ids
from newsdata.sql.recorder import IS_FEED, Recorder
from newsdata.sql.schema import events
from newsdata.tables import TIME
from newsdata.times import microseconds

# The names of the two logs that are made from live events.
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
        # Of an impression and its clicks: `related` or `trending`, or null for a feed.
        "surface": pl.String(),
        # Of an impression: the chance that each article had of being shown, or null if all are 1.
        "propensities": pl.List(pl.Float64),
        # Of an impression: the arm of the experiment that made it. An empty feed is stored only if
        # it has an arm, and then with neither `shown` nor `article_id`.
        "arm": pl.String(),
        # Of a click: how much it counts, from 0 to 1, or null for 1; and the reading time.
        "weight": pl.Float64(),
        "seconds": pl.Float64(),
    }
)
JSON_COLUMNS = "shown", "propensities"
STORED_COLUMNS: dict[str, Any] = {
    **EVENTS,
    "time": pl.Int64,
    **dict.fromkeys(JSON_COLUMNS, pl.String),
}

# `newsdata.history` has the same two conditions for tables of events.
IN_LOG = {
    SERVED: IS_FEED,
    SERVED_CLICKS: events.c.shown.is_(None)
    & (events.c.impression_id.is_(None) | events.c.surface.is_not(None)),
}
SINCE = events.select().where(events.c.serial > sa.bindparam("cursor"))
_IMPRESSION = events.alias()
SERVED_AT = sa.select(sa.func.min(_IMPRESSION.c.time)).where(
    _IMPRESSION.c.impression_id == events.c.impression_id, _IMPRESSION.c.shown.is_not(None)
)
CLICKS_OF = (
    sa.select(events.c.article_id, events.c.time, SERVED_AT.scalar_subquery(), events.c.seconds)
    .where(events.c.user_id == sa.bindparam("user"), events.c.article_id.is_not(None))
    .order_by(events.c.serial)
)
NEWEST = sa.select(sa.func.max(events.c.serial))


class LiveClick(NamedTuple):
    """A stored click of one reader. Times are in seconds."""

    article_id: str
    time: float
    served: float | None
    """The time of its impression, if it has one."""
    seconds: float | None = None


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recorders: list[Recorder] = []

    @contextmanager
    def recording(self) -> Iterator[Recorder]:
        """Yield a recorder. Its buffered impressions are stored when the block ends."""
        with (
            self._database.kept_open(),
            closing(Recorder(self._database)) as recorder,
            self._flushing(recorder),
        ):
            yield recorder

    @contextmanager
    def recording_with(self, recorder: Recorder) -> Iterator[None]:
        """As `recording`, with the recorder of another process."""
        with self._database.kept_open(), self._flushing(recorder):
            yield

    @contextmanager
    def _flushing(self, recorder: Recorder) -> Iterator[None]:
        self._recorders.append(recorder)
        try:
            yield
        finally:
            self._recorders.remove(recorder)

    def flush(self) -> None:
        """Store the impressions that are still buffered in this catalogue's recorders."""
        for recorder in list(self._recorders):
            recorder.flush()

    def cursor(self) -> int:
        """The serial number of the newest event. No event with a smaller one can appear later."""
        return self._database.value(NEWEST) or 0

    def since(self, cursor: int = 0, user_id: str | None = None) -> pl.DataFrame:
        """The events after a cursor, as a table of EVENTS: everyone's, or one reader's."""
        query = SINCE if user_id is None else SINCE.filter_by(user_id=user_id)
        return self._table(query, cursor=cursor)

    def latest(self, count: int) -> pl.DataFrame:
        """The latest events, without the clicks that count for nothing."""
        query = events.select().where(IS_COUNTED).order_by(events.c.serial.desc())
        return self._table(query.limit(count))

    def _table(self, query: sa.Executable, **parameters: object) -> pl.DataFrame:
        parts = self._database.frames(query, STORED_COLUMNS, BATCH, **parameters)
        rows = pl.concat(parts, rechunk=True)
        if rows.is_empty():
            return EVENTS.to_frame()
        lists = (pl.col(name).str.json_decode(EVENTS[name]) for name in JSON_COLUMNS)
        return rows.sort("serial").with_columns(pl.col("time").cast(TIME), *lists)

    def clicks_of(self, user_id: str) -> list[LiveClick]:
        rows = self._database.rows(CLICKS_OF, user=user_id)
        return [
            LiveClick(id, time / 1e6, served and served / 1e6, seconds)
            for id, time, served, seconds in rows
        ]

    def count_clicks(self, after: datetime, until: datetime, *, counted: bool = True) -> int:
        """The clicks that weigh above 0 or, if not `counted`, the others.

        A reader and an article count once: a page's view and its reading time are rows too.
        """
        within = events.c.time > microseconds(after), events.c.time <= microseconds(until)
        is_click = events.c.article_id.is_not(None) & (IS_COUNTED if counted else ~IS_COUNTED)
        reads = sa.select(events.c.user_id, events.c.article_id).where(is_click, *within).distinct()
        return self._database.value(sa.select(sa.func.count()).select_from(reads.subquery()))

    def has_article(self, article_id: str) -> bool:
        named = (events.c.article_id == article_id) | _showing(article_id)
        return bool(self._database.value(sa.select(events.c.serial).where(named).limit(1)))

    def log_names(self) -> list[str]:
        """The names of the live logs that are not empty."""
        first = sa.select(events.c.serial).limit(1)
        return [name for name, rows in IN_LOG.items() if self._database.value(first.where(rows))]

    def log_size(self, name: str) -> int:
        return self._database.value(sa.select(sa.func.count()).where(IN_LOG[name]))


def match_urls(database: Database) -> None:
    """Give article ids to the clicks that hold a URL. Each batch scans the events once."""
    named = events.c.article_id
    with database.engine.connect() as connection:
        clicked = connection.scalars(sa.select(named).where(named.contains("/")).distinct())
        ids = urls.resolve(connection, clicked.all())
    if ids:
        with database.writing("events") as connection:
            for batch in in_batches(ids):
                rows = connection.execute(sa.select(events.c.serial, named).where(named.in_(batch)))
                _update(connection, "article_id", {serial: ids[url] for serial, url in rows})


def erase_article(connection: sa.Connection, article_id: str) -> None:
    """Delete an article's clicks, and take it out of the impressions that showed it."""
    connection.execute(events.delete().filter_by(article_id=article_id))
    query = sa.select(events.c.serial, events.c.shown, events.c.propensities)
    rest, chances = {}, {}
    for serial, shown, propensities in connection.execute(query.where(_showing(article_id))):
        whole = Impression(json.loads(shown), propensities=json.loads(propensities or "null"))
        lists = (others := whole.only({*whole.shown} - {article_id})).stored_lists()
        rest[serial] = lists["shown"] if others.shown else None
        if others.propensities:
            chances[serial] = lists["propensities"]
    _update(connection, "shown", rest)
    _update(connection, "propensities", chances)


def _update(connection: sa.Connection, column: str, values: Mapping[int, str | None]) -> None:
    """Set a column of the events with these serial numbers. None deletes the event."""
    one = events.c.serial == sa.bindparam("which")
    if kept := [{"which": serial, column: value} for serial, value in values.items() if value]:
        connection.execute(events.update().where(one), kept)
    if deleted := [{"which": serial} for serial, value in values.items() if not value]:
        connection.execute(events.delete().where(one), deleted)


def _showing(article_id: str) -> sa.ColumnElement[bool]:
    """A condition for the impressions that showed an article. SQLite's LIKE would ignore case."""
    return sa.func.replace(events.c.shown, encode_ids([article_id])[1:-1], "") != events.c.shown
