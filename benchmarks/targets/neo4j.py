"""Loading the articles' graph into Neo4j, beside one MERGE a row in one transaction.

Both write every node and edge, with the same properties, to the same emptied private server, under
the same constraint and indexes, through the same driver. Each runs unmeasured first, so that Java
has compiled its paths. newskg's time is the median of three whole loads, from the tables in memory.
The peer's parameters are made before its clock starts. What the two wrote must be equal.
"""

import statistics
import time
from collections.abc import Iterator
from typing import Any

import neo4j
import polars as pl

from benchmarks.bench import Bench
from benchmarks.results import Figure
from cypher import GraphStore, open_store
from cypher.loading import ENDS, with_digest
from cypher.neo4j import private_server
from cypher.neo4j.writer import records
from cypher.store import RELEASE
from kg_build.loading import edges_of, load, nodes_of
from kg_build.tables import BuildOutput, GraphTables
from newsdata.graph_schema import HAS_OFFICE_AS_OBJECT
from newsdata.settings import GraphSettings
from newsdata.storage import WorkspaceStorage

WARM_LOADS, MEASURED_LOADS = 4, 3
WARM_EVERY = 4

Statement = tuple[str, dict[str, Any]]


def measure(bench: Bench) -> Iterator[Figure]:
    graph = GraphTables.read(BuildOutput(WorkspaceStorage(bench.graph_workspace)).folder)
    if bench.scale < 1:
        graph = _part(graph, bench.scaled(len(graph.articles)))
    workspace = bench.folder("neo4j")
    try:
        server = private_server.start(workspace)
        with (
            open_store(workspace, GraphSettings(store="private")) as store,
            neo4j.GraphDatabase.driver(server.uri, auth=("neo4j", server.password())) as driver,
            driver.session() as session,
        ):
            loads = [_ours(graph, store, session) for _ in range(WARM_LOADS + MEASURED_LOADS)]
            written = _contents(session)
            merges = list(_merges(graph))
            # To warm up: every node, and some of the edges.
            _peer(
                [m for n, m in enumerate(merges) if "key" in m[1] or n % WARM_EVERY == 0], session
            )
            peer = _peer(merges, session)
            if _contents(session) != written or len(written) != len(merges):
                raise RuntimeError("The two loads did not write the same graph")
    finally:
        private_server.stop(workspace)
    ours = statistics.median(loads[WARM_LOADS:])
    detail = f"{len(merges):,} nodes and edges: {ours:.1f} s against {peer:.1f} s"
    detail += f"; the server's first load, cold, {loads[0]:.1f} s"
    yield Figure(
        "loading Neo4j", peer / ours, "× the speed of a MERGE a row", "at least", 15, detail
    )


def _part(graph: GraphTables, articles: int) -> GraphTables:
    """The first articles, and what lies among their entities."""
    theirs = pl.col("article_id").is_in(graph.articles["id"].head(articles).implode())
    ids = graph.mentions.filter(theirs)["entity_id"].implode()

    def among(table: pl.DataFrame, *ends: str) -> pl.DataFrame:
        return table.filter(pl.col(end).is_in(ids) for end in ends)

    return GraphTables(
        graph.articles.head(articles),
        among(graph.entities, "id"),
        graph.mentions.filter(theirs),
        graph.facts.filter(theirs, ~HAS_OFFICE_AS_OBJECT),
        among(graph.relations, "subject_id", "object_id"),
        among(graph.co_occurrences, "source_id", "target_id"),
    )


def _ours(graph: GraphTables, store: GraphStore, session: neo4j.Session) -> float:
    session.run(RELEASE).consume()
    start = time.perf_counter()
    load(graph, store, "benchmark", "build")
    return time.perf_counter() - start


def _peer(merges: list[Statement], session: neo4j.Session) -> float:
    session.run(RELEASE).consume()
    start = time.perf_counter()
    with session.begin_transaction() as transaction:
        for text, parameters in merges:
            transaction.run(text, parameters).consume()
    return time.perf_counter() - start


def _merges(graph: GraphTables) -> Iterator[Statement]:
    for groups in nodes_of(graph):
        for labels, rows in groups.items():
            text = f"MERGE (n:Newskg {{_key: $key}}) SET n += $row, n:{':'.join(labels)}"
            for row in records(with_digest(rows)):
                yield text, {"key": row.pop("_key"), "row": row}
    for kind, slices in edges_of(graph).items():
        for row in records(with_digest(pl.concat(slices))):
            which = " {predicate: $row.predicate}" if row.get("predicate") else ""
            text = (
                "MATCH (s:Newskg {_key: $source}) MATCH (t:Newskg {_key: $target}) "
                f"MERGE (s)-[r:{kind}{which}]->(t) SET r += $row"
            )
            yield text, {end: row.pop(end) for end in ENDS} | {"row": row}


def _contents(session: neo4j.Session) -> list[str]:
    """Every node and edge. Of a digest, only that there is one."""
    found = session.run(
        "MATCH (n) WHERE NOT n:NewskgBuild RETURN labels(n) AS names, properties(n) AS values "
        "UNION ALL MATCH (s)-[r]->(t) "
        "RETURN [type(r), '>' + s._key, '<' + t._key] AS names, properties(r) AS values"
    )
    return sorted(
        repr((sorted(names), sorted((values | {"_digest": "_digest" in values}).items())))
        for names, values in found
    )
