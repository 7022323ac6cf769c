"""The child process that runs ArcadeDB, and converts values between Java and Python.

It reads pickled method calls from standard input, and ends when that input closes.
`cypher.embedded.process` is the parent's side.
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
from arcadedb_embedded.jvm import get_bundled_jre_lib_path, get_jar_path
from jpype import JArray, JClass

from cypher import guard, values
from cypher.values import Rows
from newsdata.errors import NewskgError

LANGUAGE = "opencypher"
CYPHER_PACKAGE = "com.arcadedb.query.opencypher"
JSON_ROWS = 50_000

# The sections of ArcadeDB's files that newskg leaves empty. `configuration` is among them because
# it could let queries read files and URLs again.
CODE_SECTIONS = ("triggers", "functions", "materializedViews", "continuousAggregates")
MUST_BE_EMPTY = {
    "schema.json": CODE_SECTIONS,
    "schema.prev.json": CODE_SECTIONS,
    "configuration.json": ["configuration"],
}

SETTINGS = {
    "OPENCYPHER_LOAD_CSV_ALLOW_FILE_URLS": False,
    "OPENCYPHER_LOAD_CSV_ALLOW_REMOTE_URLS": False,
    "POLYGLOT_ENGINE_ENABLED": False,
    # No write-ahead log: a load writes to a copy, which is either flushed whole or discarded.
    "TX_WAL": False,
    # By default all of a query's `=~` share one second. Our own time limit kills the process.
    "COMMAND_REGEX_TIMEOUT": 0,
    "DATE_TIME_IMPLEMENTATION": "java.time.ZonedDateTime",
}


def serve(java_options: list[str]) -> None:
    """Start Java, then run the parent's calls one by one."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Java logs to standard output.
    calls: queue.SimpleQueue[tuple[str, tuple, bool]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, calls), daemon=True).start()
    _start_java(java_options)
    database = ArcadeDatabase()
    while True:
        method, arguments, wants_reply = calls.get()
        try:
            result = getattr(database, method)(*arguments)
        except jpype.JException as error:
            result = _translate_error(error, method)
        except UnicodeError:
            result = NewskgError("The query cuts a character, such as an emoji, in half.")
        except NewskgError as error:
            result = error
        if wants_reply:
            pickle.dump(result, replies)
            replies.flush()


class ArcadeDatabase:
    """The methods that the parent can call. One database is open at a time."""

    def __init__(self) -> None:
        self._database: Any = None
        self._result: Any = None
        self._batch: Any = None
        self._opened: tuple[str, bool] | None = None

    def open(self, path: str, writable: bool) -> None:
        if self._opened == (path, writable):
            return
        self.close()
        _refuse_stored_code(Path(path))
        factory = JClass("com.arcadedb.database.DatabaseFactory")(path)
        modes = JClass("com.arcadedb.engine.ComponentFile$MODE")
        if not writable:
            self._database = factory.open(modes.READ_ONLY)
        else:
            self._database = factory.open() if factory.exists() else factory.create()
        self._opened = path, writable

    def close(self) -> None:
        self._opened = None
        self._end_batch()
        database, self._database = self._database, None
        if database is not None:
            database.close()

    def exit(self) -> None:
        JClass("java.lang.System").exit(0)

    def rows(self, text: str, parameters: dict[str, Any], limit: int) -> Rows:
        parsed = self._database.getCypherStatementCache().get(text)
        if not parsed.isReadOnly() or parsed.isServerControlStatement():
            raise guard.refusal("writes")
        returned = parsed.getReturnClause()
        columns = []
        if returned is not None and not returned.isReturnAll():
            columns = [str(item.getOutputName()) for item in returned.getReturnItems()]
        rows: list[dict[str, Any]] = []
        with self._database.query(LANGUAGE, text, _to_java(parameters)) as result:
            while len(rows) < limit and result.hasNext():
                row = result.next()
                columns = columns or sorted(map(str, row.getPropertyNames()))
                rows.append({name: _from_java(row.getProperty(name)) for name in columns})
        return Rows(rows, columns)

    def start_stream(self, text: str, parameters: dict[str, Any]) -> None:
        self._end_batch()
        self._result = self._database.query(LANGUAGE, text, _from_json(json.dumps(parameters)))

    def next_json(self) -> bytes:
        """The stream's next rows. Java serialises them, which avoids a Java call for each value."""
        batcher = JClass("com.arcadedb.python.RowBatcher")
        return str(batcher.nextJsonBatch(self._result, JSON_ROWS)).encode()

    def warm_up(self, path: str, texts: list[str]) -> None:
        """Open a database and parse some statements now, because the first parses are slow."""
        self.open(path, writable=False)
        for text in texts:
            self._database.getCypherStatementCache().get(text)

    def define(self, text: str) -> None:
        self._database.command(LANGUAGE, text, _to_java({})).close()

    def declare(self, family: str, kind: str, properties: dict[str, str]) -> None:
        """Create a `Vertex` or `Edge` type and its typed properties, unless they exist."""
        schema = self._database.getSchema()

        def change() -> None:
            declared = getattr(schema, f"getOrCreate{family}Type")(kind)
            for name, value_type in properties.items():
                declared.getOrCreateProperty(name, value_type)

        schema.bulkChange(change)

    def define_labels(self, labels: list[str]) -> str:
        """The name of ArcadeDB's type for nodes with all of these labels."""
        composite = JClass("com.arcadedb.query.opencypher.Labels").ensureCompositeType
        return str(composite(self._database.getSchema(), _to_java(labels)))

    def write(self, text: str, rows: str, parameters: dict[str, Any]) -> None:
        self._end_batch()
        arguments = _from_json(f'{{"rows": {rows}, "others": {json.dumps(parameters)}}}')
        arguments.putAll(arguments.remove("others"))
        self._database.begin()
        with self._database.command(LANGUAGE, text, arguments) as result:
            while result.hasNext():
                result.next()
        self._database.commit()

    def create_nodes(self, kind: str, rows: str) -> list[str]:
        """Create nodes with the bulk loader, and return their record ids."""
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


