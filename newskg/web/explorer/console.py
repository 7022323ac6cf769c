"""The staff's Cypher console: its examples, and a query's result as a table and a drawing."""

import json
import time
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from cypher import NamedQuery
from cypher.guard import check_value
from cypher.named import parse_query
from cypher.spelling import misspellings
from cypher.values import Node
from newsdata.errors import NewskgError
from newskg.graph import Graph
from newskg.web.explorer import drawings

ROWS_SHOWN = 500
LONGEST_CELL = 1_000
# A long query can return any number of columns.
COLUMNS_SHOWN = 50
DEFAULT_QUERY = """\
MATCH (p:Person)-[r:LEADS]->(o:Organization)
WHERE NOT r.former
RETURN p, r, o
ORDER BY r.support DESC
LIMIT 25"""


class Cell(NamedTuple):
    text: str
    kind: str
    entity_id: str | None = None


@dataclass(frozen=True)
class ConsoleResult:
    columns: list[str]
    rows: list[list[Cell]]
    more_rows: bool
    more_columns: bool
    milliseconds: int
    drawing: str | None
    undrawn: int
    misspellings: list[str]


def example_fields(query: NamedQuery) -> dict[str, str]:
    """The form's fields for a shipped query. A parameter with no default is left to fill in."""
    values = {
        each.name: "" if each.required else each.default and each.read(each.default)
        for each in query.parameters
    }
    return {"query": query.text, "parameters": json.dumps(values) if values else ""}


def run_query(graph: Graph, text: str, parameters: dict[str, Any]) -> ConsoleResult:
    for name, value in parameters.items():
        check_value(name, value)
    parameters = parameters | _declared_parameters(graph, text, parameters)
    started = time.perf_counter()
    rows = graph.query(text, parameters, first=ROWS_SHOWN)
    milliseconds = round(1000 * (time.perf_counter() - started))
    columns = rows.columns[:COLUMNS_SHOWN]
    cut = rows.truncated, columns != rows.columns
    table = [[_cell(row[column]) for column in columns] for row in rows]
    hints = misspellings(text, graph.query)
    return ConsoleResult(columns, table, *cut, milliseconds, *drawings.of_result(rows), hints)


def _declared_parameters(graph: Graph, text: str, given: dict[str, Any]) -> dict[str, Any]:
    """Convert the parameters that the query's first comment declares, as for a shipped query."""
    values = {}
    for parameter in parse_query("console", text).parameters:
        value = given.get(parameter.name)
        if value in (None, ""):
            if parameter.required:
                raise NewskgError(f'Fill in "{parameter.name}": {parameter.description}')
            value = parameter.default
        if value is not None and parameter.kind == "entity":
            value = graph.named("profile", {"entity": value})[0]["id"]
        values[parameter.name] = None if value is None else parameter.read(value)
    return values


def _cell(value: Any) -> Cell:
    if isinstance(value, Node) and "Entity" in value["labels"] and value.get("id"):
        return Cell(str(value.get("name")), "entity", str(value["id"]))
    if isinstance(value, str | date):
        text, kind = str(value), "text"
    else:
        text = json.dumps(value, ensure_ascii=False, default=str)
        kind = "number" if type(value) in (int, float) else "code"
    return Cell(text[:LONGEST_CELL] + "…" * (len(text) > LONGEST_CELL), kind)
