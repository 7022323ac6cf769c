"""The URL index, which finds an article by any form of its URL."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from newsdata.article_urls import key_of, keys_of
from newsdata.sql import tombstones
from newsdata.sql.database import in_batches
from newsdata.sql.schema import articles, urls

# Many articles may share the URL of a section, so they are counted and not listed.
AT_PATHS = (
    sa.select(urls.c.path, urls.c.host, sa.func.min(urls.c.id), sa.func.count())
    .where(urls.c.path.in_(sa.bindparam("paths")))
    .group_by(urls.c.path, urls.c.host)
)
PRESENT = sa.select(articles.c.id).where(articles.c.id.in_(sa.bindparam("ids")))


def enter(connection: sa.Connection, stored: Sequence[Mapping[Any, Any]]) -> None:
    """Add these rows of the `articles` table to the index, or update them."""
    delete_entries(connection, [row["id"] for row in stored])
    keys = {row["id"]: key_of(row["url"] or row["id"]) for row in stored}
    # The home page is never indexed. A click on it is not a click on an article that links to it.
    if rows := [{"id": name, **key._asdict()} for name, key in keys.items() if key and key.path]:
        connection.execute(urls.insert(), rows)


def delete_entries(connection: sa.Connection, ids: list[str]) -> None:
    connection.execute(urls.delete().where(urls.c.id.in_(ids)))


def hosts_with(connection: sa.Connection, path: str) -> set[str]:
    return {row.host for row in connection.execute(AT_PATHS, {"paths": [path]})}


def resolve(connection: sa.Connection, names: Iterable[str]) -> dict[str, str | None]:
    """Map the ids or URLs in clicks to article ids, or to None for an erased article.

    A name that is already a stored id, or that is unknown, is left out of the result.
    """
    resolved: dict[str, str | None] = {}
    for batch in in_batches(names):
        # An id may itself look like a URL.
        unknown = set(batch).difference(connection.scalars(PRESENT, {"ids": batch}))
        resolved |= (found := find(connection, unknown))
        resolved |= dict.fromkeys(tombstones.among(connection, "article", unknown - found.keys()))
    return resolved


def find(connection: sa.Connection, addresses: Iterable[str]) -> dict[str, str]:
    """Map each URL or path to the id of its article, if exactly one article has it."""
    found: dict[str, str] = {}
    for batch in in_batches(addresses):
        asked = {url: keys for url in batch if (keys := keys_of(url))}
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
