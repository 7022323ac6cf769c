"""Making a store hold given nodes and edges, by writing only what differs.

Every node and edge carries `_digest`, a hash of its content. A load compares digests with the
ledger of the last one. Where that is missing or the store's counts belie it, it reads them from the
store, so it is right whatever an interrupted load left behind.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import polars as pl

from cypher.ledger import Held, Ledger, held_columns
from cypher.state import GraphState
from cypher.statements import statement
from cypher.values import OUR_LABEL
from newsdata.progress import Advance

Labels = tuple[str, ...]
Nodes = Mapping[Labels, pl.DataFrame]

REMOVED_LABEL = "NewskgRemoved"
ENDS = ("source", "target")


@dataclass
class Changes:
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
    ledger: Ledger
    cleanup: ExitStack
    """It unwinds when the load ends, well or badly, before the new ledger counts."""


class Writer(ABC):
    """One load. A subclass says what its store holds, and writes a batch."""

    batch_rows = 10_000

    def __init__(self, load: Load) -> None:
        self.changes = Changes()
        self._state, self._target, self._ledger = load.state, load.target, load.ledger
        self._held_types = load.state.edge_types
        self._labels: set[str] = set()
        self._properties: set[str] = set()

    def synchronise(
        self, nodes: Iterable[Nodes], edges: Mapping[str, Iterable[pl.DataFrame]], advance: Advance
    ) -> Changes:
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

    def start_afresh(self) -> None:  # noqa: B027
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

    def _held(self, kind: str | None) -> Held:
        if kind not in (None, *self._held_types) or (count := self._count(kind)) == 0:
            return Held(kind, [])
        if self._ledger.last:
            held = Held(kind, self._ledger.last.files(kind))
            if count in (None, len(held)):
                return held
        text = statement("held_edges", type=(kind,)) if kind else statement("held_nodes")
        for page in self._read(text, held_columns(kind)):
            self._ledger.read_back.add(kind, page)
        return Held(kind, self._ledger.read_back.files(kind))

    def _put_nodes(self, groups: Nodes, held: Held) -> Iterator[pl.Series]:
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
        self, kind: str | None, rows: pl.DataFrame, held: Held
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
