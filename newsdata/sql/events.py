"""What the live feed served and what readers clicked, in the order of recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.sql.database import Database
from newsdata.sql.recorder import Click, Recorder, showing
from newsdata.sql.schema import events
from newsdata.tables import TIME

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
_impression = events.alias()
SERVED_AT = sa.select(sa.func.min(_impression.c.time)).where(
    _impression.c.impression_id == events.c.impression_id, _impression.c.shown.is_not(None)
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

    def mention(self, article_id: str) -> bool:
        named = (events.c.article_id == article_id) | showing(article_id)
        return bool(self._database.value(sa.select(events.c.serial).where(named).limit(1)))

    def log_names(self) -> list[str]:
        """Those of the two logs that hold anything."""
        first = sa.select(events.c.serial).limit(1)
        return [name for name, held in IN_LOG.items() if self._database.value(first.where(held))]

    def log_size(self, name: str) -> int:
        return self._database.value(sa.select(sa.func.count()).where(IN_LOG[name]))
