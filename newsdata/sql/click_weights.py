"""Gives arriving clicks their weights, from what is stored about their readers."""

from collections.abc import Callable
from typing import NamedTuple

import sqlalchemy as sa

from newsdata.sql.database import Database, Row, in_batches
from newsdata.sql.schema import events

# Gives the weight of a reader's first click on an article. Its arguments are the click's row and
# source, and the earliest time of the reader's stored clicks that counted, in seconds, if any did.
Weigh = Callable[[Row, str | None, float | None], float]

IS_COUNTED = events.c.weight.is_(None) | (events.c.weight > 0)
# `recent_clicks` looks at no more than this many of the latest events.
EVENTS_SEARCHED = 200_000


class StoredClick(NamedTuple):
    """A reader's first click on an article, as it was weighed. Times are in seconds."""

    user_id: str
    article_id: str
    since: float | None
    """As `Weigh` was given it."""
    arrived: float
    weight: float


def add_weights(
    connection: sa.Connection, clicks: list[tuple[Row, str | None]], weigh: Weigh
) -> None:
    """Set `weight` in each row. A reader's later clicks on one article repeat the first's weight.

    One that tells the reading time takes the first one's impression too: it is no new choice.
    """
    firsts, since = _stored(connection, [row for row, _ in clicks])
    for row, source in clicks:
        first = firsts.setdefault((row["user_id"], row["article_id"]), row)
        if first is row:
            row["weight"] = weigh(row, source, since.get(row["user_id"]))
        else:
            same = ["weight"] if row["seconds"] is None else ["weight", "impression_id", "surface"]
            row.update({column: first[column] for column in same})


def recent_clicks(database: Database, start: float, now: float) -> list[StoredClick]:
    """The first clicks that counted and that arrived after `start`, in the order of arrival.

    A sender may date a click in the past, and its arrival is not stored. So it is taken to have
    arrived at the latest time of any event up to it.
    """
    newest = sa.select(sa.func.max(events.c.serial)).correlate(None).scalar_subquery()
    recent = (
        sa.select(*events.c["serial", "user_id", "article_id"])
        .add_columns(sa.func.coalesce(events.c.weight, 1.0).label("weight"))
        .add_columns(sa.func.max(events.c.time).over(order_by=events.c.serial).label("arrived"))
        .where(events.c.serial > newest - EVENTS_SEARCHED)
        .subquery()
    )
    earlier = (events.c.user_id == recent.c.user_id) & (events.c.serial < recent.c.serial)
    since = sa.select(sa.func.min(events.c.time))
    since = since.where(earlier, events.c.article_id.is_not(None), IS_COUNTED)
    query = (
        sa.select(*recent.c["user_id", "article_id", "arrived", "weight"], since.scalar_subquery())
        .where(recent.c.article_id.is_not(None), recent.c.weight > 0)
        .where(recent.c.arrived > int(start * 1e6))
        .where(~sa.exists().where(earlier, events.c.article_id == recent.c.article_id))
        .order_by(recent.c.serial)
    )
    return [
        StoredClick(user, article, first and first / 1e6, min(arrived / 1e6, now), weight)
        for user, article, arrived, weight, first in database.rows(query)
    ]


def _stored(
    connection: sa.Connection, rows: list[Row]
) -> tuple[dict[tuple[str, str], Row], dict[str, float]]:
    """These readers' first clicks on these articles, and when each reader first counted."""
    firsts: dict[tuple[str, str], Row] = {}
    since: dict[str, float] = {}
    earliest = sa.select(events.c.user_id, sa.func.min(events.c.time)).group_by(events.c.user_id)
    for readers in in_batches({row["user_id"] for row in rows}):
        own = events.c.user_id.in_(readers) & events.c.article_id.is_not(None)
        since |= {
            id: time / 1e6 for id, time in connection.execute(earliest.where(own, IS_COUNTED))
        }
        for articles in in_batches({row["article_id"] for row in rows}):
            query = events.select().where(own, events.c.article_id.in_(articles))
            for found in connection.execute(query.order_by(events.c.serial)):
                firsts.setdefault((found.user_id, found.article_id), found._asdict())
    return firsts, since
