"""`newskg build` after 20 new articles, on the real archive and on one of ten times its size.

The larger archive and the new articles are simulated: real articles with their names spelt another
way, so spaCy has read none of the 20. Each time is the median of three additions in a row, without
`ingest`. Then a whole build must give the same tables, and find nothing to change in the store.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, newskg
from benchmarks.cost import Cost
from benchmarks.results import Figure
from benchmarks.simulated_articles import Originals
from kg_build import memo
from kg_build.record import mark_unfinished
from kg_build.tables import BuildOutput
from newsdata.storage import WorkspaceStorage

NEW, RUNS, TIMES = 20, 3, 10


def measure(bench: Bench) -> Iterator[Figure]:
    originals = Originals(bench.graph_workspace)
    sizes = len(originals), bench.scaled(TIMES * len(originals))
    if not (large := bench.scratch / f"archive-{sizes[1]}").exists():
        originals.fill(draft := bench.folder("archive"), sizes[1])
        newskg(draft, "build")
        draft.rename(large)
    additions = [
        originals.copy(2 * TIMES + run).unique("body", maintain_order=True).slice(run * NEW, NEW)
        for run in range(RUNS)
    ]
    for store in "embedded", "Neo4j":
        costs = []
        for archive in bench.graph_workspace, large:
            with _in_store(bench.copy(archive, "new_articles"), store) as workspace:
                runs = sorted((_add(workspace, new) for new in additions), key=lambda c: c.seconds)
                costs.append((runs[RUNS // 2], _check_against_whole_build(workspace)))
        yield Figure(
            f"{NEW} new articles at {TIMES} times the archive, {store}",
            costs[1][0].seconds / costs[0][0].seconds,
            "× the time",
            "at most",
            1.3,
            "; ".join(
                f"{size:,} articles: {cost}, or as a whole build with no parsing {whole}"
                for size, (cost, whole) in zip(sizes, costs, strict=True)
            ),
        )


@contextmanager
def _in_store(workspace: Path, store: str) -> Iterator[Path]:
    if store == "embedded":
        yield workspace
        return
    try:
        newskg(workspace, "neo4j", "start")
        newskg(workspace, "build")
        yield workspace
    finally:
        newskg(workspace, "neo4j", "stop")


def _add(workspace: Path, new: pl.DataFrame) -> Cost:
    """Ingest the articles, and return the cost of the build that follows."""
    new.write_ndjson(file := workspace.with_suffix(".jsonl"))
    newskg(workspace, "ingest", file)
    cost = newskg(workspace, "build", "--format", "json")
    if (parsed := json.loads(cost.output)[0]["parsed"]) != len(new):
        raise RuntimeError(f"The build read {parsed} texts, not {len(new)}.")
    return cost


def _check_against_whole_build(workspace: Path) -> Cost:
    storage = WorkspaceStorage(workspace)
    before = _tables(BuildOutput(storage).folder)
    shutil.rmtree(BuildOutput(storage).folder / memo.FOLDER)
    mark_unfinished(storage)
    cost = newskg(workspace, "build", "--format", "json")
    report, after = json.loads(cost.output)[0], _tables(BuildOutput(storage).folder)
    differing = [name for name, table in after.items() if not table.equals(before[name])]
    if differing or report["written"] or report["deleted"]:
        raise RuntimeError(f"A whole build gave another graph: {differing}, {report}")
    return cost


def _tables(folder: Path) -> dict[str, pl.DataFrame]:
    return {path.stem: pl.read_parquet(path, glob=False) for path in folder.glob("*.parquet")}