def _listen(requests: BinaryIO, calls: queue.SimpleQueue) -> None:
    """Read calls on a separate thread, so that even a busy engine ends when its parent does."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(0)


def _start_java(options: list[str]) -> None:
    # Sorted, because an AOT cache is valid for one order only.
    jars = sorted(Path(get_jar_path()).glob("*.jar"))
    jpype.startJVM(get_bundled_jre_lib_path(), *options, classpath=jars, interrupt=False)
    configuration = JClass("com.arcadedb.GlobalConfiguration")
    for name, value in SETTINGS.items():
        getattr(configuration, name).setValue(value)


def _translate_error(error: Any, method: str) -> NewskgError:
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


def _refuse_stored_code(database: Path) -> None:
    """ArcadeDB runs the code in its files, and a workspace may have come from someone else."""
    for name, parts in MUST_BE_EMPTY.items():
        try:
            content = json.loads((database / name).read_bytes())
            found = [part for part in parts if content.get(part)]
        except FileNotFoundError:
            continue
        # ArcadeDB accepts more than strict JSON, so a file that we cannot parse may be unsafe.
        except (ValueError, AttributeError, RecursionError):
            found = ["damage"]
        if found:
            raise NewskgError(
                f"The embedded store's {name} has {found[0]} that newskg did not write. Delete "
                "the workspace's `graph/store` folder and run `newskg build`."
            )


def _from_json(text: str) -> Any:
    """Build a Java map in a single call into Java."""
    return JClass("com.arcadedb.serializer.json.JSONObject")(text).toMap()


def _to_java(value: Any) -> Any:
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
                entries.put(key, _to_java(item))
            return entries
        case _:
            items = JClass("java.util.ArrayList")()
            for item in value:
                items.add(_to_java(item))
            return items
    # As Cypher's own type, a time keeps its zone.
    return JClass(f"{CYPHER_PACKAGE}.temporal.Cypher{kind}").parse(value.isoformat())


def _from_java(value: Any) -> Any:
    kind: type = type(value)
    return None if value is None else _converter(kind)(value)


@cache
def _converter(kind: type) -> Callable[[Any], Any]:
    converters: dict[str, Callable[[Any], Any]] = {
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
        f"{CYPHER_PACKAGE}.temporal.CypherTemporalValue": lambda value: _from_java(
            value.getValue()
        ),
        "java.time.ZonedDateTime": lambda value: _iso(datetime, value.toOffsetDateTime()),
        "java.time.LocalDateTime": lambda value: _iso(datetime, value),
        "java.time.LocalDate": lambda value: _iso(date, value),
        "java.time.OffsetTime": lambda value: _iso(time, value),
        "java.time.LocalTime": lambda value: _iso(time, value),
        "java.util.Map": _map,
        "java.lang.Iterable": _items,
    }
    for name, converter in converters.items():
        if issubclass(kind, JClass(name)):
            return converter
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
    return [_from_java(item) for item in items]


def _entries(entries: Any) -> dict[str, Any]:
    return {str(entry.getKey()): _from_java(entry.getValue()) for entry in entries.entrySet()}


def _map(value: Any) -> dict[str, Any]:
    entries = _entries(value)
    if entries.keys() >= {"crs", "srid", "x", "y"}:  # ArcadeDB has no type for points.
        return values.point(entries["srid"], [entries[axis] for axis in "xyz" if axis in entries])
    return values.mapping(entries)


def _node(vertex: Any) -> dict[str, Any]:
    labels = JClass(f"{CYPHER_PACKAGE}.Labels").getLabels(vertex)
    properties = _entries(vertex.propertiesAsMap())
    return values.Node(str(vertex.getIdentity()), map(str, labels), properties)


def _relationship(edge: Any) -> dict[str, Any]:
    ends = str(edge.getOut()), str(edge.getIn())
    return values.Relationship(ends, str(edge.getTypeName()), _entries(edge.propertiesAsMap()))


def _path(path: Any) -> list[dict]:
    return values.path(_items(path.getVertices()), _items(path.getEdges()))


def _duration(value: Any) -> str:
    nanoseconds = int(value.getSeconds()) * 10**9 + int(value.getNanosAdjustment())
    return values.duration(int(value.getMonths()), int(value.getDays()), nanoseconds)
