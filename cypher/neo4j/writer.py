"""MERGED: write one docstring.

Loading Neo4j, where a load is many transactions and the database may be shared.

A large first load of the private server, by Neo4j's offline importer.

The importer writes a new database beside the empty one, which it replaces in a restart. Until
then, a killed load has changed nothing.
"""

import shutil
import uuid
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC
from typing import TYPE_CHECKING, Any

import neo4j
import polars as pl

from cypher.loading import ENDS, GraphWriter, Labels, Load
from cypher.neo4j import private_server
from cypher.statements import checked, statement
from cypher.values import OUR_LABEL, GraphState
from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import room_for

if TYPE_CHECKING:
    from cypher.neo4j.store import Neo4jStore


class Neo4jWriter(GraphWriter):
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


# Below this many rows in the tables, the importer's start and the restart cost more than they save.
LEAST_ROWS = 1_000_000
ROW_GROUP = 25_000
ARGUMENTS = (
    *("-Xmx1g", private_server.ADMIN_CLASS, "database", "import", "full", "neo4j"),
    *("--input-type=parquet", "--max-off-heap-memory=2g", "--bad-tolerance=0"),
)
ROLES = {"_key": "_key:ID", "source": ":START_ID", "target": ":END_ID"}
HEADER_TYPES = {pl.Datetime: ":datetime", pl.List: ":string[]"}


def suits(store: "Neo4jStore", target: GraphState) -> bool:
    return not store.shared and sum(target.counts.values()) >= LEAST_ROWS and _is_empty(store)


def _is_empty(store: "Neo4jStore") -> bool:
    """Whether it has no node but the state's, and no index of the user's."""
    with store.session() as session:
        return not any(session.run(text).data() for text in statement("in_use").split(";"))


class ImportingWriter(Neo4jWriter):
    batch_rows = 250_000

    def __init__(self, store: "Neo4jStore", load: Load) -> None:
        super().__init__(store, load)
        home = private_server.home_of(store.workspace)
        for left in home.glob("importing-*"):
            shutil.rmtree(left, ignore_errors=True)
        # A new name each time, since the importer of a killed build may still be running.
        self._folder = home / f"importing-{uuid.uuid4().hex[:12]}"
        (self._folder / "conf").mkdir(parents=True)
        (self._folder / "conf" / "neo4j.conf").write_text("db.tx_log.preallocate=false\n", "utf-8")
        load.cleanup.callback(shutil.rmtree, self._folder, ignore_errors=True)
        self._inputs: list[str] = []

    def finish(self) -> GraphState:
        if not self._claimed:
            self._claim()
        state = pl.DataFrame({"_key": ["build"], "_state": [self._state.to_json()]})
        self._create_nodes(("NewskgBuild",), (), state)
        with progress.task("Importing into Neo4j"):
            if (
                said := private_server.failure_of(self._folder, *ARGUMENTS, *self._inputs)
            ) is not None:
                raise NewskgError(
                    f"Neo4j's importer failed: {said[-500:]}\nCheck that the disk has room, and "
                    "run `newskg build` again."
                )
        if not _is_empty(self._store):
            raise NewskgError(
                f"Someone wrote to {self._store.description} meanwhile. Run `newskg build` again."
            )
        private_server.replace_database(self._store.workspace, self._folder / "data")
        with progress.task("Indexing"):
            self._define("neo4j_schema")
            return super().finish()

    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None:
        self._add("nodes", (OUR_LABEL, *labels), rows)

    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None:
        self._add("relationships", (kind,), rows)

    def _add(self, family: str, names: Labels, rows: pl.DataFrame) -> None:
        headers = {
            name: name + HEADER_TYPES.get(type(kind), "") for name, kind in rows.schema.items()
        }
        # As text with an offset, a time is stored as it would be over Bolt.
        rows = rows.with_columns(pl.selectors.datetime().dt.to_string("%FT%T%.fZ"))
        file = f"{len(self._inputs)}.parquet"
        with room_for(self._folder):
            rows.rename(headers | ROLES, strict=False).write_parquet(
                self._folder / file, compression="uncompressed", row_group_size=ROW_GROUP
            )
        self._inputs.append(f"--{family}={':'.join(map(checked, names))}={file}")
