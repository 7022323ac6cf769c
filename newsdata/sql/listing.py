"""Articles as pages show them: one by one, newest first, by category, or by their words."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.errors import NewskgError
from newsdata.sql.database import BATCH, Database
from newsdata.sql.schema import articles, listing
from newsdata.tables import TEXT_FIELDS, or_opening
from newsdata.times import from_microseconds, microseconds

MOST_SEARCHED_WORDS = 50
# SQL counts rows in 64 bits.
LAST_ROW = 2**62
# Scripts that put no spaces between words, so that a search may begin anywhere.
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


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

    def _opening(self, name: str) -> str:
        if not self.body:
            return ""
        row = pl.DataFrame({name: [None], "body": [self.body]})
        return row.select(or_opening(name)).item()


@dataclass(frozen=True)
class Page:
    articles: list[Article]
    total: int
    """On all pages together."""


BY_ID = sa.select(*articles.c[*(field.name for field in fields(Article))]).where(
    articles.c.id.in_(sa.bindparam("ids"))
)
SCHEDULED = sa.select(sa.func.count()).where(listing.c.time > sa.bindparam("now"))


class Listing:
    def __init__(self, database: Database, language: str) -> None:
        self._database, self.language = database, language
        self._counted: tuple[object, dict[str, int]] = None, {}

    def many(self, ids: Iterable[str]) -> list[Article]:
        """In the order asked, without those that are not stored."""
        ids, found = list(ids), {}
        for start in range(0, len(ids), BATCH):
            for row in self._database.rows(BY_ID, ids=ids[start : start + BATCH]):
                found[row.id] = self._article(row._asdict())
        return [found[wanted] for wanted in ids if wanted in found]

    def page(
        self, category: str | None, search: str | None, offset: int, limit: int, scheduled: bool
    ) -> Page:
        if offset < 0 or limit < 0:
            raise NewskgError("A page's offset and limit cannot be negative.")
        searching = bool(search and search.strip())
        # The sum keeps a search off the index of times, through which a scan is much slower.
        time = listing.c.time + 0 if searching else listing.c.time
        chosen = [] if scheduled else [time <= microseconds()]
        if category:
            wanted = category.strip().casefold()
            spellings = [name for name in self._spellings() if name.casefold() == wanted]
            chosen.append(listing.c.category.in_(spellings))
        order: list[Any] = [listing.c.time.desc(), listing.c.id.desc()]
        total = sa.select(sa.func.count()).select_from(listing)
        query: sa.Select[Any] = sa.select(listing.c.id)
        if searching:
            if not (patterns := _patterns(str(search))):
                return Page([], 0)
            chosen += [listing.c.words.like(pattern) for pattern in patterns]
            order.insert(0, sa.and_(*map(listing.c.title_words.like, patterns)).desc())
            # One scan gives both the page and the total.
            query = query.add_columns(sa.func.count().over())
        query = query.where(*chosen).order_by(*order)
        rows = self._database.rows(query.offset(min(offset, LAST_ROW)).limit(min(limit, LAST_ROW)))
        if searching and (rows or (limit and not offset)):
            count = rows[0][1] if rows else 0
        else:
            count = self._database.value(total.where(*chosen))
        return Page(self.many(row.id for row in rows), count)

    def categories(self) -> dict[str, int]:
        """How many articles of each are out, the commonest first, in its commonest letter case."""
        names: dict[str, str] = {}
        counts = Counter[str]()
        for name, count in self._spellings().items():
            counts[names.setdefault(name.casefold(), name)] += count
        return dict((+counts).most_common())

    def _spellings(self) -> dict[str, int]:
        """Every category as it is stored, with how many of its articles are out."""
        now = microseconds()
        state = (
            self._database.read_property("articles_version"),
            self._database.value(SCHEDULED, now=now),
        )
        if self._counted[0] != state:
            named = listing.c.category
            out = sa.func.count().filter(listing.c.time <= now)
            query = sa.select(named, out).where(named.is_not(None)).group_by(named)
            rows = self._database.rows(query)
            self._counted = state, dict(sorted(map(tuple, rows), key=lambda r: (-r[1], r[0])))
        return self._counted[1]

    def _article(self, row: dict[str, Any]) -> Article:
        for name in ("published_at", "ingested_at"):
            row[name] = None if row[name] is None else from_microseconds(row[name])
        row["language"] = row["language"] or self.language
        return Article(**row)


def enter(connection: sa.Connection, rows: Sequence[Mapping[Any, Any]], revision: int) -> None:
    """List these rows of the articles' table, in place of what was listed for them."""
    columns = dict.fromkeys(["id", "category", *TEXT_FIELDS], pl.String)
    columns_of_times = dict.fromkeys(["published_at", "ingested_at"], pl.Int64)
    schema: dict[str, Any] = {**columns, **columns_of_times}
    table = pl.DataFrame({name: [row[name] for row in rows] for name in schema}, schema=schema)
    text = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    entries = table.select(
        "id",
        "category",
        time=pl.coalesce(*columns_of_times),
        revision=pl.lit(revision),
        title_words=" " + _words(or_opening("title")).list.join(" "),
        words=" " + _words(text).list.join(" "),
    )
    connection.execute(listing.delete().where(listing.c.id.in_(table["id"].to_list())))
    connection.execute(listing.insert(), entries.to_dicts())


def _words(text: pl.Expr) -> pl.Expr:
    """Each word once, in small letters and without accents."""
    plain = text.fill_null("").str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")
    words = plain.str.to_lowercase().str.extract_all(r"[\p{L}\p{M}\p{N}]+")
    return words.list.unique(maintain_order=True)


def _patterns(search: str) -> list[str]:
    words = pl.select(_words(pl.lit(search))).item()
    if len(words) > MOST_SEARCHED_WORDS:
        raise NewskgError(f"A search takes up to {MOST_SEARCHED_WORDS} words.")
    return [f"%{word}%" if UNSPACED.match(word) else f"% {word}%" for word in words]
