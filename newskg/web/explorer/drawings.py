"""What `explorer.js` draws: nodes, and the lines between them."""

import json
from collections.abc import Iterable
from typing import Any

from cypher.values import Node
from newsdata.ontology import CO_OCCURS, ENTITY_TYPES
from newskg.results import Results
from newskg.results.elements import elements
from newskg.results.text import name_of
from newskg.web.explorer.claims import Claim, Row

MOST_NODES = 200


def of_claims(claims: Iterable[Claim], *entities: Row) -> str:
    """One line for each pair: its first claim."""
    nodes = {entity["id"]: entity for entity in entities}
    lines: dict[frozenset[str], dict[str, Any]] = {}
    for claim in claims:
        ends = claim.subject["id"], claim.object["id"]
        nodes |= dict(zip(ends, (claim.subject, claim.object), strict=True))
        phrase = claim.phrase + " (former)" * bool(claim.former)
        line = {"from": ends[0], "to": ends[1], "phrase": None if claim.together else phrase}
        lines.setdefault(frozenset(ends), line)
    drawn = [_node(key, e["name"], e["type"], e["articles"]) for key, e in nodes.items()]
    return json.dumps({"nodes": drawn, "lines": list(lines.values())})


def of_result(rows: Results[dict[str, Any]]) -> tuple[str | None, int]:
    """A query's nodes, relationships and paths, if it has any, and how many nodes are left out.

    The shipped queries give edges as columns, and those are drawn too.
    """
    nodes: dict[str, dict[str, Any]] = {}
    kinds: dict[tuple[str, str], dict[str, None]] = {}
    for element in elements(rows, rows.columns):
        if isinstance(element, Node):
            labels = element["labels"] or ["Node"]
            kind = next((label for label in labels if label in ENTITY_TYPES), labels[0])
            name = name_of(element) or kind
            nodes[element.element] = _node(element.element, name, kind, element.get("articles"))
        else:
            phrase = element.get("predicate") or element.kind
            kinds.setdefault(element.ends, {})[str(phrase)] = None
    drawn = dict(list(nodes.items())[:MOST_NODES])
    lines = [
        {"from": start, "to": end, "phrase": ", ".join(k for k in names if k != CO_OCCURS) or None}
        for (start, end), names in kinds.items()
        if start in drawn and end in drawn
    ]
    drawing = json.dumps({"nodes": list(drawn.values()), "lines": lines}) if drawn else None
    return drawing, len(nodes) - len(drawn)


def _node(key: str, name: Any, kind: str, articles: Any) -> dict[str, Any]:
    # On a shared server, a node may be somebody else's, with anything in its properties.
    count = articles if isinstance(articles, int) and articles > 0 else 0
    return {"id": key, "name": str(name), "type": kind, "articles": count}
