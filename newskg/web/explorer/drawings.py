"""The JSON that `explorer.js` draws: nodes, the lines between them, and the page each one opens."""

import json
from collections.abc import Iterable
from typing import Any

from django.urls import reverse

from cypher.values import Node
from newsdata.ontology import CO_OCCURS, ENTITY_TYPES, RELATION_TYPES
from newskg.results import Results
from newskg.results.conversions import elements
from newskg.results.display import name_of
from newskg.visibility import Row
from newskg.web.explorer.claims import Claim, Viewer, evidence_url

MAX_NODES = 200
PAGES = {
    "Entity": "explorer:entity",
    "Article": "site:article",
    "Fact": "explorer:fact",
    "NewsEvent": "explorer:event",
    "Quote": "explorer:quote",
    "Story": "explorer:story",
}


def of_claims(viewer: Viewer, claims: Iterable[Claim], *entities: Row) -> str:
    """A line for each claim. Of several with the same ends, the page draws only the first."""
    nodes = {entity["id"]: entity for entity in entities}
    lines = []
    for claim in claims:
        ends = claim.subject["id"], claim.object["id"]
        nodes |= dict(zip(ends, (claim.subject, claim.object), strict=True))
        # A built-in relation that has ended is in the past tense already.
        ended = claim.former and claim.relation not in RELATION_TYPES
        note = claim.status or ("former" if ended else None)
        phrase = f"{claim.phrase} ({note})" if note else claim.phrase
        lines.append(_line(ends, None if claim.is_co_occurrence else phrase, claim.url))
    drawn = [
        _node(key, e["name"], e["type"], e["articles"], reverse("explorer:entity", args=[key]))
        | {"qualifier": viewer.namesakes.qualifier(key)}
        for key, e in nodes.items()
    ]
    return json.dumps({"nodes": drawn, "lines": lines})


def of_result(rows: Results[dict[str, Any]]) -> tuple[str | None, int]:
    """Draw a query's nodes, relationships and paths. Also return how many nodes did not fit.

    The shipped queries give edges as columns, and such edges are drawn too.
    """
    nodes: dict[str, dict[str, Any]] = {}
    entities: dict[str, str] = {}
    kinds: dict[tuple[str, str], dict[str, None]] = {}
    for element in elements(rows, rows.columns):
        if isinstance(element, Node):
            labels = element["labels"] or ["Node"]
            kind = next((label for label in labels if label in ENTITY_TYPES), labels[0])
            name = name_of(element) or kind
            key, count = element.element, element.get("articles")
            nodes[key] = _node(key, name, kind, count, _page_of(element))
            if "Entity" in labels and element.get("id"):
                entities[key] = str(element["id"])
        else:
            phrase = element.get("predicate") or element.kind
            kinds.setdefault(element.ends, {})[str(phrase)] = None
    drawn = dict(list(nodes.items())[:MAX_NODES])
    lines = []
    for (start, end), names in kinds.items():
        if start in drawn and end in drawn:
            label = ", ".join(name for name in names if name != CO_OCCURS) or None
            # A line that does not join two entities, such as MENTIONS, leads to its start.
            address = drawn[start]["address"]
            if start in entities and end in entities:
                address = evidence_url(entities[start], entities[end], together=not label)
            lines.append(_line((start, end), label, address))
    drawing = json.dumps({"nodes": list(drawn.values()), "lines": lines}) if drawn else None
    return drawing, len(nodes) - len(drawn)


def _page_of(node: Node) -> str | None:
    page = next((PAGES[label] for label in node["labels"] if label in PAGES), None)
    return reverse(page, args=[node["id"]]) if page and node.get("id") else None


def _line(ends: tuple[str, str], phrase: str | None, address: str | None) -> dict[str, Any]:
    return {"from": ends[0], "to": ends[1], "phrase": phrase, "address": address}


def _node(key: str, name: Any, kind: str, articles: Any, address: str | None) -> dict[str, Any]:
    # On a shared Neo4j server, another application's node may hold anything in its properties.
    count = articles if isinstance(articles, int) and articles > 0 else 0
    return {"id": key, "name": str(name), "type": kind, "articles": count, "address": address}
