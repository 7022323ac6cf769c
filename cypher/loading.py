"""Incremental loading: makes a store hold the given nodes and edges, and writes only differences.

Every node and edge has a property `_digest`, a hash of its content. The caller may say what has
changed since the last load, from what it saved in that load's manifest. Then only that is compared.

The manifest is only a cache. If it is missing, or another load has written since, or it disagrees
with the store's counts, all digests are read back from the store. So a load is correct whatever an
interrupted load left behind.

Throughout this module, `kind` is an edge type, or None for the nodes.
"""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cypher.statements import statement
from cypher.values import OUR_LABEL, GraphState
from newsdata.files import current_version
from newsdata.progress import Advance

Labels = tuple[str, ...]
Nodes = Mapping[Labels, pl.DataFrame]

NODE_DIGESTS = pl.Schema({"_key": pl.String(), "_digest": pl.Int64()})
EDGE_DIGESTS = pl.Schema(
    {"source": pl.String(), "target": pl.String(), "predicate": pl.String(), "_digest": pl.Int64()}
)
# This file in a manifest names the load that it describes, and counts its nodes and edges.
LOAD_FILE = "load.json"

# Marks a node that has left the graph, but is kept because the user attached data to it.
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
class Elements:
    """Nodes and edges, in slices that can be read once.

    Nodes have the column `_key`. Edges have `source` and `target`, which are keys of nodes. All
    other columns are properties. Nodes' keys must be unique, and no two edges of a type may have
    the same ends and `predicate`.
    """

    nodes: Iterable[Nodes]
    edges: Mapping[str, Iterable[pl.DataFrame]]


@dataclass(frozen=True)
class Change:
    """What a graph has gained and lost since the last load. What is in both may be unchanged."""

    added: Elements
    removed: Elements


@dataclass(frozen=True)
class Load:
    """The inputs of a writer: the store's state now, and its state after the load."""

    state: GraphState
    target: GraphState
    manifest: "LoadManifest"
    cleanup: ExitStack
    """It is closed when the load succeeds or fails, before the new manifest becomes current."""


