"""The graph as GraphML, for Gephi, yEd, Cytoscape and networkx."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

import polars as pl

from kg_build.loading import structural_edges
from kg_build.tables import GraphTables
from newsdata.graph_schema import ARTICLES, ENTITIES, EVENTS, MENTION_EDGES, QUOTES, RELATIONS

# The labels whose nodes are written, each with the prefix of their ids. Facts are not among them.
PREFIXES = {
    "Entity": "entity",
    "Article": "article",
    "Office": "office",
    "NewsEvent": "event",
    "Quote": "quote",
    "Story": "story",
}
# Gephi displays `label` and uses an edge's `weight`. It reserves `Type` and `Kind` on edges, so no
# edge attribute has those names.
ATTRIBUTES = {
    "node": (
        *("label", "type", "aliases", "qid", "iri", "description", "url", "published_at"),
        *("category", "story", "duplicate_of", "pagerank", "community"),
        *("kind", "status", "date", "amount", "currency", "detail", "support", "direct", "speaker"),
        *("first_seen", "last_seen"),
    ),
    "edge": (
        *("label", "relation", "predicate", "origin", "sentence", "article_id", "first_seen"),
        *("last_seen", "since", "until", "weight", "confidence", "salience", "support", "former"),
        *("role", "share", "status", "date", "amount", "currency", "detail"),
    ),
}
COLUMNS = {
    **ARTICLES,
    **ENTITIES,
    **MENTION_EDGES,
    **RELATIONS,
    **EVENTS,
    **QUOTES,
    "weight": pl.Float64(),
}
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
            key = f"{kind}:{row['id']}"
            yield f'<node id="{_id(key)}">{_data("node", row)}</node>'
    rows = (row for edges in _edges(graph) for row in edges.iter_rows(named=True))
    for number, row in enumerate(rows):
        ends = f'source="{_id(row["source"])}" target="{_id(row["target"])}"'
        # Gephi merges parallel edges unless they differ in this XML attribute, their "kind".
        label = quoteattr(FORBIDDEN.sub("\ufffd", row["label"]))
        yield f'<edge id="edge:{number}" {ends} label={label}>{_data("edge", row)}</edge>'
    yield "</graph>"
    yield "</graphml>"


def _nodes(graph: GraphTables) -> dict[str, pl.DataFrame]:
    """The nodes of each label."""
    aliases = pl.col("aliases").list.join(" | ").replace("", None)
    others = {
        "Article": (graph.articles, pl.coalesce("title", "id")),
        "Office": (graph.offices, pl.col("name")),
        "NewsEvent": (graph.events, pl.concat_str("kind", "status", separator=", ")),
        "Quote": (graph.quotes, pl.col("text")),
        "Story": (graph.stories, pl.coalesce("title", "id")),
    }
    return {"Entity": graph.entities.with_columns(aliases, label="name")} | {
        kind: table.with_columns(label=label, type=pl.lit(kind))
        for kind, (table, label) in others.items()
    }


def _edges(graph: GraphTables) -> Iterator[pl.DataFrame]:
    """Each table of edges. `source` and `target` are keys such as `Entity:e1`."""
    best = pl.col("evidence").list.first().struct
    relations = graph.relations.with_columns(
        best.field("sentence", "article_id"),
        source="Entity:" + pl.col("subject_id"),
        target="Entity:" + pl.col("object_id"),
        label=pl.coalesce("predicate", "relation"),
        weight=pl.max_horizontal("support", 1),
    )
    yield relations.drop("evidence")
    evidence = graph.facts.select("sentence", "article_id", fact="id")
    for kind, table in structural_edges(graph):
        if kind.source[0] in PREFIXES and kind.target[0] in PREFIXES:
            edges = table.collect().rename({"count": "weight"}, strict=False)
            if "fact" in edges:
                edges = edges.join(evidence, on="fact", how="left")
            name = pl.lit(kind.name)
            yield edges.with_columns(label=name, relation=name).sort("source", "target")


def _key(element: str, name: str) -> str:
    return name if element == "node" or name == "weight" else f"edge_{name}"


def _id(key: str) -> str:
    label, _, name = key.partition(":")
    return f"{PREFIXES[label]}:{quote(name, safe='')}"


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
