"""Loading the graph's tables into a store as nodes and edges, one slice at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from cypher import GraphState, GraphStore
from cypher.loading import LoadChanges, Nodes
from cypher.lookup import search_text
from kg_build.tables import TABLE_NAMES, GraphTables, scan_table
from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.graph_schema import (
    NODE_TYPES,
    OBJECT,
    RELATION_KEY,
    RESERVED_EDGES,
    STRUCTURAL_EDGES,
    SUBJECT,
    EdgeType,
)
from newsdata.ontology import ENTITY_TYPES

SLICE_ROWS = 250_000

Tables = dict[str, pl.LazyFrame]


def load(
    graph: GraphTables | Path,
    store: GraphStore,
    workspace_id: str,
    build_id: str,
    afresh: bool = False,
) -> LoadChanges:
    """Make the store hold this graph. Only the differences are written, unless `afresh` is set.

    The graph may be a build's folder, whose tables are then read in slices.
    """
    tables = _scanned(graph)
    edge_tables = _edge_tables(graph)
    counts = {name: _length(table) for name, table in tables.items()}
    edges = _sliced(edge_tables)
    target = GraphState("finished", build_id, workspace_id, counts, sorted(edges))
    steps = sum(counts[kind.table] for kind in NODE_TYPES.values()) + counts["entities"]
    steps += _length(_categories(tables)) + sum(_length(table) for _, table in edge_tables)
    with progress.task("Loading the graph", steps) as advance, store.writing(target) as writer:
        if afresh:
            writer.rewrite_files()
        return writer.synchronise(nodes_of(graph), edges, advance)


def nodes_of(graph: GraphTables | Path) -> Iterator[Nodes]:
    """The nodes, under their labels, in slices."""
    tables = _scanned(graph)
    yield {("Category",): _categories(tables).with_columns(_key=_key("Category", "name")).collect()}
    for label, (name, properties) in NODE_TYPES.items():
        for rows in _slices(tables[name].select(properties)):
            yield {(label,): rows.with_columns(_key=_key(label, "id"))}
    mentioned = tables["mentions"].group_by(id="entity_id").agg(articles=pl.len().cast(pl.Int64))
    articles = mentioned.collect(engine="streaming")
    for rows in _slices(tables["entities"]):
        entities = _entities(rows, articles)
        yield {("Entity", kind): entities.filter(type=kind) for kind in ENTITY_TYPES}


def edges_of(graph: GraphTables | Path) -> dict[str, Iterator[pl.DataFrame]]:
    """The edges, by type, in slices. The slices of one type may differ in their properties."""
    return _sliced(_edge_tables(graph))


def _categories(tables: Tables) -> pl.LazyFrame:
    return tables["articles"].select(name="category").drop_nulls().unique(maintain_order=True)


def structural_edges(graph: GraphTables | Path) -> list[tuple[EdgeType, pl.LazyFrame]]:
    """Each fixed edge type, with a table of its `source` and `target` keys and its properties."""
    tables = _scanned(graph)
    # A build by an older release has articles with a `story`, and no stories.
    stories = tables["stories"].select("id").collect().to_series()
    story = pl.when(pl.col("story").is_in(stories.implode())).then("story")
    tables = tables | {
        "articles": tables["articles"].with_columns(story),
        "reports": _best_reports(tables["reports"], tables["events"]),
    }
    return [(kind, _edges(tables[kind.table], kind)) for kind in STRUCTURAL_EDGES]


def _edge_tables(graph: GraphTables | Path) -> list[tuple[str, pl.LazyFrame]]:
    """The tables of the fixed edge types and of the relations. A type's name may repeat."""
    tables = _scanned(graph)
    edges = [(kind.name, table) for kind, table in structural_edges(graph)]
    for (name,), rows in _with_best_fact(tables["relations"], tables["facts"]).group_by("relation"):
        if name in RESERVED_EDGES or not re.fullmatch(r"[A-Z][A-Z0-9_]*", name):
            raise NewskgError(
                f"'{name}' cannot be a relation type. Name it in capitals and underscores, such "
                f"as ADVISES, and not {', '.join(RESERVED_EDGES)}."
            )
        properties = tuple(rows.drop("relation", SUBJECT[1], OBJECT[1]).columns)
        kind = EdgeType(name, "relations", SUBJECT, OBJECT, properties)
        edges.append((name, _edges(rows.lazy(), kind)))
    return edges


