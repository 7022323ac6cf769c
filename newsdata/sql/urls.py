"""The index that finds an article by any spelling of its URL."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from newsdata.article_urls import key_of, keys_of
from newsdata.sql import tombstones
from newsdata.sql.database import BATCH
from newsdata.sql.schema import articles, events, urls

# Many articles may share a section's address, so they are counted and not listed.
AT_PATHS = (
    sa.select(urls.c.path, urls.c.host, sa.func.min(urls.c.id), sa.func.count())
    .where(urls.c.path.in_(sa.bindparam("paths")))
    .group_by(urls.c.path, urls.c.host)
)
PRESENT = sa.select(articles.c.id).where(articles.c.id.in_(sa.bindparam("ids")))


def enter(connection: sa.Connection, stored: Sequence[Mapping[Any, Any]]) -> None:
    """Index these rows of the articles' table, in place of what was indexed for them."""
    strike(connection, [row["id"] for row in stored])
    keys = {row["id"]: key_of(row["url"] or row["id"]) for row in stored}
    # A click on the home page is no click on an article, whichever article gives it as its URL.
    if rows := [{"id": name, **key._asdict()} for name, key in keys.items() if key and key.path]:
        connection.execute(urls.insert(), rows)


def strike(connection: sa.Connection, ids: list[str]) -> None:
    connection.execute(urls.delete().where(urls.c.id.in_(ids)))


def hosts_with(connection: sa.Connection, path: str) -> set[str]:
    return {row.host for row in connection.execute(AT_PATHS, {"paths": [path]})}


def resolve(connection: sa.Connection, names: Iterable[str]) -> dict[str, str | None]:
    """What clicks on these ids or URLs should name instead: an id, or None if it was erased."""
    names = list(names)
    resolved: dict[str, str | None] = {}
    for start in range(0, len(names), BATCH):
        part = set(names[start : start + BATCH])
        # An id may itself look like a URL.
        unknown = part.difference(connection.scalars(PRESENT, {"ids": list(part)}))
        resolved |= (found := find(connection, unknown))
        resolved |= dict.fromkeys(tombstones.among(connection, "article", unknown - found.keys()))
    return resolved


def clicked_urls(connection: sa.Connection) -> list[str]:
    """What live clicks name that may be a URL."""
    named = events.c.article_id
    return list(connection.scalars(sa.select(named).where(named.contains("/")).distinct()))


def rename_in_events(connection: sa.Connection, names: Mapping[str, str | None]) -> None:
    """Apply what `resolve` gave, in one pass over the events for each batch."""
    listed = list(names)
    for start in range(0, len(listed), BATCH):
        named = events.c.article_id.in_(listed[start : start + BATCH])
        rows = connection.execute(sa.select(events.c.serial, events.c.article_id).where(named))
        changes = [{"which": serial, "article_id": names[url]} for serial, url in rows]
        one = events.c.serial == sa.bindparam("which")
        if matched := [change for change in changes if change["article_id"]]:
            connection.execute(events.update().where(one), matched)
        if erased := [{"which": c["which"]} for c in changes if not c["article_id"]]:
            connection.execute(events.delete().where(one), erased)


def find(connection: sa.Connection, addresses: Iterable[str]) -> dict[str, str]:
    """The id for each of these URLs or paths that exactly one article has."""
    addresses = list(addresses)
    found: dict[str, str] = {}
    for start in range(0, len(addresses), BATCH):
        asked = {url: keys for url in addresses[start : start + BATCH] if (keys := keys_of(url))}
        if not asked:
            continue
        paths = list({key.path for keys in asked.values() for key in keys})
        stored: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
        for path, host, article_id, count in connection.execute(AT_PATHS, {"paths": paths}):
            stored[path].append((host, article_id, count))
        for url, keys in asked.items():
            candidates = [
                [
                    (article_id, count)
                    for host, article_id, count in stored[key.path]
                    if host == key.host or not (host and key.host)
                ]
                for key in keys
            ]
            best = next(filter(None, candidates), [])
            if len(best) == 1 and best[0][1] == 1:
                found[url] = best[0][0]
    return found
