"""Loading the graph's tables into a store as nodes and edges, one slice at a time."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from cypher import GraphState, GraphStore
from cypher.loading import LoadChanges, Nodes
from cypher.lookup import search_text
from kg_build.tables import TABLE_NAMES, GraphTables, scan_table
from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.graph_schema import OBJECT, RELATION_KEY, STRUCTURAL_EDGES, SUBJECT
from newsdata.ontology import ENTITY_TYPES

SLICE_ROWS = 250_000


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
    edges = edges_of(graph)
    counts = {name: _length(table) for name, table in tables.items()}
    target = GraphState("finished", build_id, workspace_id, counts, sorted(edges))
    categories = tables["articles"].select("category").drop_nulls()
    steps = sum(counts.values()) + 3 * counts["facts"]
    steps += _length(categories) + _length(categories.unique())
    with progress.task("Loading the graph", steps) as advance, store.writing(target) as writer:
        if afresh:
            writer.rewrite_files()
        return writer.synchronise(nodes_of(graph), edges, advance)


def nodes_of(graph: GraphTables | Path) -> Iterator[Nodes]:
    """The nodes, under their labels, in slices."""
    tables = _scanned(graph)
    names = tables["articles"].select(name="category").drop_nulls().unique(maintain_order=True)
    yield {("Category",): names.with_columns(_key=_key("Category", "name")).collect()}
    for rows in _slices(tables["articles"].drop("category")):
        yield {("Article",): rows.with_columns(_key=_key("Article", "id"))}
    columns = "id", "relation", "predicate", "sentence", "confidence", "former"
    for rows in _slices(tables["facts"].select(columns)):
        yield {("Fact",): rows.with_columns(_key=_key("Fact", "id"))}
    mentioned = tables["mentions"].group_by(id="entity_id").agg(articles=pl.len().cast(pl.Int64))
    articles = mentioned.collect(engine="streaming")
    for rows in _slices(tables["entities"]):
        entities = _entities(rows, articles)
        yield {("Entity", kind): entities.filter(type=kind) for kind in ENTITY_TYPES}


def edges_of(graph: GraphTables | Path) -> dict[str, Iterator[pl.DataFrame]]:
    """The edges, by type, in slices."""
    tables = _scanned(graph)
    edges = {}
    for kind, (name, source, target, has_properties) in STRUCTURAL_EDGES.items():
        table = tables[name] if has_properties else tables[name].select(source[1], target[1])
        if kind == "IN_CATEGORY":
            table = table.drop_nulls()
        edges[kind] = _between(table, source, target)
    for (kind,), rows in _with_best_fact(tables["relations"], tables["facts"]).group_by("relation"):
        if kind in STRUCTURAL_EDGES or not re.fullmatch(r"[A-Z][A-Z0-9_]*", kind):
            raise NewskgError(
                f"'{kind}' cannot be a relation type. Name it in capitals and underscores, such "
                f"as ADVISES, and not {', '.join(STRUCTURAL_EDGES)}."
            )
        edges[kind] = _between(rows.drop("relation").lazy(), SUBJECT, OBJECT)
    return edges


def _scanned(graph: GraphTables | Path) -> dict[str, pl.LazyFrame]:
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


def _between(
    table: pl.LazyFrame, source: tuple[str, str], target: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    """Edges in slices. Each end is a label and an id column. Other columns are properties."""
    for rows in _slices(table):
        yield rows.select(
            pl.exclude(source[1], target[1]), source=_key(*source), target=_key(*target)
        )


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