def _edges(table: pl.LazyFrame, kind: EdgeType) -> pl.LazyFrame:
    target = kind.target[1]
    if kind.where is not None:
        table = table.filter(kind.where)
    if table.collect_schema()[target] == pl.List:
        table = table.with_columns(pl.col(target).list.unique(maintain_order=True)).explode(target)
    # Without a filter, a slice of a large table is read without the rows before it.
    if table.select(pl.col(target).has_nulls()).collect(engine="streaming").item():
        table = table.drop_nulls(target)
    return table.select(*kind.properties, source=_key(*kind.source), target=_key(*kind.target))


def _sliced(edges: list[tuple[str, pl.LazyFrame]]) -> dict[str, Iterator[pl.DataFrame]]:
    slices = defaultdict(list)
    for name, table in edges:
        slices[name].append(_slices(table))
    return {name: chain(*parts) for name, parts in slices.items()}


def _best_reports(reports: pl.LazyFrame, events: pl.LazyFrame) -> pl.LazyFrame:
    """One report of each event from each article, since a store has one edge between the two.

    It has the event's status if any of them has. A sentence of the body says more than a headline.
    """
    order = pl.col("status") != pl.col("status_right"), pl.col("field") == "title"
    best = (
        reports.select("id", "article_id", "event_id", "status", "field", "confidence")
        .join(events.select("status", event_id="id"), on="event_id")
        .sort(*order, -pl.col("confidence"), "id")
        .unique(["article_id", "event_id"], keep="first")
        .collect()
    )
    return reports.filter(pl.col("id").is_in(best["id"].implode()))


def _scanned(graph: GraphTables | Path) -> Tables:
    if isinstance(graph, Path):
        return {name: scan_table(graph, name) for name in TABLE_NAMES}
    return {name: getattr(graph, name).lazy() for name in TABLE_NAMES}


def _length(table: pl.LazyFrame) -> int:
    return table.select(pl.len()).collect().item()


def _slices(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """At least one slice: even an empty one tells the store our labels and properties."""
    for start in range(0, _length(table) or 1, SLICE_ROWS):
        yield table.slice(start, SLICE_ROWS).collect()


def _key(label: str, column: str) -> pl.Expr:
    # An article and an entity may have the same id.
    return pl.lit(f"{label}:") + pl.col(column)


def _entities(entities: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    if strays := set(entities["type"].unique()) - set(ENTITY_TYPES):
        raise ValueError(f"Unknown entity types: {strays}")
    entities = entities.join(articles, on="id", how="left", maintain_order="left").with_columns(
        pl.col("articles").fill_null(0), pl.col("aliases").fill_null([])
    )
    spellings = entities.select("name", "aliases", "id", "qid").iter_rows()
    names = [search_text([name, *aliases], ids) for name, aliases, *ids in spellings]
    return entities.with_columns(
        _key=_key("Entity", "id"), _names=pl.Series(names, dtype=pl.String)
    )


def _with_best_fact(relations: pl.LazyFrame, facts: pl.LazyFrame) -> pl.DataFrame:
    """Add the id of each relation's best fact, so that one look-up finds its evidence."""
    length = pl.col("sentence").str.len_chars()
    best = (
        facts.select(*RELATION_KEY, "former", "confidence", length, fact="id")
        .collect(engine="streaming")
        .sort(-pl.col("confidence"), "sentence", "fact")
        .unique([*RELATION_KEY, "former"], keep="first")
        .select(*RELATION_KEY, "former", "fact")
    )
    either = best.sort("former").unique(RELATION_KEY, keep="first").drop("former")
    return (
        relations.collect()
        .join(best, on=[*RELATION_KEY, "former"], how="left", nulls_equal=True)
        .join(either, on=RELATION_KEY, how="left", nulls_equal=True)
        .with_columns(fact=pl.coalesce("fact", "fact_right"))
        .drop("fact_right")
        .sort(RELATION_KEY)
    )
