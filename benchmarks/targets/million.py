"""A million full articles through entity resolution and into Neo4j, within 16 GiB.

The articles and what spaCy would find in them are simulated (`benchmarks.simulated_articles`), and
put straight into the catalogue and the parse cache. The real `newskg build` then does the rest,
into a private Neo4j, whose memory counts too. Neo4j's counts are checked against the build's
tables, and some commands are timed from the shell.
"""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import CalledProcessError

import polars as pl

from benchmarks.bench import Bench, newskg
from benchmarks.results import Figure
from benchmarks.simulated_articles import Originals
from kg_build.record import RESOLVED_MENTIONS
from kg_build.tables import BuildOutput
from newsdata.storage import WorkspaceStorage
from newskg import Workspace

COUNTED = {
    "articles": "(n:Article)",
    "entities": "(n:Entity)",
    "facts": "(n:Fact)",
    "mentions": "()-[n:MENTIONS]->()",
    "co_occurrences": "()-[n:CO_OCCURS]->()",
}


def measure(bench: Bench) -> Iterator[Figure]:
    size, workspace = bench.scaled(1_000_000), bench.folder("million")
    _say(f"Simulating {size:,} articles")
    mentions = Originals(bench.graph_workspace).fill(workspace, size)
    neo4j = Workspace(workspace).graph.neo4j
    server = neo4j.start()
    try:
        _say(f"Building them, with {mentions:,} mentions")
        cost = newskg(workspace, "build", "--format", "json", beside=[server.pid])
        _say(f"Built: {cost}")
        counts = _checked(workspace, json.loads(cost.output)[0], size, mentions)
        timings = "; ".join(_timings(workspace))
    finally:
        neo4j.stop()
    yield Figure(
        f"{size:,} articles through alignment and Neo4j",
        cost.gib,
        "GiB",
        "at most",
        16,
        f"Simulated, with {mentions:,} mentions: {cost}. Neo4j holds {counts}. Then {timings}.",
    )


def _checked(workspace: Path, report: dict[str, int], size: int, mentions: int) -> str:
    """What Neo4j holds, if that is all that it should."""
    built, held = BuildOutput(WorkspaceStorage(workspace)), []

    def expect(what: str, found: int, wanted: int) -> None:
        if found != wanted:
            raise RuntimeError(f"There are {found:,} {what}, not {wanted:,}.")

    def rows(table: str) -> int:
        return int(built.use(table, lambda table: table.select(pl.len()).collect().item()))

    expect("texts that spaCy read", report["parsed"], 0)
    expect("articles", rows("articles"), size)
    expect("aligned mentions", rows(RESOLVED_MENTIONS), mentions)
    for table, pattern in COUNTED.items():
        query = f"MATCH {pattern} RETURN count(n) AS n"
        (row,) = json.loads(newskg(workspace, "query", query, "--format", "json").output)
        expect(f"{pattern} in Neo4j", row["n"], rows(table))
        held.append(f"{row['n']:,} {pattern.partition(':')[2].rstrip('()->]')}")
    return ", ".join(held)


def _timings(workspace: Path) -> Iterator[str]:
    ranked = BuildOutput(WorkspaceStorage(workspace)).use(
        "mentions",
        lambda edges: edges.group_by("entity_id").len().sort("len", "entity_id").collect(),
    )
    often = ranked.filter(pl.col("len") >= 10)["entity_id"]
    hub, one, other = often[-1], often[0], often[len(often) // 2]
    name = (
        BuildOutput(WorkspaceStorage(workspace))
        .table("entities", "id", "name")
        .filter(id=hub)["name"]
        .item()
    )
    commands = {
        "status": ["status"],
        "entity, of the largest hub by name": ["entity", name],
        "entity, of one that ten articles name": ["entity", one],
        "path between two ordinary ones": ["path", one, other],
        "path to the hub": ["path", one, hub],
    }
    for what, arguments in commands.items():
        try:
            taken = f"{what}: {newskg(workspace, *arguments).seconds:.1f} s"
        except CalledProcessError:
            taken = f"{what}: FAILED"
        _say(taken)
        yield taken


def _say(what: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {what}", flush=True)
