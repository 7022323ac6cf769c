"""`query` and `entity` from the shell, on the articles' graph in the embedded store.

Each run is a new process, with a new Java. The entities are the most mentioned and one that a
single article mentions, by name. The figure is the slowest of all runs, not their median.
"""

import statistics
from collections.abc import Iterator

from benchmarks.bench import Bench, newskg
from benchmarks.results import Figure
from kg_build.tables import BuildOutput, GraphTables
from newsdata.storage import WorkspaceStorage

RUNS = 5
EMPLOYERS = (
    "MATCH (p:Person)-[:WORKS_FOR|LEADS]->(o:Organization) "
    "RETURN o.name AS employer, count(p) AS people ORDER BY people DESC LIMIT 10"
)


def measure(bench: Bench) -> Iterator[Figure]:
    workspace = bench.graph_workspace
    graph = GraphTables.read(
        BuildOutput(WorkspaceStorage(workspace)).folder, ("entities", "mentions")
    )
    articles = graph.mentions.group_by(id="entity_id").len()
    names = graph.entities.join(articles, on="id").sort("len", "id")["name"]
    rare, hub = names[0], names[-1]
    commands = {
        "query": {
            "employers": [EMPLOYERS],
            "trending": ["--named", "trending"],
            "a hub's neighbours": ["--named", "neighbours", "-p", f"entity={hub}"],
        },
        "entity": {"a hub": ["--", hub], "a rare one": ["--", rare]},
    }
    for command, cases in commands.items():
        seconds = {
            case: [newskg(workspace, command, *words).seconds for _ in range(bench.scaled(RUNS))]
            for case, words in cases.items()
        }
        medians = ", ".join(f"{case} {statistics.median(s):.1f} s" for case, s in seconds.items())
        worst = max(map(max, seconds.values()))
        yield Figure(f"`{command}` from the shell", worst, "s", "at most", 3, f"medians: {medians}")
