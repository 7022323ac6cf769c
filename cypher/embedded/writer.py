"""Loading the embedded store: into a copy, which is made only once something differs."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from cypher.embedded.process import Engine
from cypher.embedded.store import DATABASE, STATE, read_frames
from cypher.loading import ENDS, GraphWriter, Labels, Load
from cypher.statements import checked, statement
from cypher.values import OUR_LABEL, GraphState
from newsdata.files import current_version, new_version, replacing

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
        # Nobody else writes here, so the ledger needs no check, and an unchanged graph no Java.
        return None if self._current else 0

    def _read(self, text: str, columns: pl.Schema) -> Iterator[pl.DataFrame]:
        return read_frames(self._copy()[1], text, columns)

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
            found = read_frames(engine, statement("node_addresses"), ADDRESSES, keys=keys)
            self._addresses = pl.concat([self._addresses, *found])
        known, addresses = ends.join(self._addresses, on="_key").sort("_key")
        self._declare("Edge", kind, rows.drop(ENDS).schema)
        rows = rows.drop(ENDS).with_columns(
            _src=addresses.gather(known.search_sorted(rows["source"])),
            _dst=addresses.gather(known.search_sorted(rows["target"])),
        )
        for part in _without_nulls(rows):
            engine.call("create_edges", kind, part.write_json())

    def _declare(self, family: str, kind: str, columns: Mapping[str, pl.DataType]) -> None:
        """Rows travel as JSON, so only a declared type tells a time from text."""
        if (kind, *columns) not in self._declared:
            types = {name: TYPES[type(t)] for name, t in columns.items() if type(t) in TYPES}
            self._copy()[1].call("declare", family, checked(kind), types)
            self._declared.add((kind, *columns))

    def _copy(self) -> tuple[Path, Engine]:
        if self._draft is None:
            engine = Engine.take()
            version = self._cleanup.enter_context(new_version(self._folder))
            self._cleanup.push(lambda error, *_: engine.kill() if error else engine.release())
            self._draft = version, engine
            if self._current:
                shutil.copytree(self._current / DATABASE, version / DATABASE)
            engine.call("open", str(version / DATABASE), True)
            if not self._current:
                self._declare("Vertex", OUR_LABEL, {"_key": pl.String(), "id": pl.String()})
                for text in statement("embedded_schema").split(";"):
                    engine.call("define", text)
                # The node that holds the state on Neo4j, so that both stores count the same.
                engine.call("write", statement("write_state"), "[]", {"state": STATE})
        return self._draft


def _without_nulls(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The bulk loader would store a null as a value. Each part has only the columns it fills."""
    patchy = [pl.col(column.name).is_null() for column in rows if column.has_nulls()]
    parts = [part for _, part in rows.group_by(patchy, maintain_order=True)] if patchy else [rows]
    for part in parts:
        yield part.select(column.name for column in part if not column.has_nulls())
