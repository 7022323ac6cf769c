"""Loading Neo4j: by transactions, or for a large first load by Neo4j's offline importer."""

import shutil
import uuid
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC
from pathlib import Path
from typing import Any

import neo4j
import polars as pl

from cypher.loading import ENDS, GraphWriter, Labels, Load
from cypher.neo4j import private_server
from cypher.neo4j.connection import Neo4jConnection
from cypher.statements import checked, statement
from cypher.values import OUR_LABEL, GraphState
from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import room_for

# With fewer rows, starting the importer and restarting the server cost more time than they save.
MIN_IMPORTED_ROWS = 1_000_000
ROW_GROUP = 25_000
IMPORT_ARGUMENTS = (
    *("-Xmx1g", private_server.ADMIN_CLASS, "database", "import", "full", "neo4j"),
    *("--input-type=parquet", "--max-off-heap-memory=2g", "--bad-tolerance=0"),
)
KEY_HEADERS = {"_key": "_key:ID", "source": ":START_ID", "target": ":END_ID"}
HEADER_TYPES = {pl.Datetime: ":datetime", pl.List: ":string[]"}


def open_writer(connection: Neo4jConnection, workspace: Path, load: Load) -> "Neo4jWriter":
    """The importer for a large load into an empty private server, and else transactions."""
    large = sum(load.target.counts.values()) >= MIN_IMPORTED_ROWS
    if large and not connection.shared and _is_empty(connection):
        return ImportingWriter(connection, workspace, load)
    return Neo4jWriter(connection, load)


class Neo4jWriter(GraphWriter):
    """Loads in many transactions, into a database that other programs may be using too.

    Each transaction first locks the state, and checks that it is as this load left it. So if two
    loads overlap, even from two machines, the later one takes over and the earlier one stops.
    Nothing is written twice, not even by the last transaction of a killed load.
    """

    def __init__(self, connection: Neo4jConnection, load: Load) -> None:
        super().__init__(load)
        self._connection = connection
        self._claimed = False
        # The next batch is prepared while the server writes the previous one.
        self._sender = load.cleanup.enter_context(ThreadPoolExecutor(1))
        self._sent: Future[None] | None = None
        # An unfinished load may still be writing. Stop it before reading what the store holds.
        if not load.state.finished:
            self._claim()
        self._retired = self._scalar(statement("count_retired"))

    def finish(self) -> GraphState:
        self._wait()
        if self._claimed:
            # Building an index once at the end is faster than updating it with each batch.
            self._run_script("neo4j_indexes")
        finished = replace(self._target, writer=self._state.writer)
        if finished != self._state:
            self._set_state(finished)
        return finished

    def _count(self, kind: str | None) -> int:
        if kind:
            return self._scalar(statement("count_edges", type=(kind,)))
        # One node holds the state.
        return self._scalar(statement("count_nodes")) - self._retired - 1

    def _read(self, text: str, columns: pl.Schema) -> Iterator[pl.DataFrame]:
        return self._connection.frames(text, columns)

    def _write(self, text: str, rows: pl.DataFrame, **parameters: Any) -> None:
        self._submit(text, rows=records(rows), **parameters)

    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None:
        if self._retired:
            self._write(statement("put_nodes", labels=labels, others=others), rows)
            return
        columns = _columns(rows)
        text = statement("create_nodes", labels=labels, columns=tuple(columns))
        self._submit(text, **columns)

    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None:
        keys = pl.concat([rows[end] for end in ENDS]).unique().sort()
        ends = {f"{end}s": keys.search_sorted(rows[end]).to_list() for end in ENDS}
        columns = _columns(rows.drop(ENDS))
        text = statement("create_edges", type=(kind,), columns=tuple(columns))
        self._submit(text, keys=keys.to_list(), **ends, **columns)

    def _scalar(self, text: str) -> int:
        with self._connection.session() as session:
            return session.run(text).single(strict=True).value()

    def _submit(self, text: str, /, **parameters: Any) -> None:
        if not self._claimed:
            self._claim()
        self._wait()
        self._sent = self._sender.submit(self._transact, text, parameters)

    def _wait(self) -> None:
        if self._sent:
            self._sent.result()

    def _run_script(self, name: str) -> None:
        with self._connection.session(neo4j.WRITE_ACCESS) as session:
            for text in statement(name).split(";"):
                session.execute_write(lambda tx, text: tx.run(text).consume(), text)

    def _claim(self) -> None:
        """Mark the state as unfinished and as this load's, which stops any other load."""
        self._run_script("neo4j_schema")
        types = sorted({*self._state.edge_types, *self._target.edge_types})
        unfinished = replace(self._target, status="unfinished", counts={}, edge_types=types)
        self._set_state(replace(unfinished, writer=uuid.uuid4().hex))
        self._claimed = True

    def _set_state(self, state: GraphState) -> None:
        self._transact(statement("write_state"), {"state": state.to_json()})
        self._state = state

    def _transact(self, text: str, parameters: dict[str, Any]) -> None:
        def work(transaction: neo4j.ManagedTransaction) -> None:
            found = transaction.run(statement("lock_state")).single(strict=True)["state"]
            if GraphState.from_json(found) != self._state:
                raise NewskgError(
                    f"Another build has taken over {self._connection.description}. "
                    "Let it finish, then run `newskg build` again."
                )
            transaction.run(text, parameters).consume()

        with self._connection.session(neo4j.WRITE_ACCESS) as session:
            session.execute_write(work)


