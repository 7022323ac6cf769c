"""The catalogue: the user's articles, with entity ids and curation beside them, in SQLite."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata import schema
from newsdata.errors import NewskgError
from newsdata.tables import ARTICLES, TIME

FILE_NAME = "catalogue.sqlite"
BATCH = 2_000
SECONDS_WAITED_FOR_A_WRITER = 600

Row = dict[str, Any]


@dataclass
class Changes:
    """What storing some rows did."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0


class Catalogue:
    def __init__(self, workspace: Path, language: str = "en") -> None:
        """`language` is that of the articles that state none."""
        workspace.mkdir(parents=True, exist_ok=True)
        self.language = language
        self.path = workspace / FILE_NAME
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": SECONDS_WAITED_FOR_A_WRITER},
            poolclass=sa.NullPool,
        )
        try:
            self._migrate()
        except sa.exc.DatabaseError as error:
            raise NewskgError(f"Cannot open the catalogue {self.path}: {error.orig}.") from None

    @property
    def workspace_id(self) -> str:
        return self._property("workspace_id")

    @property
    def articles_version(self) -> str:
        """A token that changes whenever an article does."""
        return self._property("articles_version")

    def count(self) -> int:
        with self.engine.connect() as connection:
            query = sa.select(sa.func.count()).select_from(schema.articles)
            return connection.execute(query).scalar_one()

    def languages(self) -> list[str]:
        """The articles' languages, the commonest first."""
        language = sa.func.coalesce(schema.articles.c.language, self.language)
        query = sa.select(language).group_by(language).order_by(sa.func.count().desc(), language)
        with self.engine.connect() as connection:
            return list(connection.scalars(query))

    def articles(self) -> pl.DataFrame:
        """Every article, in the order of their ids."""
        times = ("published_at", "ingested_at")
        stored = {name: pl.Int64 if name in times else pl.String for name in ARTICLES}
        query = sa.select(*schema.articles.c[*ARTICLES]).order_by(schema.articles.c.id)
        with self.engine.connect() as connection:
            batches = [
                pl.DataFrame(list(map(tuple, rows)), schema=stored, orient="row")
                for rows in connection.execute(query).partitions(BATCH)
            ]
        return pl.concat([pl.DataFrame(schema=stored), *batches], rechunk=True).with_columns(
            pl.col(times).cast(TIME),
            pl.col("annotations").str.json_decode(ARTICLES["annotations"]),
            pl.col("language").fill_null(self.language),
        )

    def store(self, articles: pl.DataFrame, *, keep_when_empty: bool = False) -> Changes:
        """Add and correct articles, all or none. Ids must be distinct.

        A column that the table lacks keeps its stored value; so does an empty cell, with
        `keep_when_empty`. Articles with a `file` get a longer id where theirs is taken.
        """
        changes, now = Changes(), time.time_ns() // 1000
        articles = articles.with_columns(pl.selectors.datetime().dt.epoch("us"))
        with self._writing() as connection:
            for batch in articles.iter_slices(BATCH):
                stored = _fetch(connection, batch["id"].to_list())
                written = []
                for row in batch.iter_rows(named=True):
                    if "annotations" in row:
                        row["annotations"] = _encode(row["annotations"])
                    if keep_when_empty:
                        row = {name: value for name, value in row.items() if value is not None}
                    old = stored.get(row["id"])
                    if "file" in row:
                        old = _find_place(connection, row, old)
                    if old is None:
                        changes.added += 1
                        blank = dict.fromkeys(schema.articles.c.keys())
                        written.append(blank | row | {"ingested_at": now})
                    elif _same(old, row):
                        changes.unchanged += 1
                    else:
                        changes.updated += 1
                        written.append(_corrected(old, row))
                _replace(connection, written)
        return changes

    @contextmanager
    def _writing(self) -> Iterator[sa.Connection]:
        # Python's sqlite3 begins a transaction only at the first write, and never for DDL.
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def _property(self, name: str) -> str:
        query = sa.select(schema.properties.c.value).where(schema.properties.c.name == name)
        with self.engine.connect() as connection:
            return str(connection.execute(query).scalar_one())

    def _migrate(self) -> None:
        with self.engine.connect() as connection:
            if sa.inspect(connection).has_table("alembic_version"):
                found = connection.exec_driver_sql("SELECT version_num FROM alembic_version")
                if (revision := found.scalar_one()) == schema.REVISION:
                    return
                if revision > schema.REVISION:
                    raise NewskgError(f"A newer newskg wrote {self.path}. Upgrade newskg.")
            # With a write-ahead log, readers go on while a long ingest writes.
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", "newsdata:migrations")
        with self._writing() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")


def _fetch(connection: sa.Connection, ids: list[str]) -> dict[str, Row]:
    rows = connection.execute(sa.select(schema.articles).where(schema.articles.c.id.in_(ids)))
    return {row.id: row._asdict() for row in rows}


def _replace(connection: sa.Connection, rows: list[Row]) -> None:
    if not rows:
        return
    ids = [row["id"] for row in rows]
    connection.execute(schema.articles.delete().where(schema.articles.c.id.in_(ids)))
    connection.execute(schema.articles.insert(), rows)
    version = schema.properties.update().where(schema.properties.c.name == "articles_version")
    connection.execute(version.values(value=uuid.uuid4().hex))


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
