"""Loading Neo4j, where a load is many transactions and the database may be shared."""

import uuid
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC
from typing import TYPE_CHECKING, Any

import neo4j
import polars as pl

from cypher.state import GraphState
from cypher.statements import statement
from cypher.writing import ENDS, Labels, Load, Writer
from newsdata.errors import NewskgError

if TYPE_CHECKING:
    from cypher.bolt.store import Neo4jStore


class Neo4jWriter(Writer):
    """Each transaction first checks, under a lock, that the state is as this load left it.

    So when two loads meet, even from two machines, the later one takes over and the earlier one
    stops. Nothing is written twice, not even by a killed load's last transaction.
    """

    def __init__(self, store: "Neo4jStore", load: Load) -> None:
        super().__init__(load)
        self._store = store
        self._claimed = False
        # The next batch is made while the server writes the last.
        self._sender = load.cleanup.enter_context(ThreadPoolExecutor(1))
        self._sent: Future[None] | None = None
        # An unfinished load may still be writing. Stop it before reading what the store holds.
        if not load.state.finished:
            self._claim()
        self._retired = self._number(statement("count_retired"))

    def finish(self) -> GraphState:
        self._wait()
        if self._claimed:
            # Filling an index at one go is quicker than keeping it up with each batch.
            self._define("neo4j_indexes")
        finished = replace(self._target, writer=self._state.writer)
        if finished != self._state:
            self._set_state(finished)
        return finished

    def _count(self, kind: str | None) -> int:
        if kind:
            return self._number(statement("count_edges", type=(kind,)))
        # One node holds the state.
        return self._number(statement("count_nodes")) - self._retired - 1

    def _read(self, text: str, columns: pl.Schema) -> Iterator[pl.DataFrame]:
        return self._store._frames(text, columns)

    def _write(self, text: str, rows: pl.DataFrame, **parameters: Any) -> None:
        self._change(text, rows=records(rows), **parameters)

    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None:
        if self._retired:
            self._write(statement("put_nodes", labels=labels, others=others), rows)
            return
        columns = _columns(rows)
        text = statement("create_nodes", labels=labels, columns=tuple(columns))
        self._change(text, **columns)

    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None:
        keys = pl.concat([rows[end] for end in ENDS]).unique().sort()
        ends = {f"{end}s": keys.search_sorted(rows[end]).to_list() for end in ENDS}
        columns = _columns(rows.drop(ENDS))
        text = statement("create_edges", type=(kind,), columns=tuple(columns))
        self._change(text, keys=keys.to_list(), **ends, **columns)

    def _number(self, text: str) -> int:
        with self._store.session() as session:
            return session.run(text).single(strict=True).value()

    def _change(self, text: str, /, **parameters: Any) -> None:
        if not self._claimed:
            self._claim()
        self._wait()
        self._sent = self._sender.submit(self._transact, text, parameters)

    def _wait(self) -> None:
        if self._sent:
            self._sent.result()

    def _define(self, name: str) -> None:
        with self._store.session(neo4j.WRITE_ACCESS) as session:
            for text in statement(name).split(";"):
                session.execute_write(lambda tx, text: tx.run(text).consume(), text)

    def _claim(self) -> None:
        self._define("neo4j_schema")
        types = sorted({*self._state.edge_types, *self._target.edge_types})
        self._set_state(
            replace(
                self._target,
                status="unfinished",
                counts={},
                edge_types=types,
                writer=uuid.uuid4().hex,
            )
        )
        self._claimed = True

    def _set_state(self, state: GraphState) -> None:
        self._transact(statement("write_state"), {"state": state.to_json()})
        self._state = state

    def _transact(self, text: str, parameters: dict[str, Any]) -> None:
        def work(transaction: neo4j.ManagedTransaction) -> None:
            found = transaction.run(statement("lock_state")).single(strict=True)["state"]
            if GraphState.from_json(found) != self._state:
                raise NewskgError(
                    f"Another build has taken over {self._store.description}. "
                    "Let it finish, then run `newskg build` again."
                )
            transaction.run(text, parameters).consume()

        with self._store.session(neo4j.WRITE_ACCESS) as session:
            session.execute_write(work)


def _values(column: pl.Series) -> list[Any]:
    """With times at offset zero. To Neo4j, one in the zone named UTC never equals `...T12:00Z`."""
    if column.dtype == pl.Struct:
        return records(column.struct.unnest())
    if column.dtype == pl.Datetime:
        return [time and time.replace(tzinfo=UTC) for time in column.to_list()]
    return column.to_list()


def _columns(rows: pl.DataFrame) -> dict[str, list[Any]]:
    return {column.name: _values(column) for column in rows}


def records(rows: pl.DataFrame) -> list[dict[str, Any]]:
    columns = _columns(rows)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
