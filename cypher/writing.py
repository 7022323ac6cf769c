"""Making a store hold given nodes and edges, by writing only what differs.

Every node and edge carries `_digest`, a hash of its content. A load compares digests with what the
store holds now, not with an earlier load, so it is right whatever an interrupted one left behind.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from cypher.statements import statement
from cypher.values import OUR_LABEL
from newsdata.progress import Advance

Labels = tuple[str, ...]

REMOVED_LABEL = "NewskgRemoved"
HELD_NODES = pl.Schema({"_key": pl.String(), "_digest": pl.Int64()})
HELD_EDGES = pl.Schema(
    {"source": pl.String(), "target": pl.String(), "predicate": pl.String(), "_digest": pl.Int64()}
)
EDGE_KEY = ["source", "target", "predicate"]


@dataclass
class Changes:
    """How many nodes and edges a load created, changed or deleted."""

    nodes_written: int = 0
    nodes_deleted: int = 0
    edges_written: int = 0
    edges_deleted: int = 0

    def __bool__(self) -> bool:
        return any(vars(self).values())


class Writer(ABC):
    """One load. A subclass says what its store holds, and runs a statement on a batch."""

    batch_rows = 5_000

    def __init__(self, held_types: list[str]) -> None:
        self.changes = Changes()
        self._held_types = held_types

    def synchronise(
        self,
        nodes: Mapping[Labels, pl.DataFrame],
        edges: Mapping[str, Callable[[], pl.DataFrame]],
        advance: Advance,
    ) -> Changes:
        """Make the store hold exactly these.

        Nodes have `_key`, and edges the keys `source` and `target`; other columns are properties.
        Edges are made one type at a time, so that only one type is in memory.
        """
        self._advance = advance
        keys, gone = self._put_nodes(nodes)
        for kind in sorted({*edges, *self._held_types}):
            rows = edges[kind]() if kind in edges else HELD_EDGES.to_frame().drop("_digest")
            for end in ("source", "target"):
                if len(loose := rows.join(keys, left_on=end, right_on="_key", how="anti")):
                    raise ValueError(f"A {kind} edge ends at {loose[end][0]}, which is no node")
            self._put_edges(kind, rows)
        self._remove_nodes(gone, nodes)
        return self.changes

    def start_afresh(self) -> None:  # noqa: B027
        """Where the files are ours, write new ones: old ones keep the bytes of deleted nodes."""

    @abstractmethod
    def _held(self, kind: str | None) -> pl.DataFrame:
        """The keys and digests of our edges of one type, or else of our nodes."""

    @abstractmethod
    def _write(self, text: str, rows: pl.DataFrame, **parameters: Any) -> None:
        """Run a statement on `$rows`, atomically."""

    def _will_hold(self, kind: str | None, digests: pl.DataFrame) -> None:  # noqa: B027
        """What `_held` should say after this load, for a store that keeps it on the side."""

    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None:
        self._write(statement("put_nodes", labels=labels, others=others), rows)

    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None:
        self._write(statement("create_edges", type=(kind,)), rows)

    def _put_nodes(self, nodes: Mapping[Labels, pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Returns the keys of the nodes that are wanted, and of those that are to go."""
        held = self._held(None)
        wanted = [HELD_NODES.to_frame()]
        for labels, rows in nodes.items():
            rows = _with_digest(rows.unique("_key", keep="first", maintain_order=True))
            wanted.append(rows.select(HELD_NODES.names()))
            # An entity that changed its type loses the old label.
            siblings = {label for other in nodes if other[0] == labels[0] for label in other}
            others = (REMOVED_LABEL, *sorted(siblings - set(labels)))
            differing = rows.join(held, on=["_key", "_digest"], how="anti", maintain_order="left")
            self.changes.nodes_written += len(differing)
            self._advance(len(rows) - len(differing))
            changed = pl.col("_key").is_in(held["_key"].implode())
            for batch in self._batches(differing.filter(changed)):
                self._write(statement("put_nodes", labels=labels, others=others), batch)
            for batch in self._batches(differing.filter(~changed)):
                self._create_nodes(labels, others, batch)
        digests = pl.concat(wanted)
        self._will_hold(None, digests)
        return digests.select("_key"), held.join(digests, on="_key", how="anti").select("_key")

    def _put_edges(self, kind: str, rows: pl.DataFrame) -> None:
        properties = pl.struct(pl.exclude("source", "target", "held")).alias("properties")
        if "predicate" not in rows.columns:
            rows = rows.with_columns(predicate=pl.lit(None, pl.String))
            properties = pl.struct(pl.exclude(*EDGE_KEY, "held")).alias("properties")
        rows = _with_digest(rows.unique(EDGE_KEY, keep="first", maintain_order=True))
        self._will_hold(kind, rows.select(HELD_EDGES.names()))

        held = self._held(kind).rename({"_digest": "held"}).unique(EDGE_KEY)
        gone = held.join(rows, on=EDGE_KEY, how="anti", nulls_equal=True).drop("predicate")
        self.changes.edges_deleted += len(gone)
        for batch in gone.iter_slices(self.batch_rows):
            self._write(statement("delete_edges", type=(kind,)), batch)

        joined = rows.join(held, on=EDGE_KEY, how="left", nulls_equal=True, maintain_order="left")
        differing = joined.filter(pl.col("held").ne_missing(pl.col("_digest")))
        differing = differing.select("source", "target", "held", properties)
        self.changes.edges_written += len(differing)
        self._advance(len(rows) - len(differing))
        for batch in self._batches(differing.filter(pl.col("held").is_not_null())):
            self._write(statement("update_edges", type=(kind,)), batch)
        for batch in self._batches(differing.filter(pl.col("held").is_null()).drop("held")):
            self._create_edges(kind, batch)

    def _remove_nodes(self, gone: pl.DataFrame, nodes: Mapping[Labels, pl.DataFrame]) -> None:
        labels = tuple(sorted({label for group in nodes for label in group}))
        properties = sorted({"_digest"}.union(*(rows.columns for rows in nodes.values())))
        blank = {name: None for name in properties if name not in ("_key", "id", "name")}
        self.changes.nodes_deleted += len(gone)
        for batch in gone.iter_slices(self.batch_rows):
            ours = [OUR_LABEL, *labels]
            self._write(statement("delete_nodes"), batch, properties=properties, labels=ours)
            self._write(statement("retire_nodes", labels=labels), batch, blank=blank)

    def _batches(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for batch in rows.iter_slices(self.batch_rows):
            yield batch
            self._advance(len(batch))


def _with_digest(rows: pl.DataFrame) -> pl.DataFrame:
    # Another release of polars may hash differently. Then every row is written again, once.
    return rows.with_columns(_digest=rows.hash_rows(seed=0).reinterpret(signed=True))
