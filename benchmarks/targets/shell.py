"""`query`, `entity` and `path` from the shell, on the articles' graph in the embedded store.

Each run is a new process, with a new Java. The entities are the most mentioned and one that a
single article mentions, by name. The figure is the slowest of all runs, not their median.

`python -m benchmarks.targets.shell WORKSPACE` measures a workspace that is already built.
"""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, newskg
from benchmarks.results import Figure
from cypher.embedded.aot_cache import ensure_aot_cache
from kg_build.tables import BuildOutput, GraphTables
from newsdata.storage import WorkspaceStorage

RUNS = 5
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
    for command, cases in commands.items():
        seconds = {
            case: [newskg(workspace, command, *words).seconds for _ in range(runs)]
            for case, words in cases.items()
        }
        medians = ", ".join(f"{case} {statistics.median(s):.1f} s" for case, s in seconds.items())
        worst = max(map(max, seconds.values()))
        yield Figure(f"`{command}` from the shell", worst, "s", "at most", 3, f"medians: {medians}")


if __name__ == "__main__":
    ensure_aot_cache()
    for figure in figures(Path(sys.argv[1]), RUNS):
        print(figure, flush=True)
