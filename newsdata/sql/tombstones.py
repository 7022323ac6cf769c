"""Keyed hashes of what was erased, by which to know it again without keeping it.

The key is the catalogue's own, so a hash cannot be looked up in a table of known ones, or compared
with another workspace's.
"""

import hashlib
import hmac
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

import sqlalchemy as sa

from newsdata.article_urls import UrlKey, keys_of
from newsdata.sql.database import BATCH, PROPERTY
from newsdata.sql.schema import tombstones

Kind = Literal["article", "reader"]

KEY = "tombstone_key"
ANY = sa.select(tombstones.c.digest).filter_by(kind=sa.bindparam("kind")).limit(1)
FOUND = tombstones.select().where(tombstones.c.digest.in_(sa.bindparam("digests")))


def digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()


def keyed(key: str, plain_digest: str) -> str:
    return hmac.digest(key.encode(), plain_digest.encode(), "sha256").hex()


def exist(connection: sa.Connection, kind: Kind) -> bool:
    return connection.scalar(ANY, {"kind": kind}) is not None


def among(connection: sa.Connection, kind: Kind, names: Iterable[str]) -> set[str]:
    """Those of these that were erased: readers' ids, or articles' ids and URLs."""
    return set(_find(connection, kind, names))


def add(connection: sa.Connection, kind: Kind, name: str, urls: Iterable[UrlKey] = ()) -> None:
    hashed = _hasher(connection, kind)
    digests = [hashed(text) for text in (name, *map(_spelled, urls))]
    connection.execute(tombstones.delete().where(tombstones.c.digest.in_(digests)))
    rows = [{"digest": each, "kind": kind, "owner": digests[0]} for each in set(digests)]
    connection.execute(tombstones.insert(), rows)


def lift(connection: sa.Connection, kind: Kind, name: str) -> bool:
    """Delete the tombstones of what has this id or URL, and say whether it had any."""
    if owner := _find(connection, kind, [name]).get(name):
        connection.execute(tombstones.delete().filter_by(owner=owner))
    return owner is not None


def _find(connection: sa.Connection, kind: Kind, names: Iterable[str]) -> Mapping[str, str]:
    """The owner of the tombstone, for each name that has one."""
    if not exist(connection, kind):
        return {}
    hashed, names = _hasher(connection, kind), list(names)
    found: dict[str, str] = {}
    for start in range(0, len(names), BATCH):
        named = defaultdict(list)
        for name in names[start : start + BATCH]:
            for text in (name, *map(_spelled, keys_of(name) if kind == "article" else [])):
                named[hashed(text)].append(name)
        for row in connection.execute(FOUND, {"digests": list(named)}):
            found |= dict.fromkeys(named[row.digest], row.owner)
    return found


def _hasher(connection: sa.Connection, kind: Kind) -> Callable[[str], str]:
    key = connection.execute(PROPERTY, {"name": KEY}).scalar_one()
    # A reader and an article may have the same id.
    prefix = "reader\0" if kind == "reader" else ""
    return lambda text: keyed(key, digest(prefix + text))


def _spelled(key: UrlKey) -> str:
    return f"url\0{key.host}\0{key.path}"
