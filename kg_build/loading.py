"""Loading the graph's tables into a store as nodes and edges, one slice at a time.

With the columns that `_derived` adds, each row gives its nodes and edges without regard to other
rows. So only the rows that changed since the last load need be turned into nodes and edges.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from cypher import GraphState, GraphStore
from cypher.loading import Change, Elements, LoadChanges, Nodes
from cypher.lookup import search_text
from kg_build.table_changes import (
    Derived,
    Tables,
    length,
    record_changes,
    scanned,
    slices,
    widened,
)
from kg_build.tables import GraphTables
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
    tables = scanned(graph)
    counts = {name: length(table) for name, table in tables.items()}
    derived = _derived(tables)
    whole = _elements(widened(tables, derived))
    target = GraphState("finished", build_id, workspace_id, counts, sorted(whole.edges))
    with store.writing(target) as writer:
        if afresh:
            writer.rewrite_files()
        last = None if afresh else writer.manifest.last
        if changed := record_changes(graph, derived, last, writer.manifest.draft):
            change, steps = Change(*map(_elements, changed)), None
        else:
            change, steps = None, _size(widened(tables, derived), counts)
        with progress.task("Loading the graph", steps) as advance:
            return writer.synchronise(whole, change, advance)


def nodes_of(graph: GraphTables | Path) -> Iterator[Nodes]:
    """The nodes, under their labels, in slices."""
    return _nodes(_with_derived(graph))


def edges_of(graph: GraphTables | Path) -> dict[str, Iterator[pl.DataFrame]]:
    """The edges, by type, in slices. The slices of one type may differ in their properties."""
    return _edges_by_type(_with_derived(graph))


def structural_edges(graph: GraphTables | Path) -> list[tuple[EdgeType, pl.LazyFrame]]:
    """Each fixed edge type, with a table of its `source` and `target` keys and its properties."""
    return [(kind, _edges(table, kind)) for kind, table in _fixed_types(_with_derived(graph))]


def _with_derived(graph: GraphTables | Path) -> Tables:
    tables = scanned(graph)
    return widened(tables, _derived(tables))


def _derived(tables: Tables) -> Derived:
    """The columns that depend on other rows or on other tables."""
    mentioned = tables["mentions"].group_by(id="entity_id").agg(articles=pl.len().cast(pl.Int64))
    stories = tables["stories"].select("id").collect().to_series()
    columns = {
        "articles": tables["articles"].select(
            first_in_category=pl.col("category").is_first_distinct(),
            # A build by an older release has articles with a `story`, and no stories.
            has_story=pl.col("story").is_in(stories.implode()),
        ),
        "entities": tables["entities"]
        .select("id")
        .join(mentioned, on="id", how="left", maintain_order="left")
        .select(pl.col("articles").fill_null(0)),
        "reports": _best_reports(tables["reports"], tables["events"]),
        "relations": _best_facts(tables["relations"], tables["facts"]),
    }
    return {name: table.collect(engine="streaming") for name, table in columns.items()}


def _elements(tables: Tables) -> Elements:
    return Elements(_nodes(tables), _edges_by_type(tables))


def _size(tables: Tables, counts: dict[str, int]) -> int:
    """The number of nodes and edges."""
    nodes = sum(counts[kind.table] for kind in NODE_TYPES.values()) + counts["entities"]
    edges = sum(length(_edges(table, kind)) for kind, table in _fixed_types(tables))
    return nodes + length(_categories(tables)) + edges + counts["relations"]


def _nodes(tables: Tables) -> Iterator[Nodes]:
    yield {("Category",): _categories(tables).with_columns(_key=_key("Category", "name")).collect()}
    for label, (name, properties) in NODE_TYPES.items():
        for rows in slices(tables[name].select(properties)):
            yield {(label,): rows.with_columns(_key=_key(label, "id"))}
    for rows in slices(tables["entities"]):
        entities = _entities(rows)
        yield {("Entity", kind): entities.filter(type=kind) for kind in ENTITY_TYPES}


def _categories(tables: Tables) -> pl.LazyFrame:
    return tables["articles"].filter("first_in_category").select(name="category").drop_nulls()


def _edges_by_type(tables: Tables) -> dict[str, Iterator[pl.DataFrame]]:
    """No row is read until its slice is asked for. Two kinds of edge may share a type's name."""

    def sliced(table: pl.LazyFrame, kind: EdgeType) -> Iterator[pl.DataFrame]:
        yield from slices(_edges(table, kind))

    parts = defaultdict(list)
    for kind, table in (*_fixed_types(tables), *_relation_types(tables["relations"])):
        parts[kind.name].append(sliced(table, kind))
    return {name: chain(*each) for name, each in parts.items()}


def _fixed_types(tables: Tables) -> list[tuple[EdgeType, pl.LazyFrame]]:
    tables = tables | {
        "articles": tables["articles"].with_columns(story=pl.when("has_story").then("story")),
        "reports": tables["reports"].filter("best"),
    }
    return [(kind, tables[kind.table]) for kind in STRUCTURAL_EDGES]


def _relation_types(relations: pl.LazyFrame) -> Iterator[tuple[EdgeType, pl.LazyFrame]]:
    properties = tuple(relations.drop("relation", SUBJECT[1], OBJECT[1]).collect_schema())
    for (name,), rows in relations.collect().group_by("relation"):
        if name in RESERVED_EDGES or not re.fullmatch(r"[A-Z][A-Z0-9_]*", name):
            raise NewskgError(
                f"'{name}' cannot be a relation type. Name it in capitals and underscores, such "
                f"as ADVISES, and not {', '.join(RESERVED_EDGES)}."
            )
        yield EdgeType(name, "relations", SUBJECT, OBJECT, properties), rows.lazy()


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


def _key(label: str, column: str) -> pl.Expr:
    # An article and an entity may have the same id.
    return pl.lit(f"{label}:") + pl.col(column)


def _entities(entities: pl.DataFrame) -> pl.DataFrame:
    if strays := set(entities["type"].unique()) - set(ENTITY_TYPES):
        raise ValueError(f"Unknown entity types: {strays}")
    entities = entities.with_columns(pl.col("aliases").fill_null([]))
    spellings = entities.select("name", "aliases", "id", "qid").iter_rows()
    names = [search_text([name, *aliases], ids) for name, aliases, *ids in spellings]
    return entities.with_columns(
        _key=_key("Entity", "id"), _names=pl.Series(names, dtype=pl.String)
    )


def _best_reports(reports: pl.LazyFrame, events: pl.LazyFrame) -> pl.LazyFrame:
    """`best` marks one report of each event from each article, since a store has one edge for them.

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
    return reports.select(best=pl.col("id").is_in(best["id"].implode()))


def _best_facts(relations: pl.LazyFrame, facts: pl.LazyFrame) -> pl.LazyFrame:
    """`fact` is the id of each relation's best fact, so that one look-up finds its evidence."""
    size = pl.col("sentence").str.len_chars()
    best = (
        facts.select(*RELATION_KEY, "former", "confidence", size, fact="id")
        .collect(engine="streaming")
        .sort(-pl.col("confidence"), "sentence", "fact")
        .unique([*RELATION_KEY, "former"], keep="first")
        .select(*RELATION_KEY, "former", "fact")
        .lazy()
    )
    either = best.sort("former").unique(RELATION_KEY, keep="first").drop("former")
    for found, key in (best, [*RELATION_KEY, "former"]), (either, RELATION_KEY):
        relations = relations.join(found, key, "left", nulls_equal=True, maintain_order="left")
    return relations.select(fact=pl.coalesce("fact", "fact_right"))
