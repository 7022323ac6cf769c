"""Finding the nodes and relationships in rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from cypher.values import Node, Relationship

Element = Node | Relationship

# The shipped queries, facts and suggestions give an edge as these columns.
EDGE_COLUMNS = frozenset({"subject_id", "relation", "object_id"})
# The same edge may be a hop of several paths.
NOT_OF_THE_EDGE = EDGE_COLUMNS | {"subject", "object", "path", "hop"}
OF_A_NEIGHBOUR = frozenset({"id", "name", "type", "articles"})


def elements(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[Element]:
    """Each of them as often as the rows hold it, however deep in a cell."""
    find = _of_columns if EDGE_COLUMNS.issubset(columns) else _within
    return (element for row in rows for element in find(row))


def _of_columns(row: Mapping[str, Any]) -> Iterator[Element]:
    for end in ("subject", "object"):
        if (entity := row[f"{end}_id"]) is not None:
            yield Node(str(entity), ["Entity"], {"id": str(entity), "name": row.get(end)})
    if all(row[name] is not None for name in EDGE_COLUMNS):
        ends = str(row["subject_id"]), str(row["object_id"])
        others = NOT_OF_THE_EDGE | OF_A_NEIGHBOUR if row.get("id") in ends else NOT_OF_THE_EDGE
        properties = {name: value for name, value in row.items() if name not in others}
        yield Relationship(ends, str(row["relation"]), properties)


def _within(value: Any) -> Iterator[Element]:
    if isinstance(value, Element):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)
