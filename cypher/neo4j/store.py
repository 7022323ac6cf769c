"""Querying Neo4j: read-only, and within the limits on time and memory."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import neo4j
from neo4j import exceptions

from cypher import guard
from cypher.neo4j.connection import EXPLAIN, Login, Neo4jConnection, plain
from cypher.statements import statement
from cypher.store import GraphStore
from cypher.values import GraphState, Rows

if TYPE_CHECKING:
    import polars as pl

    from cypher.loading import GraphWriter, Load
    from newsdata.settings import GraphSettings

# Fetch few rows at a time: a row may be large, and the server cannot be stopped within a batch.
QUERY_FETCH_ROWS = 500


class Neo4jStore(GraphStore):
    def __init__(self, workspace: Path, settings: "GraphSettings", login: Login) -> None:
        super().__init__(workspace, settings)
        self._connection = Neo4jConnection(login)
        self.description, self.shared = self._connection.description, self._connection.shared

    def close(self) -> None:
        self._connection.close()

    def state(self) -> GraphState:
        with self._connection.session() as session:
            record = session.run(statement("read_state")).single()
        return GraphState.from_json(record["state"] if record else None)

    def _rows(self, text: str, parameters: dict[str, Any], limit: int, trusted: bool) -> Rows:
        seconds = self.settings.query_seconds

        def run() -> Rows:
            with self._connection.session(fetch=QUERY_FETCH_ROWS, timed=True) as session:
                transaction = session.begin_transaction(timeout=seconds)
                try:
                    if not trusted:
                        _check_plan(transaction.run(EXPLAIN + text, parameters).consume())
                    result = transaction.run(text, parameters)
                    columns = result.keys()
                    records = _collect(islice(result, limit), self.settings.query_megabytes)
                finally:
                    # Nothing was written, and a failure here would hide why the query ended.
                    with suppress(exceptions.DriverError):
                        transaction.close()
            rows = (dict(zip(columns, record, strict=True)) for record in records)
            return Rows(rows, columns)

        return _with_timeout(seconds, run)

    def _frames(self, text: str, columns: "pl.Schema") -> Iterator["pl.DataFrame"]:
        return self._connection.frames(text, columns)

    def _writer(self, load: "Load") -> "GraphWriter":
        from cypher.neo4j.writer import open_writer

        return open_writer(self._connection, self.workspace, load)


def _collect(records: Iterator[neo4j.Record], megabytes: int) -> list[list[Any]]:
    """The records as plain values, within a memory limit. The server's limit ignores results."""
    rows, bytes_left = [], megabytes * 2**20
    for record in records:
        rows.append([plain(value) for value in record])
        if (bytes_left := bytes_left - _size(rows[-1])) < 0:
            raise MemoryError
    return rows


def _size(value: Any) -> int:
    """Roughly how many bytes a plain value takes."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return sys.getsizeof(value) + sum(map(_size, inner))


def _check_plan(summary: neo4j.ResultSummary) -> None:
    """Refuse a query whose plan is not read-only, even if the guard accepted its text."""
    if summary.query_type != "r":
        raise guard.refusal("writes")
    operators = [summary.plan] if summary.plan else []
    while operators:
        operator = operators.pop()
        operators += operator.get("children", [])
        kind = operator["operatorType"].partition("@")[0]
        if kind.startswith(("LoadCSV", "Show", "Terminate")):
            raise guard.refusal(f"needs the operator {kind}")
        if kind == "ProcedureCall":
            name = operator["args"]["Details"].partition("(")[0]
            if name.lower() not in guard.PROCEDURES:
                raise guard.refusal(f"calls the procedure {name}")


def _with_timeout(seconds: float, work: Callable[[], Rows]) -> Rows:
    """Run `work` with a time limit. The server's own limit does not stop one long expression."""
    outcome: Future[Rows] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(timeout=seconds)
