"""What spaCy found in each text, as Parquet shards with one row for each text's key."""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kg_build.workers.processes import ONE_THREAD, processes
from newsdata.files import replacing

FULL_SHARD = 10_000
MOST_SMALL_SHARDS = 8
INDEX = pl.Schema({"key": pl.String(), "foreign": pl.Boolean()})


class Notes(NamedTuple):
    """Further work on each text's mentions, which is kept beside its shard."""

    version: str
    take: Callable[[pl.DataFrame], pl.DataFrame]
    """From mentions, with a number for `article_id`, to new columns for them."""
    workers: int = 1


class Shard(NamedTuple):
    """Its tables have the column `text_number`, which counts the rows of `keys`."""

    keys: pl.Series
    mentions: pl.DataFrame
    facts: pl.DataFrame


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
        """Results come a few at a time, and are merged as soon as they fill a shard."""
        shard = self._write(results)
        if len(results) < FULL_SHARD:
            self._added[shard] = pl.repeat(True, len(results), eager=True)
        if sum(map(len, self._added.values())) >= FULL_SHARD:
            self._merge(self._added)

    def shards(self, notes: Notes | None = None) -> Iterator[Shard]:
        """At least one. Call `keep_only` first: other versions' results may have other columns."""
        if not self._index:
            from kg_build.parsing import RESULTS

            empty = _flat(RESULTS.to_frame())
            yield _with(empty, _taken(empty, notes)) if notes else empty
        with self._noting(notes) as begun:
            for path in self._index:
                shard = _read(path)
                # If a worker failed or was killed, this process does its work.
                wait(begun.get(path, ()))
                yield _with(shard, _kept(path, shard, notes)) if notes else shard

    @contextmanager
    def _noting(self, notes: Notes | None) -> Iterator[dict[Path, list[Future[None]]]]:
        """Have workers take the notes that are missing, if they are worth starting."""
        missing = [path for path in self._index if notes and not _notes_of(path, notes).exists()]
        worth = sum(len(self._index[path]) for path in missing) // FULL_SHARD
        if not notes or (workers := min(worth, notes.workers)) < 2:
            yield {}
            return
        with processes(workers, ONE_THREAD) as pool:
            yield {path: [pool.submit(_take_notes, path, notes)] for path in missing}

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
        for shard in sorted({s for s, kept in live.items() if not kept.all()} | self._crowd()):
            group[shard] = live[shard]
            if sum(kept.sum() for kept in group.values()) >= FULL_SHARD:
                self._merge(group)
                group = {}
        self._merge(group)

    def _crowd(self) -> set[Path]:
        """The small shards, if they are many. One that outweighs the rest keeps its notes."""
        sizes = {shard: len(rows) for shard, rows in self._index.items() if len(rows) < FULL_SHARD}
        if len(sizes) <= MOST_SMALL_SHARDS:
            return set()
        half = sum(sizes.values()) / 2
        return {shard for shard, size in sizes.items() if size <= half}

    def _write(self, results: pl.DataFrame) -> Path:
        shard = self._folder / f"{uuid.uuid4().hex}.parquet"
        with replacing(shard) as draft:
            results.write_parquet(draft)
        self._index[shard] = results.select(INDEX.names())
        return shard

    def _merge(self, live: dict[Path, pl.Series]) -> None:
        parts = [
            pl.read_parquet(s, glob=False).filter(kept) for s, kept in live.items() if kept.any()
        ]
        if parts:
            self._write(pl.concat(parts))
        for shard in live:
            _delete(shard)
            del self._index[shard]
        self._added = {}


def _read(path: Path) -> Shard:
    return _flat(pl.read_parquet(path, glob=False))


def _flat(results: pl.DataFrame) -> Shard:
    numbered = results.with_row_index("text_number")
    mentions, facts = (
        numbered.select("text_number", name).explode(name, keep_nulls=False).unnest(name)
        for name in ("mentions", "facts")
    )
    return Shard(results["key"], mentions, facts)


def _with(shard: Shard, columns: pl.DataFrame) -> Shard:
    return shard._replace(mentions=shard.mentions.hstack(columns))


def _taken(shard: Shard, notes: Notes) -> pl.DataFrame:
    return notes.take(shard.mentions.rename({"text_number": "article_id"}))


def _notes_of(path: Path, notes: Notes) -> Path:
    return path.with_suffix(f".{notes.version}.notes")


def _take_notes(path: Path, notes: Notes) -> None:
    _kept(path, _read(path), notes)


def _kept(path: Path, shard: Shard, notes: Notes) -> pl.DataFrame:
    """A shard never changes, so its notes hold until the code that takes them does."""
    kept = _notes_of(path, notes)
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):
        return pl.read_parquet(kept, glob=False)
    _delete_notes(path)
    columns = _taken(shard, notes)
    with replacing(kept) as draft:
        columns.write_parquet(draft)
    return columns


def _delete_notes(shard: Path) -> None:
    for notes in shard.parent.glob(f"{shard.stem}.*.notes"):
        notes.unlink()


def _delete(shard: Path) -> None:
    _delete_notes(shard)
    shard.unlink()
