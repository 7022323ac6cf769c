"""How the queries behind `entity` grow with a hub, on a simulated graph in a private Neo4j.

    python -m benchmarks.hub WORKSPACE [COPIES ...]

The graph is copies of the articles that mention WORKSPACE's largest hub. The most mentioned
entities are in all copies, and the others are new in each. WORKSPACE is only read. A figure is the
CPU time of the server and the client, at the best of a few runs. It covers finding the hub by name
and the queries, and not the command's start or its checks against the catalogue.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil

from cypher import Rows, open_store
from cypher.hubs import PROFILE_QUERIES
from cypher.neo4j import private_server
from kg_build.hubs import precompute_hubs
from kg_build.loading import load
from kg_build.tables import BuildOutput, GraphTables
from newsdata.graph_schema import RELATION_KEY
from newsdata.settings import GraphSettings
from newsdata.storage import WorkspaceStorage

SHARED_ENTITIES = 500
RUNS = 4
NEW = 20


def simulated(graph: GraphTables, copies: int) -> tuple[GraphTables, str]:
    """The copied graph, and its hub's id."""
    ranked = graph.mentions.group_by("entity_id").len().sort("len", "entity_id", descending=True)
    hub, shared = ranked["entity_id"][0], ranked["entity_id"][:SHARED_ENTITIES].implode()
    articles = graph.mentions.filter(entity_id=hub)["article_id"].implode()
    kept = pl.col("article_id").is_in(articles)
    mentions, reports = graph.mentions.filter(kept), graph.reports.filter(kept)
    named = mentions["entity_id"].implode()

    def copied(table: pl.DataFrame, *ids: str) -> pl.DataFrame:
        def renamed(id: pl.Expr, copy: int) -> pl.Expr:
            return pl.when(id.is_in(shared)).then(id).otherwise(id + f".{copy}")

        return pl.concat(
            table.with_columns(renamed(pl.col(name), copy).alias(name) for name in ids)
            for copy in range(copies)
        )

    def among(table: pl.DataFrame, *ends: str) -> pl.DataFrame:
        return table.filter(pl.col(end).is_in(named) | pl.col(end).is_null() for end in ends)

    ends, pair = ("subject_id", "object_id"), ("source_id", "target_id")
    parties = "actor_id", "target_id", "place_id"
    events = among(graph.events.filter(pl.col("id").is_in(reports["event_id"].implode())), *parties)
    quotes = among(graph.quotes.filter(kept), "speaker_id").with_columns(
        pl.col("about").list.filter(pl.element().is_in(shared))
    )
    tables = GraphTables(
        articles=copied(graph.articles.filter(pl.col("id").is_in(articles)), "id"),
        entities=copied(among(graph.entities, "id"), "id").unique("id"),
        mentions=copied(mentions, "article_id", "entity_id"),
        facts=copied(among(graph.facts.filter(kept), *ends), "id", "article_id", *ends),
        relations=copied(among(graph.relations, *ends), *ends).unique(RELATION_KEY),
        co_occurrences=copied(among(graph.co_occurrences, *pair), *pair).unique(pair),
        events=copied(events, "id", *parties),
        reports=copied(reports, "id", "article_id", "event_id"),
        quotes=copied(quotes, "id", "article_id", "speaker_id"),
    )
    return tables, hub


def without_articles(graph: GraphTables) -> GraphTables:
    """The graph before its last articles' mentions."""
    last = graph.articles["id"].tail(NEW).implode()
    return replace(graph, mentions=graph.mentions.filter(~pl.col("article_id").is_in(last)))


def cpu_seconds(server: psutil.Process, work: Callable[[], object]) -> float:
    def used() -> float:
        return sum(server.cpu_times()[:2]) + time.process_time()

    before = used()
    work()
    return used() - before


def measure(graph: GraphTables, copies: int) -> None:
    tables, hub = simulated(graph, copies)
    size, name = len(tables.articles), tables.entities.filter(id=hub)["name"].item()
    settings = GraphSettings(store="private", query_seconds=600, hub_articles=size)
    with TemporaryDirectory() as folder:
        private_server.start(Path(folder))
        try:
            with open_store(Path(folder), settings) as store:

                def show() -> list[Rows]:
                    entity = {"entity": store.resolve(name)}
                    found = [store.witnesses([hub]), store.named("profile", entity)]
                    lists = (query for query in PROFILE_QUERIES if query != "profile")
                    return found + [store.named(query, entity | {"limit": 10}) for query in lists]

                load(tables, store, "benchmark", "simulated")
                # A large first load restarts the server.
                server = psutil.Process(private_server.start(Path(folder)).pid)
                expected = show()
                queried = min(cpu_seconds(server, show) for _ in range(RUNS))
                once = cpu_seconds(server, lambda: precompute_hubs(store))
                saved = min(cpu_seconds(server, show) for _ in range(RUNS))
                if show() != expected:
                    raise RuntimeError("The precomputed rows differ from the store's.")
                load(without_articles(tables), store, "benchmark", "smaller")
                again = cpu_seconds(server, lambda: load(tables, store, "benchmark", "larger"))
                again += cpu_seconds(server, lambda: precompute_hubs(store))
                after = cpu_seconds(server, show)
        finally:
            private_server.stop(Path(folder))
    print(
        f"A hub of {size:,} articles: {queried:.2f} s queried, {saved:.2f} s precomputed. "
        f"Precomputing took {once:.2f} s. Loading {NEW} more articles' mentions and precomputing "
        f"again took {again:.2f} s, and the first query after it {after:.2f} s.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("copies", type=int, nargs="*", default=[3, 15])
    arguments = parser.parse_args()
    graph = BuildOutput(WorkspaceStorage(arguments.workspace)).graph
    for copies in arguments.copies:
        measure(graph, copies)


if __name__ == "__main__":
    main()
