"""What a store returns, as plain Python values that are the same for both stores."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

# Every node that newskg writes has this label.
OUR_LABEL = "Newskg"
# Internal properties, which results leave out.
BOOKKEEPING = frozenset({"_key", "_digest", "_names", "_state"})
# These keys come first in a map. The rest follow in alphabetical order.
LEADING = {"id": 0, "name": 1, "title": 1}


@dataclass(frozen=True)
class GraphState:
    """What a store records about its last load."""

    status: Literal["never built", "unfinished", "finished"] = "never built"
    build_id: str | None = None
    workspace_id: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    """The size of each table of the finished build."""
    edge_types: list[str] = field(default_factory=list)
    """The edge types that loads have written. An edge of any other type was made by the user."""
    writer: str | None = None
    """The id of the last load that changed anything."""

    @property
    def finished(self) -> bool:
        return self.status == "finished"

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | None) -> "GraphState":
        return cls(**json.loads(text)) if text else cls()


class Rows(list[dict[str, Any]]):
    """A query's rows. `columns` names them in order, even when there are no rows."""

    def __init__(self, rows: Iterable[dict[str, Any]] = (), columns: Iterable[str] = ()) -> None:
        super().__init__(rows)
        self.columns = list(columns)
        self.truncated = False
        """Whether more rows followed, which the caller did not ask for."""


def mapping(values: Mapping[str, Any]) -> dict[str, Any]:
    """A map without internal properties, and with its keys in a fixed order."""
    keys = sorted(values.keys() - BOOKKEEPING, key=lambda key: (LEADING.get(key, 2), key))
    return {key: values[key] for key in keys}


class Node(dict[str, Any]):
    """A node's labels and properties. `element` is the engine's id, valid within one result."""

    def __init__(self, element: str, labels: Iterable[str], properties: Mapping[str, Any]) -> None:
        super().__init__({"labels": sorted(set(labels) - {OUR_LABEL}), **mapping(properties)})
        self.element = element


class Relationship(dict[str, Any]):
    """A relationship's type and properties. `ends` are the `element`s of its start and its end."""

    def __init__(self, ends: tuple[str, str], kind: str, properties: Mapping[str, Any]) -> None:
        super().__init__({"type": kind, **mapping(properties)})
        self.ends, self.kind = ends, kind


def path(nodes: list[Node], relationships: list[Relationship]) -> list[dict]:
    """Alternating nodes and relationships. A relationship's `from` and `to` give its direction."""
    names = {node.element: node.get("id", node.get("name")) for node in nodes}
    steps: list[dict] = [*nodes[:1]]
    for step, node in zip(relationships, nodes[1:], strict=False):
        step["from"], step["to"] = map(names.get, step.ends)
        steps += [step, node]
    return steps


def point(srid: int | None, coordinates: list[float]) -> dict[str, Any]:
    return {"srid": srid, **dict(zip("xyz", coordinates, strict=False))}


def duration(months: int, days: int, nanoseconds: int) -> str:
    """ISO 8601 text, since a `timedelta` cannot hold months."""
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    years = int(months / 12)
    date = {"Y": years, "M": months - 12 * years, "D": days}
    clock = {"H": str(hours), "M": str(minutes), "S": f"{seconds}.{fraction:09}".rstrip("0")}
    sign = "-" if nanoseconds < 0 else ""
    date_part = "".join(f"{amount}{unit}" for unit, amount in date.items() if amount)
    clock_part = "".join(
        f"{sign}{amount.rstrip('.')}{unit}" for unit, amount in clock.items() if float(amount)
    )
    if not date_part and not clock_part:
        return "PT0S"
    return f"P{date_part}T{clock_part}".removesuffix("T")
