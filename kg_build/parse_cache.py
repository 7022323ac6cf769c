"""The parse cache: what spaCy found in each text, in Parquet shards with a row for each text.

A shard is immutable. A later step of the build may store *notes* beside it: more columns for its
mentions, under that step's version. The notes are deleted with the shard.
"""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from newsdata.files import replacing

FULL_SHARD = 10_000
MAX_SMALL_SHARDS = 8
# A few texts can be read without the rest of their shard.
TEXTS_IN_A_ROW_GROUP = 100
INDEX = pl.Schema({"key": pl.String(), "foreign": pl.Boolean()})


class Shard(NamedTuple):
    """The results of some texts. In each table, `text_number` is an index into `keys`."""

    keys: pl.Series
    mentions: pl.DataFrame
    facts: pl.DataFrame
    reports: pl.DataFrame
    quotes: pl.DataFrame
    path: Path | None = None
    """None if these are not the results of one whole file."""


class ParseCache:
    """Every write is a whole shard, so a killed build keeps what it had finished.

    One writer at a time: the caller holds the workspace's lock.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._index: dict[Path, pl.DataFrame] = {}
        self._added: dict[Path, pl.Series] = {}
        for shard in sorted(folder.glob("*.parquet")):
            try:
                self._index[shard] = pl.read_parquet(shard, columns=INDEX.names(), glob=False)
            except pl.exceptions.PolarsError:
                _delete(shard)

    def index(self) -> pl.DataFrame:
        """INDEX, with a row for each text."""
        return pl.concat([INDEX.to_frame(), *self._index.values()])

    def add(self, results: pl.DataFrame) -> None:
        """Store results as a new shard. Small shards are merged as soon as they would fill one."""
        shard = self._write(results)
        if len(results) < FULL_SHARD:
            self._added[shard] = pl.repeat(True, len(results), eager=True)
        if sum(map(len, self._added.values())) >= FULL_SHARD:
            self._merge(self._added)

    def sizes(self) -> dict[Path, int]:
        """The number of texts in each shard."""
        return {path: len(rows) for path, rows in self._index.items()}

    def shards(self) -> Iterator[Shard]:
        """At least one shard. Call `keep_only` first: older results may have other columns."""
        if not self._index:
            from kg_build.parsing import RESULTS

            yield _flat(RESULTS.to_frame())
        yield from map(read_shard, self._index)

    def only(self, keys: pl.Series) -> Shard:
        """The results of a few texts."""
        if not self._index:
            return next(self.shards())
        wanted = pl.col("key").is_in(keys.implode())
        paths = [path for path, rows in self._index.items() if rows.select(wanted.any()).item()]
        results = pl.scan_parquet(paths or next(iter(self._index)), glob=False)
        return _flat((results.filter(wanted) if paths else results.clear()).collect())

    def keep_only(self, keys: pl.Series) -> None:
        """Delete every other text's results, and merge small shards once there are many."""
        # A build killed while it merged shards leaves some rows twice.
        key = pl.col("key")
        wanted = self.index().select(key.is_in(keys.implode()) & key.is_first_distinct())["key"]
        live, start = {}, 0
        for shard, rows in self._index.items():
            live[shard] = wanted.slice(start, rows.height)
            start += rows.height

        group: dict[Path, pl.Series] = {}
        stale = {shard for shard, kept in live.items() if not kept.all()}
        for shard in sorted(stale | self._small_shards()):
            group[shard] = live[shard]
            if sum(kept.sum() for kept in group.values()) >= FULL_SHARD:
                self._merge(group)
                group = {}
        self._merge(group)

    def _small_shards(self) -> set[Path]:
        """The small shards to merge, if there are too many.

        One that is larger than all the others together is left alone, so that it keeps its notes.
        """
        sizes = {shard: size for shard, size in self.sizes().items() if size < FULL_SHARD}
        if len(sizes) <= MAX_SMALL_SHARDS:
            return set()
        half = sum(sizes.values()) / 2
        return {shard for shard, size in sizes.items() if size <= half}

    def _write(self, results: pl.DataFrame) -> Path:
        shard = self._folder / f"{uuid.uuid4().hex}.parquet"
        with replacing(shard) as draft:
            results.write_parquet(draft, row_group_size=TEXTS_IN_A_ROW_GROUP)
        self._index[shard] = results.select(INDEX.names())
        return shard

    def _merge(self, live: dict[Path, pl.Series]) -> None:
        """Replace these shards with one shard of the rows that their masks keep."""
        parts = [
            pl.read_parquet(s, glob=False).filter(kept) for s, kept in live.items() if kept.any()
        ]
        if parts:
            self._write(pl.concat(parts))
        for shard in live:
            _delete(shard)
            del self._index[shard]
        self._added = {}


def read_shard(path: Path) -> Shard:
    return _flat(pl.read_parquet(path, glob=False))._replace(path=path)


def notes_path(shard: Path, version: str) -> Path:
    return shard.with_suffix(f".{version}.notes")


def read_notes(shard: Path, version: str) -> pl.DataFrame | None:
    """None if the shard has no notes of this version, or if their file is damaged."""
    try:
        return pl.read_parquet(notes_path(shard, version), glob=False)
    except (FileNotFoundError, pl.exceptions.PolarsError):
        return None


def write_notes(shard: Path, version: str, notes: pl.DataFrame) -> None:
    """Replace the shard's notes of any version."""
    _delete_notes(shard)
    with replacing(notes_path(shard, version)) as draft:
        notes.write_parquet(draft)


def _flat(results: pl.DataFrame) -> Shard:
    numbered = results.with_row_index("text_number")
    mentions, facts, reports, quotes = (
        numbered.select("text_number", name).explode(name, keep_nulls=False).unnest(name)
        for name in ("mentions", "facts", "reports", "quotes")
    )
    return Shard(results["key"], mentions, facts, reports, quotes)


def _delete_notes(shard: Path) -> None:
    for notes in shard.parent.glob(f"{shard.stem}.*.notes"):
        notes.unlink()


def _delete(shard: Path) -> None:
    _delete_notes(shard)
    shard.unlink()