class GraphWriter(ABC):
    """Runs one load. A subclass reads what its store holds, and writes batches to it."""

    batch_rows = 10_000

    def __init__(self, load: Load) -> None:
        self.changes = LoadChanges()
        self._state, self._target, self.manifest = load.state, load.target, load.manifest
        self._stored_types = load.state.edge_types
        self._labels: set[str] = set()
        self._properties: set[str] = set()

    def synchronise(self, whole: Elements, change: Change | None, advance: Advance) -> LoadChanges:
        """Make the store hold exactly the `whole` graph. Only one slice is in memory at a time."""
        self._advance = advance
        given, stored = self._to_compare(None, whole, change)
        keys = [key for groups in given.nodes for key in self._put_nodes(groups, stored)]
        self._key_hashes = None
        if given is whole:
            self._key_hashes = pl.concat([pl.Series(dtype=pl.UInt64), *keys]).sort().rechunk()
        for kind in sorted({*whole.edges, *self._stored_types}):
            given, stored_edges = self._to_compare(kind, whole, change)
            self._put_edges(kind, given.edges.get(kind, ()), stored_edges)
        self._remove_nodes(stored.others())
        return self.changes

    @abstractmethod
    def finish(self) -> GraphState:
        """Give the store its new state, and return that."""

    def rewrite_files(self) -> None:  # noqa: B027
        """Write new database files, if they are ours. Old files keep the bytes of deleted nodes."""

    @abstractmethod
    def _count(self, kind: str | None) -> int | None:
        """How many edges or nodes of this kind the store has, if that is cheap to find out."""

    @abstractmethod
    def _read(self, text: str, columns: pl.Schema) -> Iterator[pl.DataFrame]: ...

    @abstractmethod
    def _write(self, text: str, rows: pl.DataFrame, **parameters: Any) -> None:
        """Run a statement on `$rows`, atomically."""

    @abstractmethod
    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None: ...

    @abstractmethod
    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None: ...

    def _to_compare(
        self, kind: str | None, whole: Elements, change: Change | None
    ) -> tuple[Elements, "StoredDigests"]:
        """The rows to look at, and the digests of the stored rows that they replace."""
        count = self._count(kind) if kind in (None, *self._stored_types) else 0
        expected = self.manifest.last_counts.get(kind or "", 0)
        if change and count in (None, expected):
            tables = [with_digest(rows) for rows in _of_kind(change.removed, kind) if len(rows)]
            self.manifest.counts[kind or ""] = expected - sum(map(len, tables))
            return change.added, StoredDigests(kind, lambda: tables)
        self.manifest.counts[kind or ""] = 0
        if count != 0:
            text = statement("held_edges", type=(kind,)) if kind else statement("held_nodes")
            for table in self._read(text, _digest_columns(kind)):
                self.manifest.read_back.add(kind, table)
        return whole, StoredDigests(kind, lambda: self.manifest.read_back.tables(kind))

    def _put_nodes(self, groups: Nodes, stored: "StoredDigests") -> Iterator[pl.Series]:
        """Write the new and changed nodes. Yields the hashes of all the nodes' keys."""
        for labels, rows in groups.items():
            self._labels.update(labels)
            self._properties.update(rows.columns, ["_digest"])
            if rows.is_empty():
                continue
            # An entity that changed its type loses the old label.
            siblings = {label for other in groups if other[0] == labels[0] for label in other}
            others = (REMOVED_LABEL, *sorted(siblings - set(labels)))
            changed, new = self._diff(None, rows, stored)
            self.changes.nodes_written += len(changed) + len(new)
            for batch in self._batches(changed.drop("held")):
                self._write(statement("put_nodes", labels=labels, others=others), batch)
            for batch in self._batches(new):
                self._create_nodes(labels, others, batch)
            yield rows["_key"].hash()

    def _put_edges(
        self, kind: str, slices: Iterable[pl.DataFrame], stored: "StoredDigests"
    ) -> None:
        for rows in filter(len, slices):
            self._check_ends(kind, rows)
            unused = () if "predicate" in rows else ("predicate",)
            changed, new = self._diff(kind, _with_predicate(rows), stored)
            self.changes.edges_written += len(changed) + len(new)
            properties = pl.struct(pl.exclude(*ENDS, "held", *unused))
            for batch in self._batches(changed.select(*ENDS, "held", properties=properties)):
                self._write(statement("update_edges", type=(kind,)), batch)
            for batch in self._batches(new.drop(*unused)):
                self._create_edges(kind, batch)
        for obsolete in stored.others():
            self.changes.edges_deleted += len(obsolete)
            for batch in obsolete.select(*ENDS, held="_digest").iter_slices(self.batch_rows):
                self._write(statement("delete_edges", type=(kind,)), batch)

    def _diff(
        self, kind: str | None, rows: pl.DataFrame, stored: "StoredDigests"
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The changed rows, with their old digest in `held`, and the new rows. Adds `_digest`."""
        rows = with_digest(rows)
        self.manifest.counts[kind or ""] += len(rows)
        old = stored.digests_of(rows)
        changed = rows.with_columns(held=old).filter(old != rows["_digest"])
        new = rows.filter(old.is_null())
        self._advance(len(rows) - len(changed) - len(new))
        return changed, new

    def _check_ends(self, kind: str, rows: pl.DataFrame) -> None:
        # Where only some nodes were given, the store itself fails to find a missing end.
        if (known := self._key_hashes) is None:
            return
        for end in ENDS:
            hashes = rows[end].hash()
            dangling = known.search_sorted(hashes, "left") == known.search_sorted(hashes, "right")
            if dangling.any():
                raise ValueError(f"A {kind} edge ends at no node: {rows[end].filter(dangling)[0]}")

    def _remove_nodes(self, slices: Iterable[pl.DataFrame]) -> None:
        labels, properties = tuple(sorted(self._labels)), sorted(self._properties)
        blank = {name: None for name in properties if name not in ("_key", "id", "name")}
        for obsolete in slices:
            self.changes.nodes_deleted += len(obsolete)
            for batch in obsolete.select("_key").iter_slices(self.batch_rows):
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


def _with_predicate(edges: pl.DataFrame) -> pl.DataFrame:
    return edges if "predicate" in edges else edges.with_columns(predicate=pl.lit(None, pl.String))


def _of_kind(elements: Elements, kind: str | None) -> Iterable[pl.DataFrame]:
    if kind:
        return map(_with_predicate, elements.edges.get(kind, ()))
    return (rows for groups in elements.nodes for rows in groups.values())


class LoadManifest:
    """The folder of the last load, if it describes the store, and the folder of this load."""

    def __init__(self, draft: Path, writer: str | None) -> None:
        """`draft` is a new version of the manifest. `writer` is the store's last load."""
        self.draft, self.last = draft, describing(draft.parent, writer)
        self.counts: dict[str, int] = {}
        """The number of edges of each type. That of the nodes is under the empty name."""
        self.last_counts: dict[str, int] = _summary(self.last)["counts"] if self.last else {}
        self.read_back = DigestFiles(draft / "read back")

    def close(self, writer: str | None) -> None:
        shutil.rmtree(self.read_back.folder, ignore_errors=True)
        summary = json.dumps({"writer": writer, "counts": self.counts})
        (self.draft / LOAD_FILE).write_text(summary, encoding="utf-8")


def describing(manifests: Path, writer: str | None) -> Path | None:
    """The current manifest, if it is that of the load `writer`."""
    with suppress(OSError, ValueError, LookupError):
        if writer and (last := current_version(manifests)) and _summary(last)["writer"] == writer:
            return last
    return None


def _summary(manifest: Path) -> dict[str, Any]:
    return json.loads((manifest / LOAD_FILE).read_bytes())


class DigestFiles:
    """A folder of Parquet files with keys and digests. Each file holds rows of one kind."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, kind: str | None, rows: pl.DataFrame) -> None:
        if len(rows):
            self.folder.mkdir(exist_ok=True)
            name = f"{kind or 'nodes'}.{len(self._files(kind)):05}.parquet"
            rows.write_parquet(self.folder / name, compression="lz4")

    def tables(self, kind: str | None) -> Iterator[pl.DataFrame]:
        return (pl.read_parquet(file, glob=False) for file in self._files(kind))

    def _files(self, kind: str | None) -> list[Path]:
        return sorted(self.folder.glob(f"{kind or 'nodes'}.*.parquet"))


class StoredDigests:
    """The digests of one kind that a store has, for look-up by key.

    It needs 30 bytes for each row, because it keeps only a hash of the key in memory.
    """

    def __init__(self, kind: str | None, tables: Callable[[], Iterable[pl.DataFrame]]) -> None:
        """`tables` gives the same keys and digests each time that it is called."""
        self._tables, self._columns = tables, _digest_columns(kind)
        self._rows, self._seen = pl.DataFrame(), np.zeros(0, dtype=bool)
        if not (parts := [table.select(self._identity(), "_digest") for table in tables()]):
            return
        self._rows = pl.concat(parts).with_row_index("place").sort("identity").rechunk()
        self._seen = np.zeros(len(self._rows), dtype=bool)
        # If the user has copied one of our edges, the copy has the same digest. Deleting the copy
        # would delete both, so it counts as seen.
        copies = self._rows.filter(pl.col("identity") == pl.col("identity").shift())
        self._seen[copies["place"].to_numpy()] = True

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
        self._seen[nearest["place"].filter(found).to_numpy()] = True
        return nearest["_digest"].set(~found, None)

    def others(self) -> Iterator[pl.DataFrame]:
        """The stored rows that `digests_of` was never asked about, and which are thus obsolete."""
        if self._seen.all():
            return
        start = 0
        for table in self._tables():
            yield table.filter(~self._seen[start : start + len(table)])
            start += len(table)

    def _identity(self) -> pl.Expr:
        # 128 bits. At a million articles, 64 bits would collide in one archive out of 100,000.
        key = pl.struct(self._columns.names()[:-1])
        high, low = (key.hash(seed).cast(pl.UInt128) for seed in (1, 2))
        return (high * 2**64 + low).alias("identity")


def _digest_columns(kind: str | None) -> pl.Schema:
    return EDGE_DIGESTS if kind else NODE_DIGESTS
