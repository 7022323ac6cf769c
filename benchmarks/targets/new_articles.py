"""`newskg build` after 100 new articles, beside the first build of the real ones.

The 100 are simulated: real articles with their names spelt another way, so spaCy has read none of
them, and they bring more new entities than real news would. Both builds use the embedded store,
and neither time includes `ingest`. It takes the median of three runs, each on a fresh copy.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, newskg
from benchmarks.cost import Cost
from benchmarks.results import Figure
from benchmarks.simulated_articles import Originals

NEW, RUNS = 100, 3


def measure(bench: Bench) -> Iterator[Figure]:
    full, originals = bench.full_build, Originals(bench.graph_workspace)
    costs = [
        _add_articles(bench.copy(bench.graph_workspace, "new_articles"), originals, number)
        for number in range(RUNS)
    ]
    median = sorted(costs, key=lambda cost: cost.seconds)[RUNS // 2]
    yield Figure(
        f"{NEW} new articles",
        median.seconds / full.seconds,
        "× the full build's time",
        "at most",
        0.15,
        f"Simulated ones: {median}; the first {len(originals):,}: {full}",
    )


def _add_articles(workspace: Path, originals: Originals, copy: int) -> Cost:
    """Ingest NEW different texts of a copy, and return the cost of the build that follows."""
    new = originals.copy(copy).unique("body", maintain_order=True).head(NEW)
    new.write_ndjson(file := workspace.with_suffix(".jsonl"))
    newskg(workspace, "ingest", file)
    cost = newskg(workspace, "build", "--format", "json")
    if (parsed := json.loads(cost.output)[0]["parsed"]) != len(new):
        raise RuntimeError(f"The build read {parsed} texts, not {len(new)}.")
    return cost
