"""Digests of removed articles' ids and URLs, by which to know one again without keeping it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from newsdata.sql.database import BATCH
from newsdata.sql.schema import tombstones

FOUND = tombstones.select().where(tombstones.c.digest.in_(sa.bindparam("digests")))


def digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()


def among(connection: sa.Connection, names: Iterable[str]) -> set[str]:
    """Those of these ids and URLs that have a tombstone."""
    named = {digest(name): name for name in names}
    digests = list(named)
    parts = (digests[start : start + BATCH] for start in range(0, len(digests), BATCH))
    return {named[d] for part in parts for d in connection.scalars(FOUND, {"digests": part})}


def buried(connection: sa.Connection, rows: Sequence[Mapping[str, Any]]) -> dict[str, set[str]]:
    """The removed articles among these, by id, each with its names that have a tombstone."""
    if not rows or not connection.scalar(tombstones.select().limit(1)):
        return {}
    names = {row["id"]: {row["id"], row["url"]} - {None} for row in rows}
    found = among(connection, set().union(*names.values()))
    return {article: found & own for article, own in names.items() if found & own}


def add(connection: sa.Connection, names: set[str]) -> None:
    for name in names - among(connection, names):
        connection.execute(tombstones.insert().values(digest=digest(name)))


def lift(connection: sa.Connection, articles: Iterable[set[str]]) -> None:
    if digests := [digest(name) for names in articles for name in names]:
        connection.execute(tombstones.delete().where(tombstones.c.digest.in_(digests)))
