"""The catalogue: the SQL database of a workspace, and the source of truth for its articles.

It also holds live events, entity ids and curation decisions. The graph is derived from it. This
class is the entry point, and the modules in `newsdata.sql` do the work.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.article_urls import key_of
from newsdata.sql import schema, tombstones, urls
from newsdata.sql.article_writer import ArticleWriter, Changes, OnConflict, Version, read_versions
from newsdata.sql.database import BATCH, in_batches, open_databases
from newsdata.sql.events import Events, match_urls
from newsdata.sql.experiments import ExperimentTable
from newsdata.sql.listing import IN_THE_FUTURE, SCHEDULED, Listing
from newsdata.sql.removals import Removals
from newsdata.sql.rules import FeedbackTable, RuleTable
from newsdata.tables import ARTICLES, TIME
from newsdata.times import microseconds

FILE_NAME = "catalogue.sqlite"

# A scheduled article is one whose date is in the future.
SCHEDULED_IDS = sa.select(schema.listing.c.id).where(IN_THE_FUTURE)
NEXT_PUBLICATION = sa.select(sa.func.min(schema.listing.c.time)).where(IN_THE_FUTURE)


class Catalogue:
    def __init__(self, workspace: Path, language: str = "en") -> None:
        """`language` is the default for articles that do not state a language."""
        workspace.mkdir(parents=True, exist_ok=True)
        self.path = workspace / FILE_NAME
        self.databases = open_databases(self.path)
        self.database = self.databases[0]
        self.listing = Listing(self.database, language)
        self.events = Events(self.database)
        self.experiments = ExperimentTable(self.database)
        self.rules, self.feedback = RuleTable(self.database), FeedbackTable(self.database)
        self.removals = Removals(self.databases)

    @property
    def language(self) -> str:
        return self.listing.language

    @property
    def engine(self) -> sa.Engine:
        return self.database.engine

    @property
    def workspace_id(self) -> str:
        return self.database.read_property("workspace_id")

    @property
    def articles_version(self) -> str:
        """A token that changes whenever an article does."""
        return self.database.read_property("articles_version")

    @property
    def revision(self) -> int:
        """A number that grows whenever an article changes."""
        return int(self.database.read_property("revision"))

    def count(self) -> int:
        return self.database.value(sa.select(sa.func.count()).select_from(schema.articles))

    def languages(self) -> list[str]:
        """The articles' languages, the commonest first."""
        stated, counts = schema.articles.c.language, Counter[str]()
        query = sa.select(stated, sa.func.count()).group_by(stated)
        for language, count in self.database.rows(query):
            counts[language or self.language] += count
        return sorted(counts, key=lambda language: (-counts[language], language))

    def ids(self) -> list[str]:
        return self.database.column(sa.select(schema.articles.c.id))

    def present(self, ids: Iterable[str]) -> set[str]:
        """The ids, among these, of articles that are stored."""
        batches = in_batches(ids)
        return {row[0] for batch in batches for row in self.database.rows(urls.PRESENT, ids=batch)}

    def find_urls(self, addresses: Iterable[str]) -> dict[str, str]:
        """Map each URL or path to the id of its article, if exactly one article has it."""
        with self.engine.connect() as connection:
            return urls.find(connection, addresses)

    def has_url(self, url: str) -> bool:
        """Whether any article has this URL. `find_urls` leaves out one that several share."""
        with self.engine.connect() as connection:
            key = key_of(url)
            return bool(key and urls.hosts_with(connection, key.path) & {key.host, ""})

    def known(self, names: Iterable[str]) -> set[str]:
        """The ids and URLs, among these, that refer to a stored article."""
        found = self.present(names := set(names))
        return found.union(self.find_urls(names - found))

    def resolve(self, names: Iterable[str]) -> dict[str, str | None]:
        """Map the ids or URLs in clicks to article ids, as `urls.resolve` describes."""
        with self.engine.connect() as connection:
            return urls.resolve(connection, names)

    def match_live_clicks(self) -> None:
        """Give article ids to clicks that were recorded by URL before the article was stored."""
        for database in self.databases:
            match_urls(database)

    def articles(self, changed_after: int | None = None) -> pl.DataFrame:
        """Every article, or those stored since a `revision`, in the order of their ids."""
        return pl.concat(self.batches(changed_after), rechunk=True)

    def batches(
        self, changed_after: int | None = None, ids: Iterable[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """The result of `articles`, or of those with these ids, in one batch or more."""
        times = [name for name, kind in ARTICLES.items() if kind == TIME]
        stored: dict[str, Any] = dict(ARTICLES) | dict.fromkeys(times, pl.Int64())
        stored |= dict.fromkeys(schema.JSON_COLUMNS, pl.String())
        # PostgreSQL would otherwise sort by its locale, and SQLite by bytes.
        by_bytes = schema.articles.c.id.collate("BINARY" if self.database.is_sqlite else "C")
        query = sa.select(*schema.articles.c[*ARTICLES]).order_by(by_bytes)
        if changed_after is not None:
            later = sa.select(schema.listing.c.id).where(schema.listing.c.revision > changed_after)
            query = query.where(schema.articles.c.id.in_(later))
        queries = [query]
        if ids is not None:
            batches = list(in_batches(sorted(ids))) or [[]]
            queries = [query.where(schema.articles.c.id.in_(batch)) for batch in batches]
        for table in chain.from_iterable(self.database.frames(q, stored, BATCH) for q in queries):
            yield table.with_columns(
                pl.col(times).cast(TIME),
                *(pl.col(name).str.json_decode(ARTICLES[name]) for name in schema.JSON_COLUMNS),
                pl.col("language").fill_null(self.language),
            )

    def store(
        self,
        articles: pl.DataFrame | Iterable[pl.DataFrame],
        *,
        on_conflict: OnConflict = OnConflict.REFUSE,
        clear_empty: bool = False,
        teasers: bool = False,
    ) -> Changes:
        """Add and correct articles, from one table or several, in one transaction.

        A column that the table lacks keeps its stored value. So does an empty cell, unless
        `clear_empty` is set. `teasers` says that the rows are the items of an RSS or Atom feed.

        A table may have four more columns than an article. `revised_at` is when the source last
        changed the article. `line` is the row's line number, for messages. `file` is the path of a
        text file, from which a longer id is made if the file's own id is taken. `unread` lists
        the row's fields whose values could not be read, which keep their stored values.
        """
        with self.database.writing() as connection:
            writer = ArticleWriter(connection, on_conflict, clear_empty, teasers)
            for table in [articles] if isinstance(articles, pl.DataFrame) else articles:
                writer.store(table)
        return writer.changes

    def withdraw(self, articles: pl.DataFrame) -> int:
        """Take down articles that their source has unpublished. Returns how many were stored.

        Each article is kept as an earlier version, and keeps its clicks. It comes back when it is
        stored again.
        """
        with self.database.writing() as connection:
            return ArticleWriter(connection).withdraw(articles)

    def versions(self, article_id: str) -> list[Version]:
        """An article's earlier versions, the newest first."""
        return read_versions(self.database, article_id)

    def restore(self, article_id: str, number: int | None) -> None:
        """Make an earlier version the current one. With no `number`, the latest is restored."""
        with self.database.writing() as connection:
            ArticleWriter(connection).restore(article_id, number)

    def followed(self, feed: str) -> dict[str, Any]:
        """The state that `newskg follow` last saved for the feed at this address."""
        query = sa.select(schema.followed.c.state).filter_by(digest=tombstones.digest(feed))
        return self.database.value(query) or {}

    def set_followed(self, feed: str, state: dict[str, Any]) -> None:
        # Only a digest of the address is stored, because the address may hold a password.
        digest = tombstones.digest(feed)
        with self.database.writing() as connection:
            connection.execute(schema.followed.delete().filter_by(digest=digest))
            connection.execute(schema.followed.insert().values(digest=digest, state=state))

    def count_scheduled(self, now: datetime | None = None) -> int:
        return self.database.value(SCHEDULED, now=microseconds(now))

    def scheduled_ids(self) -> list[str]:
        return self.database.column(SCHEDULED_IDS, now=microseconds())

    def changed_ids(self, revision: int) -> list[str]:
        """The articles that were added or corrected after that revision."""
        query = sa.select(schema.listing.c.id).where(schema.listing.c.revision > revision)
        return self.database.column(query)

    def published_version(self, now: datetime | None = None) -> tuple[str, int]:
        """A value that changes when an article changes, or a scheduled article is published."""
        return self.articles_version, self.count_scheduled(now)

    def seconds_to_next_publication(self) -> float:
        """Infinite if no article is scheduled."""
        now = microseconds()
        earliest = self.database.value(NEXT_PUBLICATION, now=now)
        return float("inf") if earliest is None else (earliest - now) / 1e6
