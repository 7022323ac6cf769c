"""Writing articles to the catalogue, and keeping their earlier versions.

Each row is compared with the article that is stored under its id, so that no article is lost. A row
is new, unchanged, a correction, an outdated version, a different story, or an erased article. By
default only new rows and corrections are written.

An article's earlier versions are kept until the article is erased.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import Enum, auto
from pathlib import PurePosixPath

import polars as pl
import sqlalchemy as sa

from newsdata.errors import NotFound
from newsdata.same_story import Verdict, compare, has_same_page
from newsdata.sql import listing, schema, tombstones, urls
from newsdata.sql.database import BATCH, Database, Row, increment, new_revision
from newsdata.tables import CARD_FIELDS, TEXT_FIELDS
from newsdata.times import microseconds

# These columns say where a row came from. They are not fields of the article.
SOURCE_COLUMNS = ("file", "line", "revised_at")
DAY = 86_400_000_000
# After this many stories under one id, the suffix is a digest. That is faster than more look-ups.
NUMBERED_IDS = 9
COMPARED_OPENING = 60


class OnConflict(Enum):
    """What to do with a row whose id is already stored."""

    REFUSE = auto()
    """Store a correction, skip an outdated version, and refuse a different story."""
    KEEP_BOTH = auto()
    """Like REFUSE, but store a different story under a new id."""
    REPLACE = auto()
    """Store any row. A different story replaces the stored story completely."""
    EDIT = auto()
    """Treat any row as a deliberate edit of the stored article."""
    EDIT_SAME_STORY = auto()
    """Like EDIT, but refuse a different story."""
    NEVER = auto()
    """Refuse every such row."""


@dataclass(frozen=True)
class Refusal:
    """A row that was refused because its id belongs to a stored article."""

    id: str
    line: int | None
    stored: str
    """The opening words of the stored story. `arriving` has the opening words of the row."""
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
    """How many of the added articles got a new id."""
    rewritten: list[str] = field(default_factory=list)
    """The ids of the updated articles that kept little of their text."""
    refused: list[Refusal] = field(default_factory=list)

    @property
    def skipped(self) -> int:
        return self.outdated + self.erased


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
    image_url: str | None
    authors: list[str] | None
    tags: list[str] | None
    paywalled: bool | None
    sensitive: bool | None
    expires_at: datetime | None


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
        self._verdicts = Counter[Verdict]()
        self._start_batch()

    def _start_batch(self) -> None:
        # In `_articles`, None means that the id is not stored.
        self._articles: dict[str, Row | None] = {}
        self._versions: dict[str, list[Row]] = {}
        self._written: dict[str, Row] = {}
        self._new_versions: list[Row] = []
        self._new_revised_at: list[Row] = []

    def store(self, table: pl.DataFrame) -> None:
        for rows in self._batches(table):
            erased = self._erased(row for row in rows if self._articles[row["id"]] is None)
            # A doubtful row is judged by the verdicts on the other rows, so compare them all first.
            olds = [self._articles[row["id"]] for row in rows]
            verdicts = [self._compare(old, row) for old, row in zip(olds, rows, strict=True)]
            for row, old, verdict in zip(rows, olds, verdicts, strict=True):
                self._store_row(row, erased, (old, verdict))
            self._write()

    def withdraw(self, table: pl.DataFrame) -> int:
        count = 0
        for rows in self._batches(table):
            ids = []
            for row in rows:
                old = self._articles[row["id"]]
                if old is None or _is_older(old, row, self._now):
                    continue
                if compare(old, row) is Verdict.SAME or has_same_page(old, row):
                    self._keep_version(old | {"revised_at": row.get("revised_at")})
                    self._articles[row["id"]] = None
                    ids.append(row["id"])
            self._write()
            if ids:
                delete(self._connection, ids)
                # A running feed looks for missing articles when this number grows.
                increment(self._connection, "removals")
            count += len(ids)
        return count

    def restore(self, article_id: str, number: int | None) -> None:
        old = self._stored(article_id)
        earlier = self._versions.get(article_id, [])
        if not (chosen := [row for row in earlier if number in (None, row["number"])]):
            which = "earlier version" if number is None else f"version {number}"
            valid = f" Its versions go from 1 to {len(earlier)}." if earlier else ""
            raise NotFound(f"The article '{article_id}' has no {which}.{valid}")
        row = {name: value for name, value in chosen[-1].items() if name in schema.articles.c}
        if old is None:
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
            yield [self._given_cells(row) for row in batch.iter_rows(named=True)]

    def _given_cells(self, row: Row) -> Row:
        """The cells that have a value, and the empty cells that should clear a stored value."""
        row |= {name: _encode_list(row[name]) for name in schema.JSON_COLUMNS if name in row}
        for name in row.pop("unread", None) or ():
            del row[name]
        # A text file holds the whole article, so a missing title clears the stored title.
        cleared = ("title",) if "file" in row else row if self._clear_empty else ()
        return {
            name: value
            for name, value in row.items()
            if value is not None or (name in cleared and name not in SOURCE_COLUMNS)
        }

    def _store_row(self, row: Row, erased: set[str], compared: tuple[Row | None, Verdict]) -> None:
        old = self._assign_file_id(row) if "file" in row else self._stored(row["id"])
        if old is None:
            if self._is_withdrawn(row):
                self.changes.outdated += 1
            else:
                self._add(row, erased)
            return
        verdict = compared[1] if old is compared[0] else self._compare(old, row)
        if self._on_conflict is OnConflict.NEVER:
            self._refuse(old, row)
        elif not self._is_different(verdict):
            if self._correct(old, row) and verdict is Verdict.DOUBTFUL:
                self.changes.rewritten.append(row["id"])
        elif self._on_conflict is OnConflict.REPLACE:
            self._replace(old, _in_place_of(old, row, self._now))
        elif self._on_conflict is OnConflict.KEEP_BOTH:
            self._keep_both(row)
        else:
            self._refuse(old, row)

    def _compare(self, old: Row | None, row: Row) -> Verdict:
        if old is None or self._on_conflict is OnConflict.EDIT or not _changed(old, row):
            return Verdict.SAME
        if self._skips_outdated and self._was_replaced(old, row):
            return Verdict.SAME
        self._verdicts[verdict := compare(old, row)] += 1
        return verdict

    def _is_different(self, verdict: Verdict) -> bool:
        """If most of a file's rows are different stories, a doubtful row counts as one too."""
        mostly_others = 2 * self._verdicts[Verdict.DIFFERENT] > self._verdicts.total()
        return verdict is Verdict.DIFFERENT or (verdict is Verdict.DOUBTFUL and mostly_others)

    def _is_withdrawn(self, row: Row) -> bool:
        """Whether the source unpublished the article after it wrote this row."""
        earlier = self._versions.get(row["id"])
        return bool(self._skips_outdated and earlier and _is_older(earlier[-1], row, self._now))

    def _add(self, row: Row, erased: set[str]) -> bool:
        if not erased.isdisjoint((row["id"], row.get("url"))):
            self.changes.erased += 1
            return False
        self.changes.added += 1
        self._put(_empty_row() | row | {"ingested_at": self._now})
        return True

    def _correct(self, old: Row, row: Row) -> bool:
        """Apply a row as a correction, unless it is outdated. Returns whether it was applied."""
        if self._teasers and _retracts_body(old, row):
            row = row | {"body": None}
        if not _changed(old, row):
            self.changes.unchanged += 1
            if row.get("revised_at", 0) > (old["revised_at"] or 0):
                old["revised_at"] = row["revised_at"]
                self._new_revised_at.append({"which": old["id"], "revised_at": row["revised_at"]})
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
        # A card field that the article never had does not show that the rest of the row is new.
        unset = {n for n in CARD_FIELDS if all(each[n] is None for each in (old, *earlier))}
        if not (changed := _changed(old, row) - unset):
            return False
        texts = [name for name in TEXT_FIELDS if name in row]
        # An old text is outdated even if other columns of the row have changed.
        names = texts if changed.intersection(texts) else [*texts, *changed]
        same = [v for v in earlier if all(v[name] == row[name] for name in names)]
        if not same:
            return False
        # The source may undo its own change. Such a row has a later date, and is not outdated.
        then, stored, arriving = (each.get("revised_at") or 0 for each in (same[-1], old, row))
        return not then < stored < arriving

    def _replace(self, old: Row, new: Row) -> None:
        self.changes.updated += 1
        # No version is kept if the row only fills empty fields.
        if any(old[name] is not None for name in _changed(old, new)):
            self._keep_version(old)
        self._put(new)

    def _keep_version(self, old: Row) -> None:
        earlier = self._versions.setdefault(old["id"], [])
        row = old | {"number": len(earlier) + 1, "replaced_at": self._now}
        earlier.append(version := {column.name: row[column.name] for column in schema.versions.c})
        self._new_versions.append(version)

    def _refuse(self, old: Row, row: Row) -> None:
        refusal = Refusal(row["id"], row.get("line"), _opening(old), _opening(row))
        self.changes.refused.append(refusal)

    def _keep_both(self, row: Row) -> None:
        """Store a different story as ID~2, ID~3 and so on. Its corrections find the same id."""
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

    def _assign_file_id(self, row: Row) -> Row | None:
        """Give a text file an id that is free or is its own, and return the article stored there.

        `feb/001.txt` must not overwrite `jan/001.txt`, so its id becomes `feb/001`. A stored
        article is the file's own if it has the same path (a correction) or the same body (a moved
        file).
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
        query = schema.versions.select().where(schema.versions.c.id.in_(ids)).order_by("number")
        earlier = defaultdict(list)
        for row in self._connection.execute(query):
            earlier[row.id].append(row._asdict())
        self._versions |= earlier

    def _put(self, article: Row) -> None:
        article.pop("line", None)
        self._articles[article["id"]] = self._written[article["id"]] = article

    def _write(self) -> None:
        connection, articles = self._connection, schema.articles
        if self._new_revised_at:
            one = articles.c.id == sa.bindparam("which")
            connection.execute(articles.update().where(one), self._new_revised_at)
        if self._new_versions:
            connection.execute(schema.versions.insert(), self._new_versions)
        if rows := list(self._written.values()):
            connection.execute(articles.delete().where(articles.c.id.in_(list(self._written))))
            connection.execute(articles.insert(), rows)
            listing.enter(connection, rows, new_revision(connection))
            urls.enter(connection, rows)
        self._start_batch()


def delete(connection: sa.Connection, ids: list[str]) -> None:
    """Delete articles from their table and its indexes. Their earlier versions stay."""
    connection.execute(schema.articles.delete().where(schema.articles.c.id.in_(ids)))
    listing.delete_entries(connection, ids)
    urls.delete_entries(connection, ids)
    new_revision(connection)


def read_versions(database: Database, article_id: str) -> list[Version]:
    query = sa.select(*schema.versions.c[*(field.name for field in fields(Version))])
    query = query.filter_by(id=article_id).order_by(schema.versions.c.number.desc())
    return [Version(**listing.decoded(row._asdict())) for row in database.rows(query)]


def _empty_row() -> Row:
    return dict.fromkeys(schema.articles.c.keys())


def _encode_list(items: list[Row] | list[str] | None) -> str | None:
    return json.dumps(items, ensure_ascii=False) if items else None


def _changed(old: Row, row: Row) -> set[str]:
    return {
        name for name, value in row.items() if name not in SOURCE_COLUMNS and old[name] != value
    }


def _corrected(old: Row, row: Row) -> Row:
    new = old | row
    if "annotations" not in row and old["annotations"]:
        # An annotation's offsets are wrong once its field has changed.
        kept = [a for a in json.loads(old["annotations"]) if old[a["field"]] == new[a["field"]]]
        new["annotations"] = _encode_list(kept)
    return new


def _in_place_of(old: Row, row: Row, now: int) -> Row:
    """The row of a story that replaces `old`. It inherits only an embargo that has not ended."""
    inherited = {"ingested_at": old["ingested_at"], "published_at": _embargo(old, now)}
    return _empty_row() | inherited | row


def _embargo(article: Row, now: int) -> int | None:
    return article["published_at"] if (article["published_at"] or 0) > now else None


def _is_older(old: Row, row: Row, now: int) -> bool:
    stored, arriving = old["revised_at"], row.get("revised_at")
    if stored is None or arriving is None:
        return False
    # A stored date far in the future is probably mistyped, and must not block every correction.
    return arriving < stored and not arriving <= now + DAY < stored


def _retracts_body(old: Row, row: Row) -> bool:
    """Whether a feed's item had its whole text as its description, and now has a short new one.

    Any other item without a body is a teaser, and does not change the stored body.
    """
    if row.get("body") or not row.get("abstract") or old["abstract"] or not old["body"]:
        return False
    opening = row["abstract"][:COMPARED_OPENING].rstrip(".… ")
    return row.get("source") == old["source"] and opening not in old["body"]


def _opening(article: Row) -> str:
    text = " ".join(next((article[n] for n in TEXT_FIELDS if article.get(n)), "")[:200].split())
    return text if len(text) <= COMPARED_OPENING else text[:COMPARED_OPENING] + "…"
