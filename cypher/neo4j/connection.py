"""A connection to Neo4j. It turns the driver's errors into ours, and its values into plain ones."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timezone
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import neo4j
from neo4j import exceptions, graph, spatial, time

from cypher import values
from newsdata.errors import NewskgError, Unavailable

if TYPE_CHECKING:
    import polars as pl

CONNECT_SECONDS = 15
# A load survives a restart of the server that takes less time than this.
RETRY_SECONDS = 30
FETCH_ROWS = 20_000
# A user's query is first run with this prefix, to check its plan.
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
    """Set only for the private server."""


class Neo4jConnection:
    """A driver for one server. It connects on first use."""

    def __init__(self, login: Login) -> None:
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

    @contextmanager
    def session(
        self, mode: str = neo4j.READ_ACCESS, fetch: int = FETCH_ROWS, timed: bool = False
    ) -> Iterator[neo4j.Session]:
        """A session in which the driver's errors become ours.

        `timed` says that the caller sets its own time limit, and expects a TimeoutError at it.
        """
        # With bookmarks, a read in a cluster waits for this connection's own writes. The private
        # server gets none, because an offline import makes them invalid.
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
            raise self._translate_error(error, timed) from None
        except (exceptions.DriverError, OSError) as error:
            reason = str(error).splitlines()[0].rstrip(":.")
            raise Unavailable(
                f"Cannot reach {self.description} ({reason}). Check that it is running, and that "
                "NEO4J_URI or graph.uri names its Bolt port."
            ) from None

    def frames(self, text: str, columns: "pl.Schema") -> Iterator["pl.DataFrame"]:
        """All rows of a statement, in batches, with no limit on time."""
        import polars as pl

        with self.session() as session:
            records = iter(session.run(text))
            while batch := list(islice(records, FETCH_ROWS)):
                lists = map(list, zip(*batch, strict=True))
                yield pl.DataFrame(dict(zip(columns, lists, strict=True)), columns)

    def _translate_error(self, error: exceptions.Neo4jError, timed: bool) -> Exception:
        code, message = error.code or "", (error.message or "").strip()
        # A transaction that times out while it waits for a lock reports only LockClientStopped.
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


def plain(value: Any) -> Any:
    """A value from the driver, in the form that `cypher.values` defines."""
    match value:
        case None | str() | int() | float():
            return value
        case graph.Node():
            return values.Node(value.element_id, value.labels, _properties(value))
        case graph.Relationship():
            start, end = (node.element_id for node in value.nodes if node is not None)
            return values.Relationship((start, end), value.type, _properties(value))
        case graph.Path():
            return values.path(plain(value.nodes), plain(value.relationships))
        case time.Duration():
            nanoseconds = value.seconds * 10**9 + value.nanoseconds
            return values.duration(value.months, value.days, nanoseconds)
        case time.Date() | time.Time() | time.DateTime():
            return _native(value)
        case spatial.Point():
            return values.point(value.srid, list(value))
        case list() | tuple():
            return [plain(item) for item in value]
        case dict():
            return values.mapping(_properties(value))
    raise NewskgError(
        f"The query returns a {type(value).__name__}, which has no plain form. Use toString()."
    )


def _native(value: Any) -> Any:
    """A date or time with a zone from the standard library. The driver's zones are from pytz."""
    native = value.to_native()
    if getattr(native, "tzinfo", None) is None:
        return native
    return native.replace(tzinfo=timezone(native.utcoffset()))


def _properties(holder: Any) -> dict[str, Any]:
    return {key: plain(value) for key, value in holder.items()}


def _without_explain(message: str) -> str:
    """Correct the column number in a syntax error for the EXPLAIN prefix."""
    place = re.search(r" \(line (\d+), column (\d+) \(offset: \d+\)\)", message)
    if place is None:
        return message
    line, column = map(int, place.groups())
    shift = len(EXPLAIN) if line == 1 else 0
    return f"{message[: place.start()]} (line {line}, column {column - shift})"
