"""Load one built graph into both stores, and check that every named query gives the same rows.

    python -m benchmarks.stores WORKSPACE [--show]

WORKSPACE is only read. The stores, and a private Neo4j, live in a temporary folder. The graph is
loaded, loaded again, then edited and restored, so the queries also run on updated stores.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from cypher import GraphStore, named_queries, open_store
from cypher.neo4j import private_server
from kg_build.loading import load
from kg_build.tables import BuildOutput, GraphTables
from newsdata.settings import GraphSettings
from newsdata.storage import WorkspaceStorage


def cases(graph: GraphTables) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each query with parameters taken from the graph: hubs, middling and rare entities."""
    ranked = graph.mentions.group_by("entity_id").len().sort(-pl.col("len").cast(int), "entity_id")
    ids = ranked["entity_id"]
    entities = [ids[rank] for rank in (0, 1, len(ids) // 100, len(ids) // 10, len(ids) - 1)]
    names = dict(graph.entities.select("id", "name").rows())
    values = {
        "entity": entities,
        "ids": [",".join(ids[:20])],
        "name": [names[entity] for entity in entities],
        "article": graph.articles["id"].sort().sample(3, seed=0).to_list(),
        "fact": graph.facts["id"].sort().sample(3, seed=0).to_list(),
    }
    for name, query in named_queries().items():
        required = [parameter.name for parameter in query.parameters if parameter.required]
        if not required:
            yield name, {}
        elif required == ["from", "to"]:
            for one, other in ((0, 1), (0, 2), (2, 3), (4, 0), (3, 4)):
                yield name, {"from": entities[one], "to": entities[other]}
        else:
            for value in values[required[0]]:
                yield name, {required[0]: value}


def edited(graph: GraphTables) -> GraphTables:
    """The graph with a hundredth of its articles removed, and of its entities retyped."""
    gone = pl.col("article_id").is_in(graph.articles["id"].gather_every(100).implode())
    retyped = pl.when(pl.int_range(pl.len()) % 100 == 0).then(pl.lit("Concept")).otherwise("type")
    return replace(
        graph,
        articles=graph.articles.filter(pl.int_range(pl.len()) % 100 != 0),
        entities=graph.entities.with_columns(type=retyped),
        mentions=graph.mentions.filter(~gone),
        facts=graph.facts.filter(~gone),
        reports=graph.reports.filter(~gone),
        quotes=graph.quotes.filter(~gone),
    )


def compare(label: str, stores: list[GraphStore], work: Callable[[GraphStore], Any]) -> tuple:
    """Print the seconds that each store takes. Returns whether they agree, and a result."""
    results, line = [], f"{label[:70]:70}"
    for store in stores:
        start = time.perf_counter()
        results.append(work(store))
        line += f"{time.perf_counter() - start:10.2f}"
    same = results[0] == results[1]
    print(line, "" if same else "DIFFERENT", flush=True)
    return same, results[0]


def run(graph: GraphTables, stores: list[GraphStore], show: bool) -> bool:
    print({name: len(table) for name, table in vars(graph).items()})
    print(f"{'seconds':70}{'embedded':>10}{'neo4j':>10}")
    agreed = []
    loads = {"load": graph, "load again": graph, "edit": edited(graph), "restore": graph}
    for label, tables in loads.items():
        loading = partial(load, tables, workspace_id="benchmark", build_id=label)
        same, changes = compare(label, stores, loading)
        agreed.append(same)
        print(f"  {changes}")
    for table in ("entities", "edges", "mentions"):
        same, _ = compare(f"read {table}", stores, lambda s, t=table: getattr(s, t)().rows())
        agreed.append(same)
    for name, values in cases(graph):
        same, rows = compare(f"{name} {values}", stores, lambda s, n=name, v=values: s.named(n, v))
        agreed.append(same)
        for row in rows[:8] if show else ():
            print("   ", " | ".join(str(value)[:60] for value in row.values()))
    print(f"{sum(agreed)} of {len(agreed)} agree")
    return all(agreed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--show", action="store_true", help="print each query's first rows")
    arguments = parser.parse_args()
    graph = BuildOutput(WorkspaceStorage(arguments.workspace)).graph
    os.environ.pop("NEO4J_URI", None)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        try:
            private_server.start(scratch)
            with (
                open_store(scratch, GraphSettings()) as embedded,
                open_store(scratch, GraphSettings(store="private")) as server,
            ):
                agreed = run(graph, [embedded, server], arguments.show)
        finally:
            private_server.stop(scratch)
    sys.exit(not agreed)


if __name__ == "__main__":
    main()
