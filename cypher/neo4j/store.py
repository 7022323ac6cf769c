"""Reading from Neo4j, and saying what went wrong with it."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import neo4j
from neo4j import exceptions

from cypher import guard
from cypher.guard import PROCEDURES
from cypher.neo4j.connection import plain, size
from cypher.statements import statement
from cypher.store import GraphStore
from cypher.values import GraphState, Rows
from newsdata.errors import NewskgError, Unavailable

if TYPE_CHECKING:
    import polars as pl

    from cypher.loading import GraphWriter, Load
    from newsdata.settings import GraphSettings

CONNECT_SECONDS = 15
# A load outlasts a server that is back within this time.
RETRY_SECONDS = 30
FETCH_ROWS = 20_000
# The server sends a whole batch before it can be told to stop, and a query's rows may be large.
QUERY_FETCH_ROWS = 500
EXPLAIN = "EXPLAIN "

# The driver logs each failure that it also raises. Without a handler, Python would print it.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Login:
    uri: str = field(repr=False)
    username: str
    password: str | None = field(repr=False)
    database: str | None = None
    password_file: Path | None = None
    """Set for the private server alone."""


class Neo4jStore(GraphStore):
    def __init__(self, workspace: Path, settings: "GraphSettings", login: Login) -> None:
        super().__init__(workspace, settings)
        self._login = login
        self.shared = login.password_file is None
        if "@" in login.uri:
            raise NewskgError(
                "The Neo4j address holds a user name or password. Put them in NEO4J_USERNAME and "
                "NEO4J_PASSWORD instead."
            )
        self.description = f"Neo4j at {login.uri.partition('?')[0]}"
        try:
            # The driver's support for http:// addresses is a preview.
            if not login.uri.startswith(("bolt", "neo4j")):
                raise ValueError
            self._driver = neo4j.GraphDatabase.driver(
                login.uri,
                auth=(login.username, login.password) if login.password else None,
                connection_timeout=CONNECT_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                connection_acquisition_timeout=2 * CONNECT_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError):
            raise NewskgError(
                f"'{login.uri.partition('?')[0]}' is not a Neo4j address. Set NEO4J_URI to one "
                "such as bolt://localhost:7687 or neo4j+s://HOST."
            ) from None

    def close(self) -> None:
        self._driver.close()

    def state(self) -> GraphState:
        with self.session() as session:
            record = session.run(statement("read_state")).single()
        return GraphState.from_json(record["state"] if record else None)

    @contextmanager
    def session(
        self, mode: str = neo4j.READ_ACCESS, fetch: int = FETCH_ROWS, timed: bool = False
    ) -> Iterator[neo4j.Session]:
        """A session in which the driver's errors become ours.

        `timed` says that the caller sets its own time limit, and expects a TimeoutError at it.
        """
        # In a cluster, a read then waits for this store's own writes. An import would void them.
        bookmarks = self._driver.execute_query_bookmark_manager if self.shared else None
        try:
            with self._driver.session(
                database=self._login.database,
                default_access_mode=mode,
                fetch_size=fetch,
                bookmark_manager=bookmarks,
            ) as session:
                yield session
        except exceptions.Neo4jError as error:
            raise self._explained(error, timed) from None
        except (exceptions.DriverError, OSError) as error:
            reason = str(error).splitlines()[0].rstrip(":.")
            raise Unavailable(
                f"Cannot reach {self.description} ({reason}). Check that it is running, and that "
                "NEO4J_URI or graph.uri names its Bolt port."
            ) from None

    def _explained(self, error: exceptions.Neo4jError, timed: bool) -> Exception:
        code, message = error.code or "", (error.message or "").strip()
        # A transaction that runs out of time while it takes a lock reports only the latter.
        if "TransactionTimedOut" in code or "LockClientStopped" in code:
            if timed:
                return TimeoutError()
            return NewskgError(
                f"{self.description} stopped a transaction at the server's own time limit.",
                terminal="Raise its setting db.transaction.timeout, and run the command again.",
            )
        if "OutOfMemory" in code:
            setting = (
                "the server's db.memory.transaction.max"
                if self.shared
                else "query_megabytes under [graph] in newskg.toml and restart that server"
            )
            return NewskgError(
                f"The query was stopped at the memory limit of {self.description}.",
                terminal=f"Narrow it, or raise {setting}.",
                web="Narrow it.",
            )
        if isinstance(error, exceptions.AuthError) or "AuthenticationRateLimit" in code:
            return Unavailable(
                f"{self.description} refused the password of '{self._login.username}'. "
                f"Check {self._login.password_file or 'NEO4J_USERNAME and NEO4J_PASSWORD'}."
            )
        if "DatabaseNotFound" in code:
            return Unavailable(
                f"{self.description} has no database '{self._login.database}'. "
                "Check NEO4J_DATABASE, or database under [graph] in newskg.toml."
            )
        if "ConstraintValidationFailed" in code:
            return NewskgError(
                f"A constraint of yours in {self.description} forbids a node of this graph: "
                f"{message}. Give newskg a database of its own (NEO4J_DATABASE, or `newskg neo4j "
                "start`), or drop the constraint; then run `newskg build` again."
            )
        if "SyntaxError" in code or "SemanticError" in code:
            return NewskgError(f"Invalid Cypher: {_without_explain(message)}")
        if ".Statement." in code:
            return NewskgError(f"The query failed: {message}")
        return NewskgError(f"{self.description} answered: {message}")

    def _rows(self, text: str, parameters: dict[str, Any], limit: int, trusted: bool) -> Rows:
        seconds = self.settings.query_seconds

        def run() -> Rows:
            with self.session(fetch=QUERY_FETCH_ROWS, timed=True) as session:
                transaction = session.begin_transaction(timeout=seconds)
                try:
                    if not trusted:
                        _check_plan(transaction.run(EXPLAIN + text, parameters).consume())
                    result = transaction.run(text, parameters)
                    columns = result.keys()
                    records = _held(islice(result, limit), self.settings.query_megabytes)
                finally:
                    # Nothing was written, and a failure here would hide why the query ended.
                    with suppress(exceptions.DriverError):
                        transaction.close()
            rows = (dict(zip(columns, record, strict=True)) for record in records)
            return Rows(rows, columns)

        return _within(seconds, run)

    def _frames(self, text: str, columns: "pl.Schema") -> Iterator["pl.DataFrame"]:
        import polars as pl

        with self.session() as session:
            records = iter(session.run(text))
            while batch := list(islice(records, FETCH_ROWS)):
                values = map(list, zip(*batch, strict=True))
                yield pl.DataFrame(dict(zip(columns, values, strict=True)), columns)

    def _writer(self, load: "Load") -> "GraphWriter":
        from cypher.neo4j import writer
        from cypher.neo4j.writer import Neo4jWriter

        if writer.suits(self, load.target):
            return writer.ImportingWriter(self, load)
        return Neo4jWriter(self, load)


def _held(records: Iterator[neo4j.Record], megabytes: int) -> list[list[Any]]:
    """The records as plain values. The server streams them, so its own limit does not see them."""
    rows, room = [], megabytes * 2**20
    for record in records:
        rows.append([plain(value) for value in record])
        if (room := room - size(rows[-1])) < 0:
            raise MemoryError
    return rows


def _check_plan(summary: neo4j.ResultSummary) -> None:
    """Refuse by the server's own reading of the query, whatever the guard made of its text."""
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
            if name.lower() not in PROCEDURES:
                raise guard.refusal(f"calls the procedure {name}")


def _without_explain(message: str) -> str:
    """A syntax error as it would read had the query not been explained first."""
    place = re.search(r" \(line (\d+), column (\d+) \(offset: \d+\)\)", message)
    if place is None:
        return message
    line, column = map(int, place.groups())
    shift = len(EXPLAIN) if line == 1 else 0
    return f"{message[: place.start()]} (line {line}, column {column - shift})"


def _within(seconds: float, work: Callable[[], Rows]) -> Rows:
    """The server's own time limit does not stop one long expression, so we stop waiting."""
    outcome: Future[Rows] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(timeout=seconds)
