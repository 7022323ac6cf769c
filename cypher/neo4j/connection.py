"""The driver's values, as plain ones."""

import sys
from datetime import timezone
from typing import Any

from neo4j import graph, spatial, time

from cypher import values
from newsdata.errors import NewskgError


def plain(value: Any) -> Any:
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


def size(value: Any) -> int:
    """Roughly how many bytes a plain value takes."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return sys.getsizeof(value) + sum(map(size, inner))


def _native(value: Any) -> Any:
    """With the standard library's zones, where the driver gives those of pytz."""
    native = value.to_native()
    if getattr(native, "tzinfo", None) is None:
        return native
    return native.replace(tzinfo=timezone(native.utcoffset()))


def _properties(holder: Any) -> dict[str, Any]:
    return {key: plain(value) for key, value in holder.items()}
