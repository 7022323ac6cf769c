"""Reading articles for pages: by id, newest first, by category, or by a search.

Paging reads the narrow `listing` table, so that it never scans the articles' bodies.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata import categories
from newsdata.errors import NewskgError
from newsdata.sql.database import Database, in_batches
from newsdata.sql.schema import articles, listing, search
from newsdata.sql.search import SearchTerm, index_entries, parse_query, search_hits
from newsdata.tables import LIST_FIELDS, TEXT_FIELDS, or_opening
from newsdata.times import from_microseconds, microseconds

# An offset or a limit must fit SQL's 64-bit integers.
MAX_ROWS = 2**62
# This is subtracted from the time of an undated article, so that it is listed after all dated ones.
UNDATED_OFFSET = 10**17
TIMES = ("published_at", "ingested_at", "expires_at", "replaced_at")


@dataclass(frozen=True)
class Article:
    id: str
    title: str | None
    abstract: str | None
    body: str | None
    url: str | None
    category: str | None
    published_at: datetime | None
    source: str | None
    language: str
    ingested_at: datetime
    image_url: str | None = None
    authors: list[str] | None = None
    tags: list[str] | None = None
    paywalled: bool | None = None
    sensitive: bool | None = None
    expires_at: datetime | None = None

    @property
    def headline(self) -> str:
        """The title, or else the body's opening."""
        return self.title or self._opening("title")

    @property
    def summary(self) -> str:
        """The abstract, or else the body's opening."""
        return self.abstract or self._opening("abstract")

    @property
    def time(self) -> datetime:
        return self.published_at or self.ingested_at

    @property
    def scheduled(self) -> bool:
        """Whether its date is in the future. Only editors may see such an article."""
        return self.time > datetime.now(UTC)

    def _opening(self, name: str) -> str:
        if not self.body:
            return ""
        row = pl.DataFrame({name: [None], "body": [self.body]})
        return row.select(or_opening(name)).item()


@dataclass(frozen=True)
class Page:
    articles: list[Article]
    total: int
    """The number of articles on all pages together."""


BY_ID = sa.select(*articles.c[*(field.name for field in fields(Article))]).where(
    articles.c.id.in_(sa.bindparam("ids"))
)
IN_THE_FUTURE = listing.c.time > sa.bindparam("now")
SCHEDULED = sa.select(sa.func.count()).where(IN_THE_FUTURE)
COUNTS = sa.select(
    listing.c.category,
    sa.func.count().filter(~IN_THE_FUTURE).label("published"),
    sa.func.count().label("stored"),
).group_by(listing.c.category)
TOTAL = sa.func.count().over().label("total")
NEWEST_FIRST = listing.c.time.desc(), listing.c.id.desc()


