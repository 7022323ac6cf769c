"""The catalogue's part in removing an article or a reader.

A removal has two steps. One quick transaction deletes the row, adds a tombstone, and records a
pending erasure in the table `owed`. Later, the traces in logs, caches, models and the graph are
erased. The record stays until then, so that a removal that was killed can be resumed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import sqlalchemy as sa

from newsdata.article_urls import UrlKey, key_of
from newsdata.sql import article_writer, tombstones, urls
from newsdata.sql.database import Database, increment
from newsdata.sql.events import erase_article
from newsdata.sql.rules import delete_about_article
from newsdata.sql.schema import articles, events, feedback, owed, versions
from newsdata.sql.tombstones import Kind


@dataclass(frozen=True)
class PendingErasures:
    """Removed readers and articles whose traces are not yet erased. False if there are none."""

    readers: set[str] = field(default_factory=set)
    articles: set[str] = field(default_factory=set)
    numbers: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.numbers)


class Removals:
    def __init__(self, databases: list[Database]) -> None:
        """`databases` are the database in use, and then any older copy of it."""
        self._database, self._databases = databases[0], databases

    def count(self) -> int:
        """The number of removals ever made."""
        return int(self._database.read_property("removals"))

    def removed(self, names: Iterable[str], kind: Kind = "article") -> set[str]:
        """Which of these names have a tombstone: articles' ids and URLs, or readers' ids."""
        with self._database.engine.connect() as connection:
            return tombstones.among(connection, kind, names)

    def any_removed(self, kind: Kind) -> bool:
        with self._database.engine.connect() as connection:
            return tombstones.exist(connection, kind)

    def unblock(self, name: str, kind: Kind) -> bool:
        """Let a removed article or reader be stored again. Returns whether it had been removed."""
        was_blocked = False
        for database in self._databases:
            with database.writing() as connection:
                was_blocked |= tombstones.delete(connection, kind, name)
        return was_blocked

    def pending(self) -> PendingErasures:
        rows = self._database.rows(owed.select())
        return PendingErasures(
            {row.reader_id for row in rows} - {None},
            {row.article_id for row in rows} - {None},
            [row.number for row in rows],
        )

    def remove_article(self, article_id: str) -> None:
        for database in self._databases:
            with database.writing() as connection:
                url = _url_of(connection, article_id) or article_id
                article_writer.delete(connection, [article_id])
                connection.execute(versions.delete().filter_by(id=article_id))
                delete_about_article(connection, article_id)
                tombstones.add(connection, "article", article_id, _unshared_keys(connection, url))
                if database is self._database:
                    _add_pending(connection, article_id=article_id)

    def remove_reader(self, user_id: str) -> None:
        self.block_reader(user_id)
        for database in self._databases:
            with database.writing() as connection:
                connection.execute(events.delete().filter_by(user_id=user_id))
                connection.execute(feedback.delete().filter_by(user_id=user_id))
                if database is self._database:
                    _add_pending(connection, reader_id=user_id)

    def block_reader(self, user_id: str) -> None:
        """Add a reader's tombstone. After this returns, no recorder stores an event of theirs."""
        for database in self._databases:
            with database.writing("events") as connection:
                tombstones.add(connection, "reader", user_id)

    def erase_from_events(self, article_ids: set[str]) -> None:
        for database in self._databases:
            for article_id in article_ids:
                with database.writing("events") as connection:
                    erase_article(connection, article_id)
                    # On PostgreSQL, feedback may have arrived during the first step.
                    connection.execute(feedback.delete().filter_by(article_id=article_id))

    def complete(self, done: PendingErasures) -> None:
        """Delete the records of finished erasures, and all bytes of deleted rows.

        The records hold the last copy of each id, so the ids are cleared before the compaction.
        """
        completed = owed.c.number.in_(done.numbers)
        with self._database.writing() as connection:
            connection.execute(
                owed.update().where(completed).values(reader_id=None, article_id=None)
            )
        for database in self._databases:
            database.compact()
        with self._database.writing() as connection:
            connection.execute(owed.delete().where(completed))


def _url_of(connection: sa.Connection, article_id: str) -> str | None:
    """The article's URL, or the URL of its last version if the article was withdrawn."""
    current = sa.select(articles.c.url).filter_by(id=article_id)
    last = sa.select(versions.c.url).filter_by(id=article_id).order_by(versions.c.number.desc())
    return connection.scalar(current) or connection.scalar(last.limit(1))


def _unshared_keys(connection: sa.Connection, url: str) -> list[UrlKey]:
    """The keys of a URL and of its bare path, except any key that other articles have too.

    Some feeds give every item the same link. A tombstone for that link would block all new items.
    """
    if not (key := key_of(url)) or not key.path:
        return []
    others = urls.hosts_with(connection, key.path)
    return [key] * (key.host not in others) + [key._replace(host="")] * (not others)


def _add_pending(connection: sa.Connection, **what: str) -> None:
    connection.execute(owed.insert().values(number=increment(connection, "removals"), **what))
