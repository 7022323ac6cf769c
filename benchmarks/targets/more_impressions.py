"""Evaluating a log the size of MIND-small's dev, and the cost of ten times the impressions.

Logs of 7,300, 73,000 and 730,000 impressions are simulated over the real articles, with distinct
readers in MIND's proportions. Each goes into its own copy of the workspace in which `fusion` was
trained, whose sentence vectors are cached. Every command runs from the shell, start-up included.
The ratios are of the two larger logs, since start-up is most of the smallest one's time.
"""

from collections.abc import Iterator

from benchmarks.bench import Bench, newskg
from benchmarks.cost import Cost
from benchmarks.long_logs import day_after_logs, encoded_articles, preparation
from benchmarks.results import Figure, Growth
from benchmarks.simulated_logs import Audience

SIZES = (7_300, 73_000, 730_000)
READERS_SHARE = 50_000 / 73_000
EVALUATE = "evaluate fusion"


def measure(bench: Bench) -> Iterator[Figure | Growth]:
    sizes, ids = [bench.scaled(size) for size in SIZES], encoded_articles(bench)["id"].to_list()
    audience = Audience(ids, sizes[-1], day_after_logs(bench.model_workspace), days=1)
    runs = []
    for size in sizes:
        runs.append(_costs(bench, audience, size))
        if size == sizes[1]:
            detail = f"simulated, over {len(ids):,} real articles; {runs[-1][EVALUATE]}"
            work, seconds = f"evaluating {size:,} impressions", runs[-1][EVALUATE].seconds
            yield Figure(work, seconds, "s", "at most", 60, detail)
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


def _costs(bench: Bench, audience: Audience, size: int) -> dict[str, Cost]:
    log = audience.write(bench.folder("longer"), size, round(size * READERS_SHARE), range(1))
    workspace = bench.copy(bench.model_workspace, "more-impressions")
    output = "--output", bench.scratch / "prediction.txt"
    return {
        "ingest a log": newskg(workspace, "ingest", log),
        EVALUATE: newskg(workspace, "evaluate", "fusion", "--log", log.name, "--device", "cpu"),
        "predict popular": newskg(workspace, "predict", "popular", "--log", log.name, *output),
        "prepare pad-mpfn": preparation(workspace, "pad-mpfn", log.name),
    }
