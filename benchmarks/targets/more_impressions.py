"""Evaluating a log the size of MIND-small's dev, and the cost of ten times the impressions.

Logs of 7,300, 73,000 and 730,000 impressions are simulated over the real articles, with distinct
readers in MIND's proportions. Each goes into its own copy of the workspace in which `fusion` was
trained, whose sentence vectors are cached. Every command runs from the shell, start-up included.
The ratios are of the two larger logs, since start-up is most of the smallest one's time.

    python -m benchmarks.targets.more_impressions WORKSPACE

times only the evaluation of 73,000, on a copy of a workspace in which `fusion` was trained.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, newskg
from benchmarks.cost import Cost
from benchmarks.long_logs import day_after_logs, encoded_articles, preparation
from benchmarks.results import Figure, Growth
from benchmarks.simulated_logs import Audience

SIZES = (7_300, 73_000, 730_000)
READERS_SHARE = 50_000 / 73_000
EVALUATE = "evaluate fusion"


def measure(bench: Bench) -> Iterator[Figure | Growth]:
    sizes, audience = [bench.scaled(size) for size in SIZES], _audience(bench)
    runs = []
    for size in sizes:
        runs.append(_costs(bench, audience, size))
        if size == sizes[1]:
            yield _figure(size, runs[-1][EVALUATE])
    for work in runs[0]:
        _, usual, tenfold = costs = [run[work] for run in runs]
        yield Figure(
            f"ten times the impressions: {work}",
            tenfold.seconds / usual.seconds,
            "× the time",
            "at most",
            12,
            f"simulated; {sizes[1]:,}: {usual}; {sizes[2]:,}: {tenfold}",
        )
        yield Growth(work, "impressions", sizes, [c.seconds for c in costs], [c.gib for c in costs])


def _figure(size: int, cost: Cost) -> Figure:
    detail = f"simulated, over the workspace's real articles; {cost}"
    return Figure(f"evaluating {size:,} impressions", cost.seconds, "s", "at most", 12, detail)


def _audience(bench: Bench) -> Audience:
    ids, start = encoded_articles(bench)["id"].to_list(), day_after_logs(bench.model_workspace)
    return Audience(ids, bench.scaled(SIZES[-1]), start, days=1)


def _log(bench: Bench, audience: Audience, size: int) -> Path:
    return audience.write(bench.folder("longer"), size, round(size * READERS_SHARE), range(1))


def _evaluation(workspace: Path, log: Path) -> Cost:
    return newskg(workspace, "evaluate", "fusion", "--log", log.name, "--device", "cpu")


def _costs(bench: Bench, audience: Audience, size: int) -> dict[str, Cost]:
    log = _log(bench, audience, size)
    workspace = bench.copy(bench.model_workspace, "more-impressions")
    output = "--output", bench.scratch / "prediction.txt"
    return {
        "ingest a log": newskg(workspace, "ingest", log),
        EVALUATE: _evaluation(workspace, log),
        "predict popular": newskg(workspace, "predict", "popular", "--log", log.name, *output),
        "prepare pad-mpfn": preparation(workspace, "pad-mpfn", log.name),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Time `evaluate fusion` on 73,000 impressions.")
    parser.add_argument("workspace", type=Path)
    workspace = parser.parse_args().workspace
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(), Path(), Path(scratch))
        bench.model_workspace = workspace = bench.copy(workspace, "model")
        log = _log(bench, _audience(bench), SIZES[1])
        newskg(workspace, "ingest", log)
        print(_figure(SIZES[1], _evaluation(workspace, log)))


if __name__ == "__main__":
    main()
