"""Loading Neo4j, where a load is many transactions and the database may be shared."""

import uuid
from dataclasses import replace
from datetime import UTC
from typing import TYPE_CHECKING, Any, Self

import neo4j
import polars as pl

from cypher.state import GraphState
from cypher.statements import statement
from cypher.writing import HELD_EDGES, HELD_NODES, Writer
from newsdata.errors import NewskgError

if TYPE_CHECKING:
    from cypher.bolt.store import Neo4jStore


class Neo4jWriter(Writer):
    """Each transaction first checks, under a lock, that the state is as this load left it.

    So when two loads meet, even from two machines, the later one takes over and the earlier one
    stops. Nothing is written twice, not even by a killed load's last transaction.
    """

    def __init__(self, store: "Neo4jStore", target: GraphState) -> None:
        self._store = store
        self._target = target
        # Read first: if another workspace claims the server after the check, `_transact` sees it.
        self._state = store.state()
        store.own_state(target.workspace_id or "")
        self._claimed = False
        self._was_empty = False
        super().__init__(self._state.edge_types)

    def __enter__(self) -> Self:
        # An unfinished load may still be writing. Stop it before reading what the store holds.
        if not self._state.finished:
            self._claim()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        finished = replace(self._target, writer=self._state.writer)
        if error is None and finished != self._state:
            self._set_state(finished)

    def _held(self, kind: str | None) -> pl.DataFrame:
        if kind is None:
            nodes = self._store._frame(statement("held_nodes"), HELD_NODES)
            self._was_empty = nodes.is_empty()
            return nodes
        if self._was_empty:
            return HELD_EDGES.to_frame()
        return self._store._frame(statement("held_edges", type=(kind,)), HELD_EDGES)

    def _write(self, text: str, rows: pl.DataFrame, **parameters: Any) -> None:
        if not self._claimed:
            self._claim()
        self._transact(text, {"rows": _records(rows), **parameters})

    def _claim(self) -> None:
        with self._store.session(neo4j.WRITE_ACCESS) as session:
            for text in statement("neo4j_schema").split(";"):
                session.execute_write(lambda tx, text: tx.run(text).consume(), text)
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


def _records(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """With times at offset zero. To Neo4j, one in the zone named UTC never equals `...T12:00Z`."""
    records = rows.to_dicts()
    holders = records
    if "properties" in rows.columns:
        rows, holders = rows["properties"].struct.unnest(), [row["properties"] for row in records]
    for name in rows.select(pl.selectors.datetime()).columns:
        for holder in holders:
            holder[name] = holder[name] and holder[name].replace(tzinfo=UTC)
    return records
