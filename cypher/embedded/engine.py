"""MERGED: write one docstring.

Values between Python and ArcadeDB. Only the engine's process imports this.

ArcadeDB runs what its files tell it to, and a workspace may have come from someone else.

The process that runs ArcadeDB. It reads calls from standard input, and ends when that closes.
"""

import json
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import jpype
from arcadedb_embedded.jvm import start_jvm
from jpype import JArray, JClass

from cypher import guard, values
from cypher.values import Rows
from newsdata.errors import NewskgError

CYPHER_PACKAGE = "com.arcadedb.query.opencypher"


def to_java(value: Any) -> Any:
    match value:
        case None:
            return None
        case str():
            return JClass("java.lang.String")(value)
        case bool():
            return JClass("java.lang.Boolean")(value)
        case int():
            return JClass("java.lang.Long")(value)
        case float():
            return JClass("java.lang.Double")(value)
        case datetime():
            kind = "DateTime" if value.tzinfo else "LocalDateTime"
        case date():
            kind = "Date"
        case time():
            kind = "Time" if value.tzinfo else "LocalTime"
        case timedelta():
            parts = 0, value.days, value.seconds, value.microseconds * 1000
            return JClass(f"{CYPHER_PACKAGE}.temporal.CypherDuration")(*parts)
        case dict():
            entries = JClass("java.util.LinkedHashMap")()
            for key, item in value.items():
                entries.put(key, to_java(item))
            return entries
        case _:
            items = JClass("java.util.ArrayList")()
            for item in value:
                items.add(to_java(item))
            return items
    # As Cypher's own type, a time keeps its zone.
    return JClass(f"{CYPHER_PACKAGE}.temporal.Cypher{kind}").parse(value.isoformat())


def from_java(value: Any) -> Any:
    kind: type = type(value)
    return None if value is None else _reader(kind)(value)


@cache
def _reader(kind: type) -> Callable[[Any], Any]:
    readers: dict[str, Callable[[Any], Any]] = {
        "java.lang.String": str,
        "java.lang.Boolean": bool,
        "java.lang.Double": float,
        "java.lang.Float": lambda value: float(str(value.toString())),
        "java.math.BigDecimal": lambda value: float(value.doubleValue()),
        "java.lang.Number": lambda value: int(value.longValue()),
        "com.arcadedb.graph.Vertex": _node,
        "com.arcadedb.graph.Edge": _relationship,
        f"{CYPHER_PACKAGE}.traversal.TraversalPath": _path,
        f"{CYPHER_PACKAGE}.temporal.CypherDuration": _duration,
        f"{CYPHER_PACKAGE}.temporal.CypherTemporalValue": lambda value: from_java(value.getValue()),
        "java.time.ZonedDateTime": lambda value: _iso(datetime, value.toOffsetDateTime()),
        "java.time.LocalDateTime": lambda value: _iso(datetime, value),
        "java.time.LocalDate": lambda value: _iso(date, value),
        "java.time.OffsetTime": lambda value: _iso(time, value),
        "java.time.LocalTime": lambda value: _iso(time, value),
        "java.util.Map": _map,
        "java.lang.Iterable": _items,
    }
    for name, reader in readers.items():
        if issubclass(kind, JClass(name)):
            return reader
    for primitive in (bool, int, float):
        if issubclass(kind, primitive):
            return primitive
    return _items if issubclass(kind, JArray) else str


def _iso(kind: type[date] | type[time], value: Any) -> date | time:
    try:
        return kind.fromisoformat(str(value.toString()))
    except ValueError:
        raise NewskgError(f"The query returns {value}, beyond the years 1 to 9999.") from None


def _items(items: Any) -> list[Any]:
    return [from_java(item) for item in items]


def _entries(entries: Any) -> dict[str, Any]:
    return {str(entry.getKey()): from_java(entry.getValue()) for entry in entries.entrySet()}


def _map(value: Any) -> dict[str, Any]:
    entries = _entries(value)
    if entries.keys() >= {"crs", "srid", "x", "y"}:  # ArcadeDB has no type for points.
        return values.point(entries["srid"], [entries[axis] for axis in "xyz" if axis in entries])
    return values.mapping(entries)