class Listing:
    def __init__(self, database: Database, language: str) -> None:
        self._database, self.language = database, language
        self._cached_counts: tuple[object, list[Any]] = None, []

    def many(self, ids: Iterable[str]) -> list[Article]:
        """The articles with these ids, in the same order. Ids that are not stored are skipped."""
        ids, found = list(ids), {}
        for batch in in_batches(ids):
            for row in self._database.rows(BY_ID, ids=batch):
                found[row.id] = self._article(row._asdict())
        return [found[wanted] for wanted in ids if wanted in found]

    def page(
        self,
        category: str | Sequence[str] | None,
        search: str | None,
        offset: int,
        limit: int,
        scheduled: bool,
    ) -> Page:
        if offset < 0 or limit < 0:
            raise NewskgError("A page's offset and limit cannot be negative.")
        offset, limit, counts = min(offset, MAX_ROWS), min(limit, MAX_ROWS), self._counts()
        conditions = [] if scheduled else [listing.c.time <= microseconds()]
        if categories.listed(category):
            stored = [row.category for row in counts if row.category]
            wanted = set(categories.named(category, stored))
            counts = [row for row in counts if row.category in wanted]
            conditions.append(listing.c.category.in_([row.category for row in counts]))
        query = sa.select(listing.c.id).where(*conditions)
        if search and search.strip():
            return self._search(query, parse_query(search), offset, limit)
        ids = self._database.column(query.order_by(*NEWEST_FIRST).offset(offset).limit(limit))
        total = sum(row.stored if scheduled else row.published for row in counts)
        return Page(self.many(ids), total)

    def categories(self) -> dict[str, int]:
        """The number of published articles in each category, the largest first.

        Names that differ only in case are counted together, under the commonest spelling.
        """
        names: dict[str, str] = {}
        counts = Counter[str]()
        for name, published, _ in self._counts():
            if name:
                counts[names.setdefault(name.casefold(), name)] += published
        return dict((+counts).most_common())

    def _search(self, query: sa.Select, words: list[SearchTerm], offset: int, limit: int) -> Page:
        """One page of search results. The cost grows with the number of matching articles."""
        if not words:
            return Page([], 0)
        found = search_hits(words, self._database.is_sqlite)
        # One pass gives both the page and the total.
        query = query.join(found, found.c.serial == listing.c.serial).add_columns(TOTAL)
        ordered = query.order_by(found.c.relevance.desc(), *NEWEST_FIRST)
        rows = self._database.rows(ordered.offset(offset).limit(limit))
        counted = rows or self._database.rows(query.limit(1))
        return Page(self.many(row.id for row in rows), counted[0].total if counted else 0)

    def _counts(self) -> list[Any]:
        """The rows of COUNTS, largest first. Cached until an article changes or is published."""
        now, database = microseconds(), self._database
        state = database.read_property("articles_version"), database.value(SCHEDULED, now=now)
        if self._cached_counts[0] != state:
            rows = database.rows(COUNTS, now=now)
            rows.sort(key=lambda row: (-row.published, row.category or ""))
            self._cached_counts = state, rows
        return self._cached_counts[1]

    def _article(self, row: dict[str, Any]) -> Article:
        row["language"] = row["language"] or self.language
        return Article(**decoded(row))


def decoded(row: dict[str, Any]) -> dict[str, Any]:
    """A row of `articles` or `versions`, with its times and lists as Python's."""
    stated = {name: value for name, value in row.items() if value is not None}
    times = {name: from_microseconds(stated[name]) for name in TIMES if name in stated}
    lists = {name: json.loads(stated[name]) for name in LIST_FIELDS if name in stated}
    return row | times | lists


def enter(connection: sa.Connection, rows: Sequence[Mapping[Any, Any]], revision: int) -> None:
    """Add or update these rows of `articles` in the listing and in the search index."""
    schema: dict[str, Any] = dict.fromkeys(["id", "category", *TEXT_FIELDS], pl.String)
    schema |= dict.fromkeys(["published_at", "ingested_at"], pl.Int64)
    table = pl.DataFrame({name: [row[name] for row in rows] for name in schema}, schema=schema)
    delete_entries(connection, table["id"].to_list())
    last = connection.scalar(sa.select(sa.func.max(listing.c.serial))) or 0
    serial = last + 1 + pl.int_range(pl.len())
    time = pl.coalesce("published_at", pl.col("ingested_at") - UNDATED_OFFSET)
    listed = table.select("id", "category", serial=serial, time=time, revision=pl.lit(revision))
    connection.execute(listing.insert(), listed.to_dicts())
    indexed = table.select(rowid=serial, words=index_entries(table))
    connection.execute(search.insert(), indexed.to_dicts())


def delete_entries(connection: sa.Connection, ids: list[str]) -> None:
    """Delete these articles from the listing and the search index."""
    deleted = listing.delete().where(listing.c.id.in_(ids)).returning(listing.c.serial)
    if serials := connection.scalars(deleted).all():
        connection.execute(search.delete().where(search.c.rowid.in_(serials)))
