"""MERGED: write one docstring.

The keys and digests that a load left in a store, kept on disk so that the next need not ask.

The ledger is a cache. It names the load that it describes, and is ignored once another has written.

Making a store hold given nodes and edges, by writing only what differs.

Every node and edge carries `_digest`, a hash of its content. A load compares digests with the
ledger of the last one. Where that is missing or the store's counts belie it, it reads them from the
store, so it is right whatever an interrupted load left behind.
"""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cypher.statements import statement
from cypher.values import OUR_LABEL, GraphState
from newsdata.files import current_version, new_version
from newsdata.progress import Advance

HELD_NODES = pl.Schema({"_key": pl.String(), "_digest": pl.Int64()})
EDGE_DIGESTS = pl.Schema(
    {"source": pl.String(), "target": pl.String(), "predicate": pl.String(), "_digest": pl.Int64()}
)
WRITER = "writer"


def held_columns(kind: str | None) -> pl.Schema:
    """Here and below, `kind` is a type of edge, or None for the nodes."""
    return EDGE_DIGESTS if kind else HELD_NODES


class DigestFiles:
    """A folder of Parquet files with keys and digests, each file of one kind."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, kind: str | None, rows: pl.DataFrame) -> None:
        if len(rows):
            self.folder.mkdir(exist_ok=True)
            name = f"{kind or 'nodes'}.{len(self.files(kind)):05}.parquet"
            rows.select(*held_columns(kind)).write_parquet(self.folder / name, compression="lz4")

    def files(self, kind: str | None) -> list[Path]:
        return sorted(self.folder.glob(f"{kind or 'nodes'}.*.parquet"))


class StoredDigests:
    """What a store holds of one kind. It takes 30 bytes a row, since the keys stay on disk."""

    def __init__(self, kind: str | None, files: list[Path]) -> None:
        self._files, self._columns = files, held_columns(kind)
        pages = (page.select(self._identity(), "_digest") for page in self._pages())
        none = self._columns.to_frame().select(self._identity(), "_digest")
        self._rows = pl.concat([none, *pages]).with_row_index("place").sort("identity").rechunk()
        self._asked_for = np.zeros(len(self._rows), dtype=bool)
        # A user's copy of our edge has its digest, so deleting the copy would delete both.
        copies = self._rows.filter(pl.col("identity") == pl.col("identity").shift())
        self._asked_for[copies["place"].to_numpy()] = True

    def __len__(self) -> int:
        return len(self._rows)

    def digests_of(self, rows: pl.DataFrame) -> pl.Series:
        """For each row, the digest that the store has under its key, or null."""
        if not len(self):
            return pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
        identities = rows.select(self._identity()).to_series()
        places = self._rows["identity"].search_sorted(identities, "left")
        nearest = self._rows[places.clip(upper_bound=len(self) - 1)]
        found = nearest["identity"] == identities
        self._asked_for[nearest["place"].filter(found).to_numpy()] = True
        return nearest["_digest"].set(~found, None)

    def others(self) -> Iterator[pl.DataFrame]:
        """The rows that `digests_of` was never asked for."""
        if self._asked_for.all():
            return
        start = 0
        for page in self._pages():
            yield page.filter(~self._asked_for[start : start + len(page)])
            start += len(page)

    def _pages(self) -> Iterable[pl.DataFrame]:
        return (pl.read_parquet(file, glob=False) for file in self._files)

    def _identity(self) -> pl.Expr:
        # Two of a million articles' edges would share a 64-bit hash in one archive of 100,000.
        key = pl.struct(self._columns.names()[:-1])
        high, low = (key.hash(seed).cast(pl.UInt128) for seed in (1, 2))
        return (high * 2**64 + low).alias("identity")


class LoadManifest:
    """The pages of the last load, if they can be trusted, and those of this one."""

    def __init__(self, last: DigestFiles | None, draft: Path) -> None:
        self.last = last
        self.next = DigestFiles(draft)
        self.read_back = DigestFiles(draft / "read back")

    def close(self, writer: str | None) -> None:
        shutil.rmtree(self.read_back.folder, ignore_errors=True)
        (self.next.folder / WRITER).write_text(str(writer), encoding="utf-8")


@contextmanager
def open_ledger(folder: Path, writer: str | None) -> Iterator[LoadManifest]:
    """The ledger of a store that `writer` changed last. The caller holds the store's lock."""
    last = current_version(folder)
    if last and not ((last / WRITER).is_file() and (last / WRITER).read_text("utf-8") == writer):
        last = None
    with new_version(folder) as draft:
        yield LoadManifest(DigestFiles(last) if last else None, draft)


Labels = tuple[str, ...]
Nodes = Mapping[Labels, pl.DataFrame]

REMOVED_LABEL = "NewskgRemoved"
ENDS = ("source", "target")


@dataclass
class LoadChanges:
    """How many nodes and edges a load created, changed or deleted."""

    nodes_written: int = 0
    nodes_deleted: int = 0
    edges_written: int = 0
    edges_deleted: int = 0

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True)
class Load:
    """What a writer starts from."""

    state: GraphState
    target: GraphState
    ledger: LoadManifest
    cleanup: ExitStack
    """It unwinds when the load ends, well or badly, before the new ledger counts."""


