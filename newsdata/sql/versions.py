"""The earlier versions of articles. They are kept until the article is erased."""

from collections import defaultdict
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from newsdata.sql.database import Database
from newsdata.sql.schema import versions
from newsdata.times import from_microseconds

Row = dict[str, Any]


@dataclass(frozen=True)
class Version:
    """An article as it was until `replaced_at`. Its first version has the number 1."""

    number: int
    replaced_at: datetime
    title: str | None
    abstract: str | None
    body: str | None
    url: str | None
    category: str | None
    published_at: datetime | None
    source: str | None
    language: str | None


def of_article(database: Database, article_id: str) -> list[Version]:
    """The newest first."""
    query = sa.select(*versions.c[*(field.name for field in fields(Version))])
    query = query.where(versions.c.id == article_id).order_by(versions.c.number.desc())
    rows = [row._asdict() for row in database.rows(query)]
    for row in rows:
        for name in ("published_at", "replaced_at"):
            row[name] = None if row[name] is None else from_microseconds(row[name])
    return [Version(**row) for row in rows]


def fetch(connection: sa.Connection, ids: list[str]) -> dict[str, list[Row]]:
    """The stored rows of each of these articles, the oldest first."""
    found = defaultdict(list)
    query = versions.select().where(versions.c.id.in_(ids)).order_by(versions.c.number)
    for row in connection.execute(query):
        found[row.id].append(row._asdict())
    return found


def as_version(article: Row, number: int, now: int) -> Row:
    """A row of the articles' table, as a row of this one."""
    row = article | {"number": number, "replaced_at": now}
    return {column.name: row[column.name] for column in versions.c}