def _node(vertex: Any) -> dict[str, Any]:
    labels = JClass(f"{CYPHER_PACKAGE}.Labels").getLabels(vertex)
    return values.Node(
        str(vertex.getIdentity()), map(str, labels), _entries(vertex.propertiesAsMap())
    )


def _relationship(edge: Any) -> dict[str, Any]:
    ends = str(edge.getOut()), str(edge.getIn())
    return values.Relationship(ends, str(edge.getTypeName()), _entries(edge.propertiesAsMap()))


def _path(path: Any) -> list[dict]:
    return values.path(_items(path.getVertices()), _items(path.getEdges()))


def _duration(value: Any) -> str:
    nanoseconds = int(value.getSeconds()) * 10**9 + int(value.getNanosAdjustment())
    return values.duration(int(value.getMonths()), int(value.getDays()), nanoseconds)


# The parts that newskg leaves empty. The last could turn back on the reading of files and URLs.
SCHEMA = ("triggers", "functions", "materializedViews", "continuousAggregates")
EMPTY = {"schema.json": SCHEMA, "schema.prev.json": SCHEMA, "configuration.json": ["configuration"]}


def refuse_programs(database: Path) -> None:
    for name, parts in EMPTY.items():
        try:
            content = json.loads((database / name).read_bytes())
            found = [part for part in parts if content.get(part)]
        except FileNotFoundError:
            continue
        # ArcadeDB reads more than JSON, so what cannot be read here cannot be vouched for.
        except (ValueError, AttributeError, RecursionError):
            found = ["damage"]
        if found:
            raise NewskgError(
                f"The embedded store's {name} has {found[0]} that newskg did not write. Delete "
                "the workspace's `graph/store` folder and run `newskg build`."
            )


CYPHER = "opencypher"
JSON_ROWS = 50_000
JVM_ARGUMENTS = [
    # Commands are short: the optimising compiler and a parallel collector do not pay.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    # Verifying the classes of our own dependency would take a sixth of a query's time.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-Xms256m",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    f"-Djava.util.logging.config.file={Path(__file__).with_name('logging.properties')}",
    "-Duser.timezone=UTC",
    "-Duser.language=en",
    "-Duser.country=US",
]
SETTINGS = {
    "OPENCYPHER_LOAD_CSV_ALLOW_FILE_URLS": False,
    "OPENCYPHER_LOAD_CSV_ALLOW_REMOTE_URLS": False,
    "POLYGLOT_ENGINE_ENABLED": False,
    # Writes go to a copy, which is flushed to disk whole or else thrown away.
    "TX_WAL": False,
    "DATE_TIME_IMPLEMENTATION": "java.time.ZonedDateTime",
}


