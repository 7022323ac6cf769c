"""The graph as GraphML, for Gephi, yEd, Cytoscape and networkx."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

import polars as pl

from kg_build.tables import GraphTables
from newsdata.graph_schema import ARTICLES, ENTITIES, MENTION_EDGES, RELATIONS
from newsdata.ontology import CO_OCCURS

# Gephi displays `label` and uses an edge's `weight`. It reserves `Type` and `Kind` on edges, so no
# edge attribute has those names.
ATTRIBUTES = {
    "node": (
        *("label", "type", "aliases", "qid", "iri", "description", "url", "published_at"),
        *("category", "story", "duplicate_of", "pagerank", "community"),
    ),
    "edge": (
        *("label", "relation", "predicate", "origin", "sentence", "article_id", "first_seen"),
        *("last_seen", "since", "until", "weight", "confidence", "salience", "support", "former"),
    ),
}
COLUMNS = {**ARTICLES, **ENTITIES, **MENTION_EDGES, **RELATIONS, "weight": pl.Float64()}
# The GraphML type of a column. A column of any other type is written as a string.
TYPES: dict[object, str] = {pl.Float64(): "double", pl.Int64(): "long", pl.Boolean(): "boolean"}
# XML 1.0 cannot hold these characters, even when they are escaped.
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graphml(graph: GraphTables, file: IO[bytes]) -> None:
    file.writelines(f"{line}\n".encode() for line in _lines(graph))


def _lines(graph: GraphTables) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for element, attributes in ATTRIBUTES.items():
        for name in attributes:
            key, kind = _key(element, name), TYPES.get(COLUMNS.get(name), "string")
            yield f'<key id="{key}" for="{element}" attr.name="{name}" attr.type="{kind}"/>'
    yield '<graph edgedefault="directed">'
    for kind, nodes in _nodes(graph).items():
        for row in nodes.sort("id").iter_rows(named=True):
            yield f'<node id="{_id(kind, row["id"])}">{_data("node", row)}</node>'
    rows = ((kind, row) for kind, edges in _edges(graph) for row in edges.iter_rows(named=True))
    for number, (kind, row) in enumerate(rows):
        ends = f'source="{_id(kind, row["source"])}" target="{_id("entity", row["target"])}"'
        # Gephi merges parallel edges unless they differ in this XML attribute, their "kind".
        label = quoteattr(FORBIDDEN.sub("\ufffd", row["label"]))
        yield f'<edge id="edge:{number}" {ends} label={label}>{_data("edge", row)}</edge>'
    yield "</graph>"
    yield "</graphml>"


def _nodes(graph: GraphTables) -> dict[str, pl.DataFrame]:
    aliases = pl.col("aliases").list.join(" | ").replace("", None)
    return {
        "entity": graph.entities.with_columns(aliases, label="name"),
        "article": graph.articles.with_columns(
            label=pl.coalesce("title", "id"), type=pl.lit("Article")
        ),
    }


def _edges(graph: GraphTables) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each table of edges, with the kind of node that they start from."""
    best = pl.col("evidence").list.first().struct
    relations = graph.relations.with_columns(
        best.field("sentence", "article_id"),
        source="subject_id",
        target="object_id",
        label=pl.coalesce("predicate", "relation"),
        weight=pl.max_horizontal("support", 1),
    )
    yield "entity", relations.drop("evidence")
    for kind, table, relation, source, target in (
        ("entity", graph.co_occurrences, CO_OCCURS, "source_id", "target_id"),
        ("article", graph.mentions, "MENTIONS", "article_id", "entity_id"),
    ):
        edges = table.rename({source: "source", target: "target", "count": "weight"})
        name = pl.lit(relation)
        yield kind, edges.with_columns(label=name, relation=name).sort("source", "target")


def _key(element: str, name: str) -> str:
    return name if element == "node" or name == "weight" else f"edge_{name}"


def _id(kind: str, name: str) -> str:
    return f"{kind}:{quote(name, safe='')}"


def _data(element: str, row: dict[str, Any]) -> str:
    return "".join(
        f'<data key="{_key(element, name)}">{_text(row[name])}</data>'
        for name in ATTRIBUTES[element]
        if row.get(name) is not None
    )


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.isoformat()
    return escape(FORBIDDEN.sub("\ufffd", str(value)), {"\r": "&#13;"})
