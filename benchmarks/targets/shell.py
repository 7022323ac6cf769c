"""`query`, `entity` and `path` from the shell, on the articles' graph in the embedded store.

A first call starts Java. A repeated one runs in the process that an earlier command left. The
entities are the most mentioned and one that a single article mentions, by name. The figure is the
slowest case's median.

`python -m benchmarks.targets.shell WORKSPACE` measures a workspace that is already built.
"""

import os
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.bench import Bench, newskg
from benchmarks.results import Figure
from cypher.embedded.aot_cache import ensure_aot_cache
from kg_build.tables import BuildOutput, GraphTables
from newsdata.storage import WorkspaceStorage
from newskg.cli.lingering import MINUTES_VARIABLE

RUNS = 5
# For first and for repeated calls: the minutes that a process lingers, and the target in seconds.
CALLS = {"first": ("0", 3), "repeated": ("0.1", 0.73)}
EMPLOYERS = (
    "MATCH (p:Person)-[:WORKS_FOR|LEADS]->(o:Organization) "
    "RETURN o.name AS employer, count(p) AS people ORDER BY people DESC LIMIT 10"
)


def measure(bench: Bench) -> Iterator[Figure]:
    return figures(bench.graph_workspace, bench.scaled(RUNS))


def figures(workspace: Path, runs: int) -> Iterator[Figure]:
    graph = GraphTables.read(
        BuildOutput(WorkspaceStorage(workspace)).folder, ("entities", "mentions")
    )
    articles = graph.mentions.group_by(id="entity_id").len()
    names = graph.entities.join(articles, on="id").sort("len", "id")["name"]
    rare, second, hub = names[0], names[-2], names[-1]
    commands = {
        "query": {
            "employers": [EMPLOYERS],
            "trending": ["--named", "trending"],
            "a hub's neighbours": ["--named", "neighbours", "-p", f"entity={hub}"],
        },
        "entity": {"a hub": ["--", hub], "a rare one": ["--", rare]},
        "path": {"two hubs": ["--", hub, second], "a rare one to a hub": ["--", rare, hub]},
    }
    for call, (minutes, target) in CALLS.items():
        with patch.dict(os.environ, {MINUTES_VARIABLE: minutes}):
            newskg(workspace, "query", "RETURN 1")
            for command, cases in commands.items():
                seconds = {
                    case: statistics.median(
                        newskg(workspace, command, *words).seconds for _ in range(runs)
                    )
                    for case, words in cases.items()
                }
                medians = ", ".join(f"{case} {each:.2f} s" for case, each in seconds.items())
                name = f"`{command}` from the shell, {call}"
                yield Figure(name, max(seconds.values()), "s", "at most", target, medians)


if __name__ == "__main__":
    ensure_aot_cache()
    for figure in figures(Path(sys.argv[1]), RUNS):
        print(figure, flush=True)
