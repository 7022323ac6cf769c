"""MERGED: write one docstring.

The earlier versions of articles. They are kept until the article is erased.

Writing articles. Each row is compared with what is stored under its id, so none is lost.

A row is new, the same, a correction, a version that was already replaced, a different story, or
an article that was erased. Only the first and the third are written.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.same_story import Match, compare, has_same_page
from newsdata.sql import listing, schema, tombstones, urls
from newsdata.sql.database import BATCH, Database, count_up, new_revision
from newsdata.sql.schema import versions
from newsdata.tables import TEXT_FIELDS
from newsdata.times import from_microseconds, microseconds

Row = dict[str, Any]


@dataclass(frozen=True)
class Version:
    """An article as it was until `replaced_at`. Its first version has the number 1."""

    number: int
    replaced_at: datetime
    title: str | None
    abstract: str | None
    body: str | None
    url: str | None
    category: str | None
    published_at: datetime | None
    source: str | None
    language: str | None


def of_article(database: Database, article_id: str) -> list[Version]:
    """The newest first."""
    query = sa.select(*versions.c[*(field.name for field in fields(Version))])
    query = query.where(versions.c.id == article_id).order_by(versions.c.number.desc())
    rows = [row._asdict() for row in database.rows(query)]
    for row in rows:
        for name in ("published_at", "replaced_at"):
            row[name] = None if row[name] is None else from_microseconds(row[name])
    return [Version(**row) for row in rows]


def fetch(connection: sa.Connection, ids: list[str]) -> dict[str, list[Row]]:
    """The stored rows of each of these articles, the oldest first."""
    found = defaultdict(list)
    query = versions.select().where(versions.c.id.in_(ids)).order_by(versions.c.number)
    for row in connection.execute(query):
        found[row.id].append(row._asdict())
    return found


def as_version(article: Row, number: int, now: int) -> Row:
    """A row of the articles' table, as a row of this one."""
    row = article | {"number": number, "replaced_at": now}
    return {column.name: row[column.name] for column in versions.c}


# These columns say where a row came from, and are no part of the article.
ABOUT_THE_ROW = ("file", "line", "revised_at")
DAY = 86_400_000_000
# Past this many stories under one id, a digest is quicker than looking for the next free number.
NUMBERED_IDS = 9
COMPARED_OPENING = 60


class OnConflict(Enum):
    """What becomes of a row whose id is stored already."""

    REFUSE = auto()
    """A correction is taken, an old version is skipped, and a different story is refused."""
    KEEP_BOTH = auto()
    """The same, but a different story is stored under a new id."""
    REPLACE = auto()
    """An old version is taken too, and a different story takes the stored one's place."""
    EDIT = auto()
    """The row is a deliberate edit of the stored article, whatever it says."""
    EDIT_SAME_STORY = auto()
    """The same, but a different story is refused."""
    NEVER = auto()
    """Every such row is refused."""


@dataclass(frozen=True)
class Refusal:
    id: str
    line: int | None
    stored: str
    """The opening words of the stored story."""
    arriving: str


