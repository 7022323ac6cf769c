"""The whole first `newskg build` of ten times the articles, beside that of the real ones.

Nine tenths of the larger set are simulated: see `benchmarks.simulated_articles`. spaCy takes most
of the time and is linear by nature, so what follows it is also timed by itself: a first build in a
workspace that was given the parse cache, without its clusters. All use the embedded store.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, newskg
from benchmarks.cost import Cost
from benchmarks.results import Figure, Growth
from benchmarks.simulated_articles import Originals
from newsdata.storage import WorkspaceStorage

TIMES = 10


def measure(bench: Bench) -> Iterator[Figure | Growth]:
    real = WorkspaceStorage(bench.graph_workspace).catalogue.count()
    originals = Originals(bench.graph_workspace, bench.scaled(real))
    few = originals.real()
    many = pl.concat([few, *map(originals.copy, range(1, TIMES))])
    if len(few) == real:
        usual = bench.full_build, _after_extraction(_ingested(bench, few), bench.graph_workspace)
    else:
        usual = _both(bench, few)
    sizes = [len(few), len(many)]
    works = "build", "build after extraction"
    for work, small, large in zip(works, usual, _both(bench, many), strict=True):
        yield Figure(
            f"ten times the articles: {work}",
            large.seconds / small.seconds,
            "× the time",
            "at most",
            12,
            f"{sizes[0]:,} articles: {small}; {sizes[1]:,}, mostly simulated: {large}",
        )
        yield Growth(
            work, "articles", sizes, [small.seconds, large.seconds], [small.gib, large.gib]
        )


def _both(bench: Bench, articles: pl.DataFrame) -> tuple[Cost, Cost]:
    unbuilt = _ingested(bench, articles)
    built = bench.copy(unbuilt, "more_articles_built")
    return newskg(built, "build"), _after_extraction(unbuilt, built)


def _ingested(bench: Bench, articles: pl.DataFrame) -> Path:
    workspace = bench.folder("more_articles")
    articles.write_ndjson(file := workspace.with_suffix(".jsonl"))
    newskg(workspace, "ingest", file)
    return workspace


def _after_extraction(unbuilt: Path, built: Path) -> Cost:
    caches = WorkspaceStorage(built).extractions, WorkspaceStorage(unbuilt).extractions
    shutil.copytree(*caches, ignore=shutil.ignore_patterns("*.notes"))
    return newskg(unbuilt, "build")
