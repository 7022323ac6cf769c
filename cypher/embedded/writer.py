"""Loading the embedded store: into a copy, which is made only once something differs."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from cypher.embedded.process import Engine
from cypher.embedded.store import DATABASE, STATE, read_frame
from cypher.state import GraphState
from cypher.statements import checked, statement
from cypher.values import OUR_LABEL
from cypher.writing import HELD_EDGES, HELD_NODES, Labels, Writer
from newsdata.files import current_version, new_version, replacing


@contextmanager
def embedded_writer(folder: Path, state: GraphState, target: GraphState) -> Iterator[Writer]:
    with ExitStack() as cleanup:
        writer = EmbeddedWriter(folder, state, cleanup)
        yield writer
        writer.finish(target)


class EmbeddedWriter(Writer):
    """Nobody else writes here, so digests are kept in Parquet files, and read without Java.

    New nodes and edges go through ArcadeDB's bulk loader, which is several times faster than its
    Cypher. Changes and deletions run the same statements as on Neo4j.
    """

    batch_rows = 20_000

    def __init__(self, folder: Path, state: GraphState, cleanup: ExitStack) -> None:
        super().__init__(state.edge_types)
        self._folder = folder
        self._state = state
        self._cleanup = cleanup
        self._current = current_version(folder) if state.finished else None
        self._draft: tuple[Path, Engine] | None = None
        self._digests: dict[str | None, pl.DataFrame] = {}
        self._declared: set[str] = set()
        self._addresses: pl.DataFrame | None = None

    def start_afresh(self) -> None:
        self._current = None

    def finish(self, target: GraphState) -> None:
        if self._current and not self._draft:
            if (state := replace(target, writer=self._state.writer)) != self._state:
                with replacing(self._current / STATE) as draft:
                    draft.write_text(state.to_json(), encoding="utf-8")
            return
        version, engine = self._copy()
        engine.call("close")
        for kind, digests in self._digests.items():
            digests.write_parquet(_digest_file(version, kind))
        state = replace(target, writer=version.name)
        (version / STATE).write_text(state.to_json(), encoding="utf-8")

    def _held(self, kind: str | None) -> pl.DataFrame:
        if self._current and (kind is None or kind in self._held_types):
            return pl.read_parquet(_digest_file(self._current, kind), glob=False)
        return (HELD_NODES if kind is None else HELD_EDGES).to_frame()

    def _will_hold(self, kind: str | None, digests: pl.DataFrame) -> None:
        self._digests[kind] = digests

    def _write(self, text: str, rows: pl.DataFrame, **parameters: Any) -> None:
        self._copy()[1].call("write", text, rows.write_json(), parameters)

    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None:
        _, engine = self._copy()
        self._declare("VERTEX", OUR_LABEL, rows.schema)
        kind = engine.call("define_labels", [OUR_LABEL, *labels])
        for part in _without_nulls(rows):
            engine.call("create_nodes", kind, part.write_json())

    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None:
        _, engine = self._copy()
        if self._addresses is None:
            columns = {"_key": str, "address": str}
            self._addresses = read_frame(engine, statement("node_addresses"), columns).sort("_key")
        keys, addresses = self._addresses
        properties = rows["properties"].struct.unnest()
        self._declare("EDGE", kind, properties.schema)
        rows = properties.with_columns(
            _src=addresses.gather(keys.search_sorted(rows["source"])),
            _dst=addresses.gather(keys.search_sorted(rows["target"])),
        )
        for part in _without_nulls(rows):
            engine.call("create_edges", kind, part.write_json())

    def _declare(self, family: str, kind: str, columns: Mapping[str, pl.DataType]) -> None:
        """Rows travel as JSON, so only a declared type tells a time from text."""
        _, engine = self._copy()
        name = f"`{checked(kind)}`"
        commands = [f"CREATE {family} TYPE {name} IF NOT EXISTS"]
        for column, dtype in columns.items():
            declared = {pl.String: "STRING", pl.Datetime: "DATETIME_MICROS"}.get(type(dtype))
            if declared:
                commands.append(f"CREATE PROPERTY {name}.`{column}` IF NOT EXISTS {declared}")
        for command in commands:
            if command not in self._declared:
                engine.call("define", "sql", command)
                self._declared.add(command)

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
                self._declare("VERTEX", OUR_LABEL, {"_key": pl.String(), "id": pl.String()})
                for text in statement("embedded_schema").split(";"):
                    engine.call("define", "opencypher", text)
                # The node that holds the state on Neo4j, so that both stores count the same.
                engine.call("write", statement("write_state"), "[]", {"state": STATE})
        return self._draft


def _digest_file(version: Path, kind: str | None) -> Path:
    return version / (f"edges.{kind}.parquet" if kind else "nodes.parquet")


def _without_nulls(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The bulk loader would store a null as a value. Each part has only the columns it fills."""
    patchy = [pl.col(column.name).is_null() for column in rows if column.has_nulls()]
    parts = [part for _, part in rows.group_by(patchy, maintain_order=True)] if patchy else [rows]
    for part in parts:
        yield part.select(column.name for column in part if not column.has_nulls())