@dataclass
class Changes:
    """What storing some rows did."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    outdated: int = 0
    """Versions that had been replaced, or that are dated before the stored one."""
    erased: int = 0
    """Rows of removed articles or readers, which were kept out."""
    renamed: int = 0
    """Those of the added ones that got a new id."""
    rewritten: list[str] = field(default_factory=list)
    """The ids of the updated ones that kept little of their text."""
    refused: list[Refusal] = field(default_factory=list)

    @property
    def skipped(self) -> int:
        return self.outdated + self.erased


class ArticleWriter:
    """Stores tables of articles within one transaction."""

    def __init__(
        self,
        connection: sa.Connection,
        on_conflict: OnConflict = OnConflict.REFUSE,
        clear_empty: bool = False,
        teasers: bool = False,
    ) -> None:
        self.changes = Changes()
        self._connection, self._now = connection, microseconds()
        self._on_conflict, self._clear_empty, self._teasers = on_conflict, clear_empty, teasers
        self._skips_outdated = on_conflict in (OnConflict.REFUSE, OnConflict.KEEP_BOTH)
        self._matches = Counter[Match]()
        # These hold one batch. An article is None once it is known not to be stored.
        self._articles: dict[str, Row | None] = {}
        self._versions: dict[str, list[Row]] = {}
        self._written: dict[str, Row] = {}
        self._replaced: list[Row] = []
        self._touched: list[Row] = []

    def store(self, table: pl.DataFrame) -> None:
        for rows in self._batches(table):
            erased = self._erased(row for row in rows if self._articles[row["id"]] is None)
            # A doubtful row is judged by the others, so they are all compared first.
            olds = [self._articles[row["id"]] for row in rows]
            matches = [self._compare(old, row) for old, row in zip(olds, rows, strict=True)]
            for row, old, match in zip(rows, olds, matches, strict=True):
                self._take(row, erased, (old, match))
            self._write()

    def withdraw(self, table: pl.DataFrame) -> int:
        count = 0
        for rows in self._batches(table):
            ids = []
            for row in rows:
                old = self._articles[row["id"]]
                if old is None or _is_older(old, row, self._now):
                    continue
                if compare(old, row) is Match.SAME or has_same_page(old, row):
                    self._keep_version(old | {"revised_at": row.get("revised_at")})
                    self._articles[row["id"]] = None
                    ids.append(row["id"])
            self._write()
            if ids:
                delete(self._connection, ids)
                # A running feed looks for missing articles when this number grows.
                count_up(self._connection, "removals")
            count += len(ids)
        return count

    def restore(self, version: Row) -> None:
        row = {name: version[name] for name in version if name in schema.articles.c}
        if (old := self._stored(row["id"])) is None:
            self._add(row, erased=set())
        else:
            del row["revised_at"]
            row["published_at"] = _embargo(old, self._now) or row["published_at"]
            if _changed(old, row):
                self._replace(old, old | row)
        self._write()

    def _batches(self, table: pl.DataFrame) -> Iterator[list[Row]]:
        table = table.with_columns(pl.selectors.datetime().dt.epoch("us"))
        for batch in table.iter_slices(BATCH):
            self._fetch(batch["id"].to_list())
            yield [self._given(row) for row in batch.iter_rows(named=True)]

    def _given(self, row: Row) -> Row:
        """The cells that say something."""
        if "annotations" in row:
            row["annotations"] = _encode(row["annotations"])
        # A text file is the whole article, so one that has lost its title has none.
        cleared = ("title",) if "file" in row else row if self._clear_empty else ()
        return {
            name: value
            for name, value in row.items()
            if value is not None or (name in cleared and name not in ABOUT_THE_ROW)
        }

    def _take(self, row: Row, erased: set[str], compared: tuple[Row | None, Match]) -> None:
        old = self._place_of_file(row) if "file" in row else self._stored(row["id"])
        if old is None:
            if self._is_withdrawn(row):
                self.changes.outdated += 1
            else:
                self._add(row, erased)
            return
        match = compared[1] if old is compared[0] else self._compare(old, row)
        if self._on_conflict is OnConflict.NEVER:
            self._refuse(old, row)
        elif not self._is_different(match):
            if self._correct(old, row) and match is Match.DOUBTFUL:
                self.changes.rewritten.append(row["id"])
        elif self._on_conflict is OnConflict.REPLACE:
            self._replace(old, _in_place_of(old, row, self._now))
        elif self._on_conflict is OnConflict.KEEP_BOTH:
            self._keep_both(row)
        else:
            self._refuse(old, row)

    def _compare(self, old: Row | None, row: Row) -> Match:
        if old is None or self._on_conflict is OnConflict.EDIT or not _changed(old, row):
            return Match.SAME
        if self._skips_outdated and self._was_replaced(old, row):
            return Match.SAME
        self._matches[match := compare(old, row)] += 1
        return match

    def _is_different(self, match: Match) -> bool:
        """In a file whose ids mostly stand for other stories, a slight likeness is chance."""
        mostly_others = 2 * self._matches[Match.DIFFERENT] > self._matches.total()
        return match is Match.DIFFERENT or (match is Match.DOUBTFUL and mostly_others)

    def _is_withdrawn(self, row: Row) -> bool:
        """Whether the source unpublished the article after it wrote this row."""
        earlier = self._versions.get(row["id"])
        return bool(self._skips_outdated and earlier and _is_older(earlier[-1], row, self._now))

    def _add(self, row: Row, erased: set[str]) -> bool:
        if not erased.isdisjoint((row["id"], row.get("url"))):
            self.changes.erased += 1
            return False
        self.changes.added += 1
        self._put(_blank() | row | {"ingested_at": self._now})
        return True

    def _correct(self, old: Row, row: Row) -> bool:
        """Returns whether the article changed."""
        if self._teasers and _retracts_body(old, row):
            row = row | {"body": None}
        if not _changed(old, row):
            self.changes.unchanged += 1
            if row.get("revised_at", 0) > (old["revised_at"] or 0):
                old["revised_at"] = row["revised_at"]
                self._touched.append({"which": old["id"], "revised_at": row["revised_at"]})
        elif self._skips_outdated and (
            _is_older(old, row, self._now) or self._was_replaced(old, row)
        ):
            self.changes.outdated += 1
        else:
            self._replace(old, _corrected(old, row))
            return True
        return False

    def _was_replaced(self, old: Row, row: Row) -> bool:
        """Whether the row would only bring back an earlier version."""
        if not (earlier := self._versions.get(old["id"])):
            return False
        changed = _changed(old, row)
        texts = [name for name in TEXT_FIELDS if name in row]
        # Old text is old whatever other columns its file has gained since.
        names = texts if changed.intersection(texts) else [*texts, *changed]
        same = [v for v in earlier if all(v[name] == row[name] for name in names)]
        if not same:
            return False
        # The source may itself go back on a change that it made, and then dates the row later.
        then, stored, arriving = (each.get("revised_at") or 0 for each in (same[-1], old, row))
        return not then < stored < arriving

    def _replace(self, old: Row, new: Row) -> None:
        self.changes.updated += 1
        # Filling empty fields replaces nothing.
        if any(old[name] is not None for name in _changed(old, new)):
            self._keep_version(old)
        self._put(new)

    def _keep_version(self, old: Row) -> None:
        earlier = self._versions.setdefault(old["id"], [])
        earlier.append(version := as_version(old, len(earlier) + 1, self._now))
        self._replaced.append(version)

    def _refuse(self, old: Row, row: Row) -> None:
        self.changes.refused.append(Refusal(row["id"], row.get("line"), _start(old), _start(row)))

    def _keep_both(self, row: Row) -> None:
        """Store it as ID~2, ID~3 and so on, where it and its corrections find it again."""
        text = "\0".join(row.get(name) or "" for name in TEXT_FIELDS)
        for suffix in [*range(2, NUMBERED_IDS + 1), tombstones.digest(text)[:12]]:
            moved = row | {"id": f"{row['id']}~{suffix}"}
            if (old := self._stored(moved["id"])) is None:
                self.changes.renamed += self._add(moved, self._erased([moved]))
                return
            if self._was_replaced(old, moved) or not self._is_different(compare(old, moved)):
                self._correct(old, moved)
                return
        assert old is not None
        self._refuse(old, moved)

    def _place_of_file(self, row: Row) -> Row | None:
        """Lengthen a text file's id until it is free or its own, and return what is stored there.

        `feb/001.txt` must not overwrite `jan/001.txt`, so it becomes `feb/001`. The same path shows
        a correction, and the same body a file that was moved.
        """
        folders = list(PurePosixPath(row["file"]).parts[1 : -len(PurePosixPath(row["id"]).parts)])
        old = self._stored(row["id"])
        while old and not any(row.get(k) and old[k] == row[k] for k in ("file", "body")):
            row["id"] = f"{folders.pop() if folders else '_'}/{row['id']}"
            old = self._stored(row["id"])
        return old

    def _erased(self, rows: Iterable[Row]) -> set[str]:
        names = (row[name] for row in rows for name in ("id", "url") if row.get(name))
        return tombstones.among(self._connection, "article", names)

    def _stored(self, article_id: str) -> Row | None:
        if article_id not in self._articles:
            self._fetch([article_id])
        return self._articles[article_id]

    def _fetch(self, ids: list[str]) -> None:
        query = schema.articles.select().where(schema.articles.c.id.in_(ids))
        found = {row.id: row._asdict() for row in self._connection.execute(query)}
        self._articles |= dict.fromkeys(ids) | found
        self._versions |= fetch(self._connection, ids)

    def _put(self, article: Row) -> None:
        article.pop("line", None)
        self._articles[article["id"]] = self._written[article["id"]] = article

    def _write(self) -> None:
        connection, articles = self._connection, schema.articles
        if self._touched:
            one = articles.c.id == sa.bindparam("which")
            connection.execute(articles.update().where(one), self._touched)
        if self._replaced:
            connection.execute(schema.versions.insert(), self._replaced)
        if rows := list(self._written.values()):
            connection.execute(articles.delete().where(articles.c.id.in_(list(self._written))))
            connection.execute(articles.insert(), rows)
            listing.enter(connection, rows, new_revision(connection))
            urls.enter(connection, rows)
        for held in (self._articles, self._versions, self._written, self._replaced, self._touched):
            held.clear()


def delete(connection: sa.Connection, ids: list[str]) -> None:
    """Take articles out of their table and its indexes. Their earlier versions stay."""
    connection.execute(schema.articles.delete().where(schema.articles.c.id.in_(ids)))
    listing.strike(connection, ids)
    urls.strike(connection, ids)
    new_revision(connection)


def _blank() -> Row:
    return dict.fromkeys(schema.articles.c.keys())


def _encode(annotations: list[Row] | None) -> str | None:
    return json.dumps(annotations, ensure_ascii=False) if annotations else None


def _changed(old: Row, row: Row) -> set[str]:
    return {name for name, value in row.items() if name not in ABOUT_THE_ROW and old[name] != value}


def _corrected(old: Row, row: Row) -> Row:
    new = old | row
    if "annotations" not in row and old["annotations"]:
        # Offsets mean nothing in a field that was rewritten.
        kept = [a for a in json.loads(old["annotations"]) if old[a["field"]] == new[a["field"]]]
        new["annotations"] = _encode(kept)
    return new


def _in_place_of(old: Row, row: Row, now: int) -> Row:
    """Another story keeps nothing of the stored one, except an embargo that is still running."""
    return _blank() | {"ingested_at": old["ingested_at"], "published_at": _embargo(old, now)} | row


def _embargo(article: Row, now: int) -> int | None:
    return article["published_at"] if (article["published_at"] or 0) > now else None


def _is_older(old: Row, row: Row, now: int) -> bool:
    stored, arriving = old["revised_at"], row.get("revised_at")
    if stored is None or arriving is None:
        return False
    # One mistyped year must not keep out every later correction.
    return arriving < stored and not arriving <= now + DAY < stored


def _retracts_body(old: Row, row: Row) -> bool:
    """Whether a feed has put a short description in the place of one that was the whole text.

    Any other item without a body is a teaser, and leaves the body alone.
    """
    if row.get("body") or not row.get("abstract") or old["abstract"] or not old["body"]:
        return False
    opening = row["abstract"][:COMPARED_OPENING].rstrip(".… ")
    return row.get("source") == old["source"] and opening not in old["body"]


def _start(article: Row) -> str:
    text = " ".join(next((article[n] for n in TEXT_FIELDS if article.get(n)), "")[:200].split())
    return text if len(text) <= COMPARED_OPENING else text[:COMPARED_OPENING] + "…"
