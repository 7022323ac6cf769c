"""Loading the embedded store. The load writes to a copy, which is made at the first change."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from cypher.embedded import DATABASE, STATE
from cypher.embedded.process import Engine
from cypher.embedded.spare import next_version
from cypher.loading import ENDS, GraphWriter, Labels, Load
from cypher.statements import checked, statement
from cypher.values import OUR_LABEL, GraphState
from newsdata.files import current_version, replacing

# An address is ArcadeDB's record id, by which its bulk loader finds the ends of an edge.
ADDRESSES = pl.Schema({"_key": pl.String(), "address": pl.String()})
TYPES = {pl.String: "STRING", pl.Datetime: "DATETIME_MICROS"}


class EmbeddedWriter(GraphWriter):
    """New nodes and edges go through ArcadeDB's bulk loader, which is faster than its Cypher.

    Changes and deletions run the same statements as on Neo4j.
    """

    batch_rows = 20_000

    def __init__(self, folder: Path, load: Load) -> None:
        super().__init__(load)
        self._folder = folder
        self._cleanup = load.cleanup
        self._current = current_version(folder) if load.state.finished else None
        self._draft: tuple[Path, Engine] | None = None
        self._declared: set[tuple[str, ...]] = set()
        self._addresses = ADDRESSES.to_frame()

    def rewrite_files(self) -> None:
        self._current = None

    def finish(self) -> GraphState:
        if self._current and not self._draft:
            if (state := replace(self._target, writer=self._state.writer)) != self._state:
                with replacing(self._current / STATE) as draft:
                    draft.write_text(state.to_json(), encoding="utf-8")
            return state
        version, engine = self._copy()
        engine.call("close")
        state = replace(self._target, writer=version.name)
        (version / STATE).write_text(state.to_json(), encoding="utf-8")
        return state

    def _count(self, kind: str | None) -> int | None:
        # Only newskg writes here, so the manifest needs no check, and an unchanged graph can be
        # loaded without starting Java.
        return None if self._current else 0

    def _read(self, text: str, columns: pl.Schema) -> Iterator[pl.DataFrame]:
        return self._copy()[1].frames(text, columns)

    def _write(self, text: str, rows: pl.DataFrame, **parameters: Any) -> None:
        self._copy()[1].call("write", text, rows.write_json(), parameters)

    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None:
        _, engine = self._copy()
        self._declare("Vertex", OUR_LABEL, rows.schema)
        kind = engine.call("define_labels", [OUR_LABEL, *labels])
        for part in _without_nulls(rows):
            addresses = pl.Series(engine.call("create_nodes", kind, part.write_json()))
            self._addresses = pl.concat([self._addresses, part.select("_key", address=addresses)])

    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None:
        _, engine = self._copy()
        ends = pl.concat([rows[end] for end in ENDS]).unique().to_frame("_key")
        if keys := ends.join(self._addresses, on="_key", how="anti")["_key"].to_list():
            found = engine.frames(statement("node_addresses"), ADDRESSES, keys=keys)
            self._addresses = pl.concat([self._addresses, *found])
        known, addresses = ends.join(self._addresses, on="_key").sort("_key")
        if len(known) < len(ends):
            missing = ends.filter(~pl.col("_key").is_in(known.implode())).item(0, 0)
            raise ValueError(f"A {kind} edge ends at no node: {missing}")
        self._declare("Edge", kind, rows.drop(ENDS).schema)
        rows = rows.drop(ENDS).with_columns(
            _src=addresses.gather(known.search_sorted(rows["source"])),
            _dst=addresses.gather(known.search_sorted(rows["target"])),
        )
        for part in _without_nulls(rows):
            engine.call("create_edges", kind, part.write_json())

    def _declare(self, family: str, kind: str, columns: Mapping[str, pl.DataType]) -> None:
        """Declare the properties' types. Rows are sent as JSON, where a time looks like text."""
        if (kind, *columns) not in self._declared:
            types = {name: TYPES[type(t)] for name, t in columns.items() if type(t) in TYPES}
            self._copy()[1].call("declare", family, checked(kind), types)
            self._declared.add((kind, *columns))

    def _copy(self) -> tuple[Path, Engine]:
        """The folder of the new version, and an engine that has it open. Made on the first call."""
        if self._draft is None:
            engine = Engine.take()
            version = self._cleanup.enter_context(next_version(self._folder, self._current))
            self._cleanup.push(lambda error, *_: engine.kill() if error else engine.release())
            self._draft = version, engine
            engine.call("open", str(version / DATABASE), True)
            if not self._current:
                self._declare("Vertex", OUR_LABEL, {"_key": pl.String(), "id": pl.String()})
                for text in statement("embedded_schema").split(";"):
                    engine.call("define", text)
                # Neo4j keeps the state in a node. Add that node here too, so that counts agree.
                engine.call("write", statement("write_state"), "[]", {"state": STATE})
        return self._draft


def _without_nulls(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Split rows into parts with no null, since the bulk loader would store a null as a value."""
    nullable = [pl.col(column.name).is_null() for column in rows if column.has_nulls()]
    parts = (
        [part for _, part in rows.group_by(nullable, maintain_order=True)] if nullable else [rows]
    )
    for part in parts:
        yield part.select(column.name for column in part if not column.has_nulls())
