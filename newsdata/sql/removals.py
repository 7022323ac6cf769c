"""The catalogue's part in removing an article or a reader, and its note of what is still owed.

Taking something out is one quick transaction. Its traces elsewhere are erased afterwards, and
the note stays until they are, so that a killed removal can be finished.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

import sqlalchemy as sa

from newsdata.article_urls import UrlKey, key_of
from newsdata.sql import article_writer, tombstones, urls
from newsdata.sql.database import Database, count_up
from newsdata.sql.events import encode, showing
from newsdata.sql.schema import articles, events, owed, versions
from newsdata.sql.tombstones import Kind


@dataclass(frozen=True)
class PendingErasures:
    """False when nothing is."""

    readers: set[str] = field(default_factory=set)
    articles: set[str] = field(default_factory=set)
    numbers: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.numbers)


class Removals:
    def __init__(self, databases: list[Database]) -> None:
        """The database in use, then any older copy of it."""
        self._database, self._all = databases[0], databases

    def count(self) -> int:
        """How many there have ever been."""
        return int(self._database.read_property("removals"))

    def removed(self, names: Iterable[str], kind: Kind = "article") -> set[str]:
        """Those of these that were erased: articles' ids and URLs, or readers' ids."""
        with self._database.engine.connect() as connection:
            return tombstones.among(connection, kind, names)

    def any_removed(self, kind: Kind) -> bool:
        with self._database.engine.connect() as connection:
            return tombstones.exist(connection, kind)

    def unblock(self, name: str, kind: Kind) -> bool:
        """Let what was erased be stored again, and say whether it had been erased."""
        lifted = False
        for database in self._all:
            with database.writing() as connection:
                lifted |= tombstones.lift(connection, kind, name)
        return lifted

    def pending(self) -> PendingErasures:
        rows = self._database.rows(owed.select())
        return PendingErasures(
            {row.reader_id for row in rows} - {None},
            {row.article_id for row in rows} - {None},
            [row.number for row in rows],
        )

    def remove_article(self, article_id: str) -> None:
        for database in self._all:
            with database.writing() as connection:
                url = _url_of(connection, article_id) or article_id
                article_writer.delete(connection, [article_id])
                connection.execute(versions.delete().filter_by(id=article_id))
                tombstones.add(connection, "article", article_id, _unshared_keys(connection, url))
                if database is self._database:
                    _owe(connection, article_id=article_id)

    def remove_reader(self, user_id: str) -> None:
        self.block_reader(user_id)
        for database in self._all:
            with database.writing() as connection:
                connection.execute(events.delete().filter_by(user_id=user_id))
                if database is self._database:
                    _owe(connection, reader_id=user_id)

    def block_reader(self, user_id: str) -> None:
        """Once this returns, no recorder stores an event of theirs."""
        for database in self._all:
            with database.writing("events") as connection:
                tombstones.add(connection, "reader", user_id)

    def erase_from_events(self, article_ids: set[str]) -> None:
        for database in self._all:
            for article_id in article_ids:
                with database.writing("events") as connection:
                    _erase_from_events(connection, article_id)

    def complete(self, done: PendingErasures) -> None:
        """Drop the notes, which hold the last copy of each id, and all bytes of deleted rows."""
        settled = owed.c.number.in_(done.numbers)
        with self._database.writing() as connection:
            connection.execute(owed.update().where(settled).values(reader_id=None, article_id=None))
        for database in self._all:
            database.compact()
        with self._database.writing() as connection:
            connection.execute(owed.delete().where(settled))


def _url_of(connection: sa.Connection, article_id: str) -> str | None:
    """Its URL, or that of its last version if it was withdrawn."""
    current = sa.select(articles.c.url).filter_by(id=article_id)
    last = sa.select(versions.c.url).filter_by(id=article_id).order_by(versions.c.number.desc())
    return connection.scalar(current) or connection.scalar(last.limit(1))


def _unshared_keys(connection: sa.Connection, url: str) -> list[UrlKey]:
    """The keys of a URL and of its bare path, unless other articles have them too.

    Some feeds give every item the same link, and their next items must get in.
    """
    if not (key := key_of(url)) or not key.path:
        return []
    others = urls.hosts_with(connection, key.path)
    return [key] * (key.host not in others) + [key._replace(host="")] * (not others)


def _owe(connection: sa.Connection, **what: str) -> None:
    connection.execute(owed.insert().values(number=count_up(connection, "removals"), **what))


def _erase_from_events(connection: sa.Connection, article_id: str) -> None:
    connection.execute(events.delete().filter_by(article_id=article_id))
    found = connection.execute(
        sa.select(events.c.serial, events.c.shown).where(showing(article_id))
    )
    rest = {row.serial: [a for a in json.loads(row.shown) if a != article_id] for row in found}
    one = events.c.serial == sa.bindparam("which")
    if kept := [{"which": serial, "shown": encode(ids)} for serial, ids in rest.items() if ids]:
        connection.execute(events.update().where(one), kept)
    if emptied := [{"which": serial} for serial, ids in rest.items() if not ids]:
        connection.execute(events.delete().where(one), emptied)