class ImportingWriter(Neo4jWriter):
    """Writes the batches to Parquet files, and imports them all at the end.

    The importer builds a new database next to the empty one, and a restart swaps them. A load that
    is killed before the restart has changed nothing.
    """

    batch_rows = 250_000

    def __init__(self, connection: Neo4jConnection, workspace: Path, load: Load) -> None:
        super().__init__(connection, load)
        self._workspace = workspace
        home = private_server.home_of(workspace)
        for leftover in home.glob("importing-*"):
            shutil.rmtree(leftover, ignore_errors=True)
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
            output = private_server.run_java(self._folder, *IMPORT_ARGUMENTS, *self._inputs)
            if output is not None:
                raise NewskgError(
                    f"Neo4j's importer failed: {output[-500:]}\nCheck that the disk has room, and "
                    "run `newskg build` again."
                )
        if not _is_empty(self._connection):
            server = self._connection.description
            raise NewskgError(f"Someone wrote to {server} meanwhile. Run `newskg build` again.")
        private_server.replace_database(self._workspace, self._folder / "data")
        with progress.task("Indexing"):
            self._run_script("neo4j_schema")
            return super().finish()

    def _create_nodes(self, labels: Labels, others: Labels, rows: pl.DataFrame) -> None:
        self._add("nodes", (OUR_LABEL, *labels), rows)

    def _create_edges(self, kind: str, rows: pl.DataFrame) -> None:
        self._add("relationships", (kind,), rows)

    def _add(self, family: str, names: Labels, rows: pl.DataFrame) -> None:
        headers = {
            name: name + HEADER_TYPES.get(type(kind), "") for name, kind in rows.schema.items()
        }
        # A time that is given as text with an offset is stored just as it would be over Bolt.
        rows = rows.with_columns(pl.selectors.datetime().dt.to_string("%FT%T%.fZ"))
        file = f"{len(self._inputs)}.parquet"
        with room_for(self._folder):
            rows.rename(headers | KEY_HEADERS, strict=False).write_parquet(
                self._folder / file, compression="uncompressed", row_group_size=ROW_GROUP
            )
        self._inputs.append(f"--{family}={':'.join(map(checked, names))}={file}")


def records(rows: pl.DataFrame) -> list[dict[str, Any]]:
    columns = _columns(rows)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _values(column: pl.Series) -> list[Any]:
    """A column's values. Times get offset 0, since to Neo4j the zone UTC does not equal `Z`."""
    if column.dtype == pl.Struct:
        return records(column.struct.unnest())
    if column.dtype == pl.Datetime:
        return [time and time.replace(tzinfo=UTC) for time in column.to_list()]
    return column.to_list()


def _columns(rows: pl.DataFrame) -> dict[str, list[Any]]:
    return {column.name: _values(column) for column in rows}


def _is_empty(connection: Neo4jConnection) -> bool:
    """Whether the database has no node except the state's, and no index that the user made."""
    with connection.session() as session:
        return not any(session.run(text).data() for text in statement("in_use").split(";"))