class GraphWriter(ABC):
    """One load. A subclass says what its store holds, and writes a batch."""

    batch_rows = 10_000

    def __init__(self, load: Load) -> None:
        self.changes = LoadChanges()
        self._state, self._target, self._ledger = load.state, load.target, load.ledger
        self._held_types = load.state.edge_types
        self._labels: set[str] = set()
        self._properties: set[str] = set()

    def synchronise(
        self, nodes: Iterable[Nodes], edges: Mapping[str, Iterable[pl.DataFrame]], advance: Advance
    ) -> LoadChanges:
        """Make the store hold exactly these. They come in slices, and only one is in memory.

        Nodes have `_key`, and edges the keys `source` and `target`; other columns are properties.
        No two nodes have one key, and no two edges of a type the same ends and `predicate`.
        """
        self._advance = advance
        held = self._held(None)
        keys = [key for groups in nodes for key in self._put_nodes(groups, held)]
        self._key_hashes = pl.concat([pl.Series(dtype=pl.UInt64), *keys]).sort().rechunk()
        for kind in sorted({*edges, *self._held_types}):
            self._put_edges(kind, edges.get(kind, ()))
        self._remove_nodes(held.others())
        return self.changes

    @abstractmethod
    def finish(self) -> GraphState:
        """Give the store its new state, and return that."""

    def rewrite_files(self) -> None:  # noqa: B027
        """Where the files are ours, write new ones: old ones keep the bytes of deleted nodes."""

    @abstractmethod
    def _count(self, kind: str | None) -> int | None:
        """How many edges of one type, or else nodes, the store has, if that is known at once."""

    @abstractmethod
    def _read(self, text: str, columns: pl.Schema) -> Iterator[pl.DataFrame]: ...

    @abstractmethod
    def _write(self, text: str, rows: pl.DataFrame, **parameters: Any) -> None:
        """Run a statement on `$rows`, atomically."""

    @abstractmethod
    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None: ...

    @abstractmethod
    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None: ...

    def _held(self, kind: str | None) -> StoredDigests:
        if kind not in (None, *self._held_types) or (count := self._count(kind)) == 0:
            return StoredDigests(kind, [])
        if self._ledger.last:
            held = StoredDigests(kind, self._ledger.last.files(kind))
            if count in (None, len(held)):
                return held
        text = statement("held_edges", type=(kind,)) if kind else statement("held_nodes")
        for page in self._read(text, held_columns(kind)):
            self._ledger.read_back.add(kind, page)
        return StoredDigests(kind, self._ledger.read_back.files(kind))

    def _put_nodes(self, groups: Nodes, held: StoredDigests) -> Iterator[pl.Series]:
        """Yields the hashes of their keys."""
        for labels, rows in groups.items():
            self._labels.update(labels)
            self._properties.update(rows.columns, ["_digest"])
            # An entity that changed its type loses the old label.
            siblings = {label for other in groups if other[0] == labels[0] for label in other}
            others = (REMOVED_LABEL, *sorted(siblings - set(labels)))
            changed, new = self._compared(None, rows, held)
            self.changes.nodes_written += len(changed) + len(new)
            for batch in self._batches(changed.drop("held")):
                self._write(statement("put_nodes", labels=labels, others=others), batch)
            for batch in self._batches(new):
                self._create_nodes(labels, others, batch)
            yield rows["_key"].hash()

    def _put_edges(self, kind: str, slices: Iterable[pl.DataFrame]) -> None:
        held = self._held(kind)
        for rows in slices:
            self._check_ends(kind, rows)
            unused = {"predicate": pl.lit(None, pl.String)} if "predicate" not in rows else {}
            changed, new = self._compared(kind, rows.with_columns(**unused), held)
            self.changes.edges_written += len(changed) + len(new)
            properties = pl.struct(pl.exclude(*ENDS, "held", *unused))
            for batch in self._batches(changed.select(*ENDS, "held", properties=properties)):
                self._write(statement("update_edges", type=(kind,)), batch)
            for batch in self._batches(new.drop(*unused)):
                self._create_edges(kind, batch)
        for gone in held.others():
            self.changes.edges_deleted += len(gone)
            for batch in gone.select(*ENDS, held="_digest").iter_slices(self.batch_rows):
                self._write(statement("delete_edges", type=(kind,)), batch)

    def _compared(
        self, kind: str | None, rows: pl.DataFrame, held: StoredDigests
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """With their digests: the rows that changed, with the old one as `held`, and the new."""
        rows = with_digest(rows)
        self._ledger.next.add(kind, rows)
        old = held.digests_of(rows)
        changed = rows.with_columns(held=old).filter(old != rows["_digest"])
        new = rows.filter(old.is_null())
        self._advance(len(rows) - len(changed) - len(new))
        return changed, new

    def _check_ends(self, kind: str, rows: pl.DataFrame) -> None:
        for end in ENDS:
            hashes, known = rows[end].hash(), self._key_hashes
            loose = known.search_sorted(hashes, "left") == known.search_sorted(hashes, "right")
            if loose.any():
                raise ValueError(f"A {kind} edge ends at no node: {rows[end].filter(loose)[0]}")

    def _remove_nodes(self, slices: Iterable[pl.DataFrame]) -> None:
        labels, properties = tuple(sorted(self._labels)), sorted(self._properties)
        blank = {name: None for name in properties if name not in ("_key", "id", "name")}
        for gone in slices:
            self.changes.nodes_deleted += len(gone)
            for batch in gone.select("_key").iter_slices(self.batch_rows):
                ours = [OUR_LABEL, *labels]
                self._write(statement("delete_nodes"), batch, properties=properties, labels=ours)
                self._write(statement("retire_nodes", labels=labels), batch, blank=blank)

    def _batches(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for batch in rows.iter_slices(self.batch_rows):
            yield batch
            self._advance(len(batch))


def with_digest(rows: pl.DataFrame) -> pl.DataFrame:
    # Another release of polars may hash differently. Then every row is written again, once.
    return rows.with_columns(_digest=rows.hash_rows(seed=0).reinterpret(signed=True))
