"""Tombstones: keyed hashes that recognise an erased article or reader without storing its id.

Each catalogue has its own key. So a hash cannot be looked up in a precomputed table, or compared
with the hashes of another workspace.
"""

import hashlib
import hmac
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

import sqlalchemy as sa

from newsdata.article_urls import UrlKey, keys_of
from newsdata.sql.database import PROPERTY, in_batches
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
    """The names, among these, that have a tombstone: readers' ids, or articles' ids and URLs."""
    return set(_find(connection, kind, names))


def add(connection: sa.Connection, kind: Kind, name: str, urls: Iterable[UrlKey] = ()) -> None:
    hashed = _hasher(connection, kind)
    digests = [hashed(text) for text in (name, *map(_url_text, urls))]
    connection.execute(tombstones.delete().where(tombstones.c.digest.in_(digests)))
    rows = [{"digest": each, "kind": kind, "owner": digests[0]} for each in set(digests)]
    connection.execute(tombstones.insert(), rows)


def delete(connection: sa.Connection, kind: Kind, name: str) -> bool:
    """Delete all tombstones of the article or reader with this name. Returns whether it had any."""
    if owner := _find(connection, kind, [name]).get(name):
        connection.execute(tombstones.delete().filter_by(owner=owner))
    return owner is not None


def _find(connection: sa.Connection, kind: Kind, names: Iterable[str]) -> Mapping[str, str]:
    """The owner of the tombstone, for each name that has one."""
    if not exist(connection, kind):
        return {}
    hashed = _hasher(connection, kind)
    found: dict[str, str] = {}
    for batch in in_batches(names):
        names_by_hash = defaultdict(list)
        for name in batch:
            for text in (name, *map(_url_text, keys_of(name) if kind == "article" else [])):
                names_by_hash[hashed(text)].append(name)
        for row in connection.execute(FOUND, {"digests": list(names_by_hash)}):
            found |= dict.fromkeys(names_by_hash[row.digest], row.owner)
    return found


def _hasher(connection: sa.Connection, kind: Kind) -> Callable[[str], str]:
    key = connection.execute(PROPERTY, {"name": KEY}).scalar_one()
    # A reader and an article may have the same id.
    prefix = "reader\0" if kind == "reader" else ""
    return lambda text: keyed(key, digest(prefix + text))


def _url_text(key: UrlKey) -> str:
    return f"url\0{key.host}\0{key.path}"
