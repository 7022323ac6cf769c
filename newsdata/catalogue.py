"""The catalogue: the user's articles, with live events, entity ids and curation beside them."""

import json
import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.sql import schema, tombstones
from newsdata.sql.database import BATCH, new_revision
from newsdata.sql.events import Events
from newsdata.sql.listing import Listing, enter
from newsdata.sql.moving import open_databases
from newsdata.sql.removals import Removals
from newsdata.tables import ARTICLES, TIME

FILE_NAME = "catalogue.sqlite"
PRESENT = sa.select(schema.articles.c.id).where(schema.articles.c.id.in_(sa.bindparam("ids")))

Row = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass
class Changes:
    """What storing some rows did."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0
    """Removed articles that were kept out."""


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
        return {row[0] for part in parts for row in self.database.rows(PRESENT, ids=part)}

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
        keep_when_empty: bool = False,
        skip_removed: bool = False,
    ) -> Changes:
        """Add and correct articles, of one table or several, all or none. Ids must be distinct.

        A column that the table lacks keeps its stored value; so does an empty cell, with
        `keep_when_empty`. Articles with a `file` get a longer id where theirs is taken. An article
        that was removed comes back, unless `skip_removed`.
        """
        changes, now, restored = Changes(), time.time_ns() // 1000, 0
        tables = [articles] if isinstance(articles, pl.DataFrame) else articles
        tables = (table.with_columns(pl.selectors.datetime().dt.epoch("us")) for table in tables)
        with self.database.writing() as connection:
            for batch in (batch for table in tables for batch in table.iter_slices(BATCH)):
                stored = _fetch(connection, batch["id"].to_list())
                written, added = [], []
                for row in batch.iter_rows(named=True):
                    if "annotations" in row:
                        row["annotations"] = _encode(row["annotations"])
                    if keep_when_empty:
                        row = {name: value for name, value in row.items() if value is not None}
                    old = stored.get(row["id"])
                    if "file" in row:
                        old = _find_place(connection, row, old)
                    if old is None:
                        blank = dict.fromkeys(schema.articles.c.keys())
                        added.append(blank | row | {"ingested_at": now})
                    elif _same(old, row):
                        changes.unchanged += 1
                    else:
                        changes.updated += 1
                        written.append(_corrected(old, row))
                removed = tombstones.buried(connection, added)
                if skip_removed:
                    changes.skipped += len(removed)
                    added = [row for row in added if row["id"] not in removed]
                else:
                    restored += len(removed)
                    tombstones.lift(connection, removed.values())
                changes.added += len(added)
                _replace(connection, written + added)
        if restored:
            log.warning("Articles that had been removed, and are now back: %d.", restored)
        return changes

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


def _fetch(connection: sa.Connection, ids: list[str]) -> dict[str, Row]:
    rows = connection.execute(sa.select(schema.articles).where(schema.articles.c.id.in_(ids)))
    return {row.id: row._asdict() for row in rows}


def _replace(connection: sa.Connection, rows: list[Row]) -> None:
    if not rows:
        return
    ids = [row["id"] for row in rows]
    connection.execute(schema.articles.delete().where(schema.articles.c.id.in_(ids)))
    connection.execute(schema.articles.insert(), rows)
    enter(connection, rows, new_revision(connection))


def _encode(annotations: list[Row] | None) -> str | None:
    return json.dumps(annotations, ensure_ascii=False) if annotations else None


def _same(old: Row, row: Row) -> bool:
    return all(old[name] == value for name, value in row.items() if name != "file")


def _corrected(old: Row, row: Row) -> Row:
    new = old | row
    if "annotations" not in row and old["annotations"]:
        # Offsets mean nothing in a field that was rewritten.
        kept = [a for a in json.loads(old["annotations"]) if old[a["field"]] == new[a["field"]]]
        new["annotations"] = _encode(kept)
    return new


def _find_place(connection: sa.Connection, row: Row, old: Row | None) -> Row | None:
    """Lengthen a text file's id until it is free or its own, and return what is stored there.

    `feb/001.txt` must not overwrite `jan/001.txt`, so it becomes `feb/001`. The same path shows
    a correction, and the same body a file that was moved.
    """
    folders = list(PurePosixPath(row["file"]).parts[1 : -len(PurePosixPath(row["id"]).parts)])
    while old and not any(row.get(k) and old[k] == row[k] for k in ("file", "body")):
        row["id"] = f"{folders.pop() if folders else '_'}/{row['id']}"
        old = _fetch(connection, [row["id"]]).get(row["id"])
    return old
