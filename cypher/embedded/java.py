"""Values between Python and ArcadeDB. Only the engine's process imports this."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

from jpype import JArray, JClass

from cypher import values
from newsdata.errors import NewskgError

CYPHER = "com.arcadedb.query.opencypher"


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
            return JClass(f"{CYPHER}.temporal.CypherDuration")(*parts)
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
    return JClass(f"{CYPHER}.temporal.Cypher{kind}").parse(value.isoformat())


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
        f"{CYPHER}.traversal.TraversalPath": _path,
        f"{CYPHER}.temporal.CypherDuration": _duration,
        f"{CYPHER}.temporal.CypherTemporalValue": lambda value: from_java(value.getValue()),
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
    labels = JClass(f"{CYPHER}.Labels").getLabels(vertex)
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
