"""Stored experiments, and what each of their readers did.

Nothing about a reader is stored here. Outcomes are counted from `events`, so a reader who is
removed leaves them too.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.errors import Conflict
from newsdata.sql.database import Database, Row, in_batches
from newsdata.sql.events import NEWEST
from newsdata.sql.recorder import HOUR
from newsdata.sql.schema import events, experiments, listing
from newsdata.times import MICROSECOND, from_microseconds, microseconds

# One row for each reader, of the time for which they are followed from their first feed.
OUTCOMES = pl.Schema(
    {
        # The greatest `events.arm` of their feeds.
        "arm": pl.String(),
        # Whether that time is over.
        "finished": pl.Boolean(),
        # How many different articles they opened, by any link.
        "clicks": pl.Int64(),
        # How many visits they began after the first.
        "returns": pl.Int64(),
        # Of their latest feed: the share of its pairs of articles that differ in category.
        "diversity": pl.Float64(),
    }
)
# An event begins a visit if the reader has had none for this long.
VISIT_GAP = HOUR // 2
READERS_AT_ONCE = 10_000

STORED = sa.select(*experiments.c["name", "arms", "metric", "days", "salt"]).add_columns(
    experiments.c.started_at, experiments.c.stopped_at
)
RUNNING = STORED.where(experiments.c.stopped_at.is_(None))


class ExperimentTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Row]:
        """The latest first."""
        return list(map(_read, self._database.rows(STORED.order_by(experiments.c.id.desc()))))

    def running(self) -> Row | None:
        return next(map(_read, self._database.rows(RUNNING)), None)

    def add(self, name: str, **values: Any) -> None:
        """Store an experiment that starts now."""
        with self._database.writing("experiments") as connection:
            if running := connection.scalar(RUNNING):
                raise Conflict(f"The experiment '{running}' is running. Stop it first.")
            if connection.scalar(STORED.filter_by(name=name)):
                raise Conflict(f"There has been an experiment '{name}'. Choose another name.")
            start = {"started_at": microseconds(), "cursor": connection.scalar(NEWEST) or 0}
            connection.execute(experiments.insert().values(name=name, **start, **values))

    def stop(self, name: str) -> None:
        with self._database.writing("experiments") as connection:
            running = experiments.update().filter_by(name=name, stopped_at=None)
            connection.execute(running.values(stopped_at=microseconds()))

    def outcomes(
        self, name: str, arms: Sequence[str], followed: timedelta, until: datetime
    ) -> Iterator[pl.DataFrame]:
        """Tables of OUTCOMES, for the readers who had a feed in one of these `events.arm`.

        The database does the counting, and the result is streamed, so memory stays bounded.
        """
        cursor = self._database.value(sa.select(experiments.c.cursor).filter_by(name=name))
        query = _outcomes(arms, cursor, followed // MICROSECOND, microseconds(until))
        columns: dict[str, Any] = {**OUTCOMES, "diversity": pl.String()}
        for table in self._database.frames(query, columns, READERS_AT_ONCE):
            yield table.with_columns(diversity=self._diversity(table["diversity"]))

    def _diversity(self, feeds: pl.Series) -> pl.Series:
        """The Gini-Simpson index of each feed's categories. Null unless two articles have one."""
        shown = feeds.str.json_decode(pl.List(pl.String)).to_frame("id").with_row_index("feed")
        places = shown.explode("id").drop_nulls()
        filed = sa.select(listing.c.id, listing.c.category).where(listing.c.category.is_not(None))
        batches = (filed.where(listing.c.id.in_(ids)) for ids in in_batches(places["id"].unique()))
        rows = [tuple(row) for batch in batches for row in self._database.rows(batch)]
        categories = pl.DataFrame(rows, {"id": pl.String, "category": pl.String}, orient="row")
        count = pl.col("len").cast(pl.Float64)
        alike = (count * (count - 1)).sum() / (count.sum() * (count.sum() - 1))
        sizes = places.join(categories, on="id").group_by("feed", "category").len()
        indices = sizes.group_by("feed").agg(index=(1 - alike).fill_nan(None))
        return shown.join(indices, on="feed", how="left", maintain_order="left")["index"]


def _outcomes(arms: Sequence[str], cursor: int, followed: int, until: int) -> sa.Select[Any]:
    """OUTCOMES, but with the latest feed's `shown` in place of its diversity."""
    readers = (
        sa.select(events.c.user_id, sa.func.min(events.c.time).label("first"))
        .where(events.c.serial > cursor, events.c.arm.in_(arms), events.c.time <= until)
        .group_by(events.c.user_id)
        .subquery()
    )
    own, earlier, end = events.alias(), events.alias(), readers.c.first + followed
    in_a_visit = sa.exists().where(
        earlier.c.user_id == own.c.user_id,
        earlier.c.time < own.c.time,
        earlier.c.time > own.c.time - VISIT_GAP,
    )
    # A page reports its reading time when it is left, which may be long after it was opened.
    opened_before = sa.exists().where(
        earlier.c.user_id == own.c.user_id,
        earlier.c.time < own.c.time,
        earlier.c.article_id == own.c.article_id,
    )
    is_new = own.c.seconds.is_(None) | ~opened_before
    returning = (own.c.time > readers.c.first) & ~in_a_visit & is_new
    in_an_arm = own.c.arm.in_(arms)
    in_time = own.c.time.between(readers.c.first, end) & (own.c.time <= until)
    counted = (
        sa.select(
            sa.func.max(sa.case((in_an_arm, own.c.arm))).label("arm"),
            (end <= until).label("finished"),
            sa.func.count(own.c.article_id.distinct()).label("clicks"),
            sa.func.count(sa.case((returning, own.c.time)).distinct()).label("returns"),
            sa.func.max(sa.case((in_an_arm, own.c.serial))).label("latest"),
        )
        .join_from(readers, own, (own.c.user_id == readers.c.user_id) & in_time)
        .group_by(readers.c.user_id, readers.c.first)
        .subquery()
    )
    columns = counted.c["arm", "finished", "clicks", "returns"]
    return sa.select(*columns, events.c.shown).join_from(
        counted, events, events.c.serial == counted.c.latest
    )


def _read(row: sa.Row[Any]) -> Row:
    stopped_at = row.stopped_at and from_microseconds(row.stopped_at)
    times = {"started_at": from_microseconds(row.started_at), "stopped_at": stopped_at}
    return row._asdict() | times