class Database:
    """One open database at a time."""

    def __init__(self) -> None:
        self._database: Any = None
        self._result: Any = None
        self._batch: Any = None

    def open(self, path: str, writable: bool) -> None:
        self.close()
        refuse_programs(Path(path))
        factory = JClass("com.arcadedb.database.DatabaseFactory")(path)
        modes = JClass("com.arcadedb.engine.ComponentFile$MODE")
        if not writable:
            self._database = factory.open(modes.READ_ONLY)
        else:
            self._database = factory.open() if factory.exists() else factory.create()

    def close(self) -> None:
        self._end_batch()
        database, self._database = self._database, None
        if database is not None:
            database.close()

    def rows(self, text: str, parameters: dict[str, Any], limit: int) -> Rows:
        parsed = self._database.getCypherStatementCache().get(text)
        if not parsed.isReadOnly() or parsed.isServerControlStatement():
            raise guard.refusal("writes")
        returned = parsed.getReturnClause()
        columns = []
        if returned is not None and not returned.isReturnAll():
            columns = [str(item.getOutputName()) for item in returned.getReturnItems()]
        rows: list[dict[str, Any]] = []
        with self._database.query(CYPHER, text, to_java(parameters)) as result:
            while len(rows) < limit and result.hasNext():
                row = result.next()
                columns = columns or sorted(map(str, row.getPropertyNames()))
                rows.append({name: from_java(row.getProperty(name)) for name in columns})
        return Rows(rows, columns)

    def start_stream(self, text: str, parameters: dict[str, Any]) -> None:
        self._end_batch()
        self._result = self._database.query(CYPHER, text, _from_json(json.dumps(parameters)))

    def next_json(self) -> bytes:
        """The stream's next rows, serialised in Java: one crossing, not one for each value."""
        batcher = JClass("com.arcadedb.python.RowBatcher")
        return str(batcher.nextJsonBatch(self._result, JSON_ROWS)).encode()

    def rehearse(self, path: str, texts: list[str]) -> None:
        """Java loads classes and builds its parser on first use, which takes most of a second."""
        self.open(path, writable=False)
        for text in texts:
            self._database.getCypherStatementCache().get(text)
        self.close()

    def define(self, text: str) -> None:
        self._database.command(CYPHER, text, to_java({})).close()

    def declare(self, family: str, kind: str, properties: dict[str, str]) -> None:
        """Make sure of a `Vertex` or `Edge` type, and of its properties' types."""
        schema = self._database.getSchema()

        def change() -> None:
            declared = getattr(schema, f"getOrCreate{family}Type")(kind)
            for name, value_type in properties.items():
                declared.getOrCreateProperty(name, value_type)

        schema.bulkChange(change)

    def define_labels(self, labels: list[str]) -> str:
        """The name of ArcadeDB's type for nodes with all of these labels."""
        composite = JClass("com.arcadedb.query.opencypher.Labels").ensureCompositeType
        return str(composite(self._database.getSchema(), to_java(labels)))

    def write(self, text: str, rows: str, parameters: dict[str, Any]) -> None:
        self._end_batch()
        values = _from_json(f'{{"rows": {rows}, "others": {json.dumps(parameters)}}}')
        values.putAll(values.remove("others"))
        self._database.begin()
        with self._database.command(CYPHER, text, values) as result:
            while result.hasNext():
                result.next()
        self._database.commit()

    def create_nodes(self, kind: str, rows: str) -> list[str]:
        """Returns their addresses."""
        batcher = JClass("com.arcadedb.python.VertexBatcher")
        return str(batcher.createVerticesJson(self._bulk(), kind, rows)).split(";")

    def create_edges(self, kind: str, rows: str) -> None:
        JClass("com.arcadedb.python.EdgeBatcher").newEdgesJson(self._bulk(), kind, rows)

    def _bulk(self) -> Any:
        if self._batch is None:
            builder = JClass("com.arcadedb.graph.GraphBatch").builder(self._database)
            self._batch = builder.withLightEdges(False).withParallelFlush(False).build()
        return self._batch

    def _end_batch(self) -> None:
        batch, self._batch = self._batch, None
        if batch is not None:
            batch.close()


def _from_json(text: str) -> Any:
    """A Java map, at one crossing."""
    return JClass("com.arcadedb.serializer.json.JSONObject")(text).toMap()


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Java logs to standard output.
    calls: queue.SimpleQueue[tuple[str, tuple, bool]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, calls), daemon=True).start()
    _start_java()
    database = Database()
    while True:
        method, arguments, answered = calls.get()
        try:
            result = getattr(database, method)(*arguments)
        except jpype.JException as error:
            result = _explained(error, method)
        except UnicodeError:
            result = NewskgError("The query cuts a character, such as an emoji, in half.")
        except NewskgError as error:
            result = error
        if answered:
            pickle.dump(result, replies)
            replies.flush()


def _listen(requests: BinaryIO, calls: queue.SimpleQueue) -> None:
    """On a thread of its own, so that even a busy engine ends when its caller is killed."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(0)


def _start_java() -> None:
    os.environ.setdefault("ARCADEDB_JVM_ERROR_FILE", os.devnull)
    start_jvm(jvm_args=JVM_ARGUMENTS)
    configuration = JClass("com.arcadedb.GlobalConfiguration")
    for name, value in SETTINGS.items():
        getattr(configuration, name).setValue(value)


def _explained(error: Any, method: str) -> NewskgError:
    cause = error
    while cause.getCause() is not None and "Parsing" not in str(cause.getClass().getName()):
        cause = cause.getCause()
    kind = str(cause.getClass().getSimpleName())
    message = str(cause.getMessage() or kind)
    if method != "rows":
        return NewskgError(
            f"The embedded store failed ({kind}: {message}). Check that the disk has room. If the "
            "store is damaged, delete the workspace's `graph/store` folder and run `newskg build`."
        )
    if "Parsing" in kind or "Semantic" in kind:
        return NewskgError(f"Invalid Cypher: {message}")
    return NewskgError(f"The query failed: {message}")
