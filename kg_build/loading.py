"""The graph's tables as nodes and edges, and loading them into a store."""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import partial

import polars as pl

from cypher import GraphState, GraphStore
from cypher.names import search_text
from cypher.writing import Changes, Labels
from kg_build.tables import RELATION_KEY, GraphTables
from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.ontology import ENTITY_TYPES

STRUCTURE = ("IN_CATEGORY", "MENTIONS", "STATES", "SUBJECT", "OBJECT", "CO_OCCURS")


def load(
    graph: GraphTables, store: GraphStore, workspace_id: str, build_id: str, afresh: bool = False
) -> Changes:
    """Make the store hold this graph, by writing only what differs, or else `afresh`."""
    nodes, edges = nodes_of(graph), edges_of(graph)
    counts = {table.name: len(getattr(graph, table.name)) for table in fields(graph)}
    target = GraphState("finished", build_id, workspace_id, counts, sorted(edges))
    steps = sum(counts.values()) + 3 * len(graph.facts) + graph.articles["category"].count()
    steps += len(nodes["Category",])
    with store.writing(target) as writer, progress.task("Loading the graph", steps) as advance:
        if afresh:
            writer.start_afresh()
        return writer.synchronise(nodes, edges, advance)


def _key(label: str, column: str) -> pl.Expr:
    # An article and an entity may have the same id.
    return pl.lit(f"{label}:") + pl.col(column)


def nodes_of(graph: GraphTables) -> dict[Labels, pl.DataFrame]:
    categories = graph.articles.select(name="category").drop_nulls().unique(maintain_order=True)
    facts = graph.facts.select("id", "relation", "predicate", "sentence", "confidence", "former")
    entities = _entities(graph)
    if strays := set(entities["type"]) - set(ENTITY_TYPES):
        raise ValueError(f"Unknown entity types: {strays}")
    return {
        ("Category",): categories.with_columns(_key=_key("Category", "name")),
        ("Article",): graph.articles.drop("category").with_columns(_key=_key("Article", "id")),
        ("Fact",): facts.with_columns(_key=_key("Fact", "id")),
        **{("Entity", kind): entities.filter(type=kind) for kind in ENTITY_TYPES},
    }


def _entities(graph: GraphTables) -> pl.DataFrame:
    articles = graph.mentions.group_by(id="entity_id").agg(articles=pl.len().cast(pl.Int64))
    entities = graph.entities.join(articles, on="id", how="left", maintain_order="left")
    entities = entities.with_columns(
        pl.col("articles").fill_null(0), pl.col("aliases").fill_null([])
    )
    spellings = entities.select("name", "aliases", "id", "qid").iter_rows()
    names = [search_text([name, *aliases], ids) for name, aliases, *ids in spellings]
    return entities.with_columns(
        _key=_key("Entity", "id"), _names=pl.Series(names, dtype=pl.String)
    )


def edges_of(graph: GraphTables) -> dict[str, Callable[[], pl.DataFrame]]:
    def between(
        rows: pl.DataFrame, source: tuple[str, str], target: tuple[str, str], *properties: str
    ) -> Callable[[], pl.DataFrame]:
        return partial(rows.select, *properties, source=_key(*source), target=_key(*target))

    fact = "Fact", "id"
    edges = {
        "IN_CATEGORY": between(
            graph.articles.drop_nulls("category"), ("Article", "id"), ("Category", "category")
        ),
        "MENTIONS": between(
            graph.mentions,
            ("Article", "article_id"),
            ("Entity", "entity_id"),
            *("count", "salience", "names"),
        ),
        "STATES": between(graph.facts, ("Article", "article_id"), fact),
        "SUBJECT": between(graph.facts, fact, ("Entity", "subject_id")),
        "OBJECT": between(graph.facts, fact, ("Entity", "object_id")),
        "CO_OCCURS": between(
            graph.co_occurrences,
            ("Entity", "source_id"),
            ("Entity", "target_id"),
            *graph.co_occurrences.drop("source_id", "target_id").columns,
        ),
    }
    for (kind,), rows in _with_best_fact(graph).group_by("relation"):
        if kind in STRUCTURE or not re.fullmatch(r"[A-Z][A-Z0-9_]*", kind):
            raise NewskgError(
                f"'{kind}' cannot be a relation type. Name it in capitals and underscores, such "
                f"as ADVISES, and not {', '.join(STRUCTURE)}."
            )
        properties = rows.drop("subject_id", "relation", "object_id").columns
        edges[kind] = between(rows, ("Entity", "subject_id"), ("Entity", "object_id"), *properties)
    return edges


def _with_best_fact(graph: GraphTables) -> pl.DataFrame:
    """Each relation with the id of the fact that shows it best, so evidence is one look-up."""
    best = (
        graph.facts.sort(-pl.col("confidence"), pl.col("sentence").str.len_chars(), "id")
        .unique([*RELATION_KEY, "former"], keep="first")
        .select(*RELATION_KEY, "former", fact="id")
    )
    either = best.sort("former").unique(RELATION_KEY, keep="first").drop("former")
    return (
        graph.relations.join(best, on=[*RELATION_KEY, "former"], how="left", nulls_equal=True)
        .join(either, on=RELATION_KEY, how="left", nulls_equal=True)
        .with_columns(fact=pl.coalesce("fact", "fact_right"))
        .drop("fact_right")
        .sort(RELATION_KEY)
    )
