"""MERGED: write one docstring.

The catalogue: the user's articles, with live events, entity ids and curation beside them.

Which articles are published, and when that changes. One with a future date is scheduled.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.errors import NotFound
from newsdata.sql import article_writer, schema, tombstones, urls
from newsdata.sql.article_writer import ArticleWriter, Changes, OnConflict, Version
from newsdata.sql.database import BATCH, open_databases
from newsdata.sql.events import Events
from newsdata.sql.listing import IN_THE_FUTURE, SCHEDULED, Listing
from newsdata.sql.removals import Removals
from newsdata.tables import ARTICLES, TIME
from newsdata.times import microseconds

__all__ = ["FILE_NAME", "Catalogue", "Changes", "OnConflict"]

FILE_NAME = "catalogue.sqlite"


class Catalogue:
    def __init__(self, workspace: Path, language: str = "en") -> None:
        """`language` is that of the articles that state none."""
        workspace.mkdir(parents=True, exist_ok=True)
        self.path = workspace / FILE_NAME
        self.databases = open_databases(self.path)
        self.database = self.databases[0]
        self.listing = Listing(self.database, language)
        self.events = Events(self.database)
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
        for language, count in self.database.rows(
            sa.select(stated, sa.func.count()).group_by(stated)
        ):
            counts[language or self.language] += count
        return sorted(counts, key=lambda language: (-counts[language], language))

    def ids(self) -> list[str]:
        return [row[0] for row in self.database.rows(sa.select(schema.articles.c.id))]

    def present(self, ids: Iterable[str]) -> set[str]:
        """Those of these articles that are stored."""
        ids = list(ids)
        parts = (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))
        return {row[0] for part in parts for row in self.database.rows(urls.PRESENT, ids=part)}

    def find_urls(self, addresses: Iterable[str]) -> dict[str, str]:
        """The id for each of these URLs or paths that exactly one article has."""
        with self.engine.connect() as connection:
            return urls.find(connection, addresses)

    def known(self, names: Iterable[str]) -> set[str]:
        """Those of these ids and URLs that name a stored article."""
        found = self.present(names := set(names))
        return found.union(self.find_urls(names - found))

    def resolve(self, names: Iterable[str]) -> dict[str, str | None]:
        """What clicks on these ids or URLs should name instead: an id, or None if it was erased."""
        with self.engine.connect() as connection:
            return urls.resolve(connection, names)

    def match_live_clicks(self) -> None:
        """Match the clicks that were recorded by URL before their articles were stored."""
        for database in self.databases:
            with database.engine.connect() as connection:
                names = urls.resolve(connection, urls.clicked_urls(connection))
            if names:
                with database.writing("events") as connection:
                    urls.rename_in_events(connection, names)

    def articles(self, changed_after: int | None = None) -> pl.DataFrame:
        """Every article, or those stored since a `revision`, in the order of their ids."""
        return pl.concat(self.batches(changed_after), rechunk=True)

    def batches(self, changed_after: int | None = None) -> Iterator[pl.DataFrame]:
        """The same, a few at a time. There is at least one batch."""
        times = ("published_at", "ingested_at")
        stored = {name: pl.Int64 if name in times else pl.String for name in ARTICLES}
        # A server's own order follows its locale.
        by_bytes = schema.articles.c.id.collate("BINARY" if self.database.in_file else "C")
        query = sa.select(*schema.articles.c[*ARTICLES]).order_by(by_bytes)
        if changed_after is not None:
            later = sa.select(schema.listing.c.id).where(schema.listing.c.revision > changed_after)
            query = query.where(schema.articles.c.id.in_(later))
        for table in self.database.frames(query, stored, BATCH):
            yield table.with_columns(
                pl.col(times).cast(TIME),
                pl.col("annotations").str.json_decode(ARTICLES["annotations"]),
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
        """Add and correct articles, of one table or several, in one transaction.

        A column that the table lacks keeps its stored value, and so does an empty cell unless
        `clear_empty`. Beside an article's fields a table may have `revised_at`, the source's time
        of its last change, `line` for messages, and `file`, which gives a text file a longer id
        where its own is taken. `teasers` says that the rows are a feed's items.
        """
        with self.database.writing() as connection:
            writer = ArticleWriter(connection, on_conflict, clear_empty, teasers)
            for table in [articles] if isinstance(articles, pl.DataFrame) else articles:
                writer.store(table)
        return writer.changes

    def withdraw(self, articles: pl.DataFrame) -> int:
        """Take down the stored ones among these, which their source has unpublished. Count them.

        Each becomes an earlier version and keeps its clicks. It returns when it is next stored.
        """
        with self.database.writing() as connection:
            return ArticleWriter(connection).withdraw(articles)

    def versions(self, article_id: str) -> list[Version]:
        """An article's earlier versions, the newest first."""
        return article_writer.of_article(self.database, article_id)

    def restore(self, article_id: str, number: int | None) -> None:
        """Make an earlier version the current one: by default, the last."""
        with self.database.writing() as connection:
            earlier = article_writer.fetch(connection, [article_id])[article_id]
            if not (chosen := [row for row in earlier if number in (None, row["number"])]):
                which = "earlier version" if number is None else f"version {number}"
                valid = f" Its versions go from 1 to {len(earlier)}." if earlier else ""
                raise NotFound(f"The article '{article_id}' has no {which}.{valid}")
            ArticleWriter(connection).restore(chosen[-1])

    def followed(self, feed: str) -> dict[str, Any]:
        """What `follow` last noted of a feed."""
        query = sa.select(schema.followed.c.state).filter_by(digest=tombstones.digest(feed))
        return self.database.value(query) or {}

    def set_followed(self, feed: str, state: dict[str, Any]) -> None:
        # A feed's address may hold a password.
        digest = tombstones.digest(feed)
        with self.database.writing() as connection:
            connection.execute(schema.followed.delete().filter_by(digest=digest))
            connection.execute(schema.followed.insert().values(digest=digest, state=state))

    def count_scheduled(self, now: datetime | None = None) -> int:
        return self.database.value(SCHEDULED, now=microseconds(now))

    def scheduled_ids(self) -> list[str]:
        return [row.id for row in self.database.rows(IDS, now=microseconds())]

    def changed_ids(self, revision: int) -> list[str]:
        """The articles that were added or corrected after that revision."""
        query = sa.select(schema.listing.c.id).where(schema.listing.c.revision > revision)
        return [row.id for row in self.database.rows(query)]

    def published_version(self, now: datetime | None = None) -> tuple[str, int]:
        """Changes whenever an article does, and whenever a scheduled one is published."""
        return self.articles_version, self.count_scheduled(now)

    def seconds_to_next_publication(self) -> float:
        """Infinite if no article is scheduled."""
        now = microseconds()
        earliest = self.database.value(EARLIEST, now=now)
        return float("inf") if earliest is None else (earliest - now) / 1e6


IDS = sa.select(schema.listing.c.id).where(IN_THE_FUTURE)
EARLIEST = sa.select(sa.func.min(schema.listing.c.time)).where(IN_THE_FUTURE)
