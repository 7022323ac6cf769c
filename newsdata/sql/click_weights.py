"""Gives arriving clicks their weights, from what is stored about their readers."""

from collections.abc import Callable

import sqlalchemy as sa

from newsdata.sql.database import Row, in_batches
from newsdata.sql.schema import events

# Gives the weight of a reader's first click on an article. Its arguments are the click's row and
# source, and the earliest time of the reader's stored clicks that counted, in seconds, if any did.
Weigh = Callable[[Row, str | None, float | None], float]

IS_COUNTED = events.c.weight.is_(None) | (events.c.weight > 0)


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
