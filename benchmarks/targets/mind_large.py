"""The whole of MIND-large, simulated, in one workspace and within 16 GiB.

Its three logs are written as MIND's files, with its numbers of impressions and readers. The real
articles are repeated under new ids up to its 101,000, so spaCy and the sentence encoder have
nothing new to read. Then, from the shell: `ingest`, `build`, `train` up to its first batches for
two models, `evaluate` on dev with `fusion`, and `predict` on test with `popular`. A model scores a
million candidates at a time, so it is the log that decides the memory of the last.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench, newskg
from benchmarks.cost import Cost
from benchmarks.long_logs import day_after_logs, encoded_articles, preparation
from benchmarks.results import Figure
from benchmarks.simulated_logs import Audience

ARTICLES, READERS = 101_000, 1_000_000
TRAIN, DEV, TEST = "large-train", "large-dev", "large-test"
# Impressions, readers and days.
LOGS = {
    TRAIN: (2_232_748, 711_222, range(6)),
    DEV: (376_471, 255_990, range(6, 7)),
    TEST: (2_370_727, 702_005, range(7, 14)),
}


def measure(bench: Bench) -> Iterator[Figure]:
    articles, files = encoded_articles(bench), bench.folder("mind-large-files")
    space = bench.copy(bench.model_workspace, "mind-large")
    ids = _write_articles(articles, bench.scaled(ARTICLES), files / "news.parquet")
    _write_logs(bench, Audience(ids, bench.scaled(READERS), day_after_logs(space), days=14), files)
    output = "--output", bench.scratch / "prediction.txt"
    steps: dict[str, Callable[[], Cost]] = {
        "ingest": lambda: newskg(space, "ingest", files),
        "build": lambda: newskg(space, "build"),
        "preparing fusion": lambda: preparation(space, "fusion", TRAIN),
        "preparing pad-mpfn": lambda: preparation(space, "pad-mpfn", TRAIN),
        "evaluating fusion on dev": lambda: newskg(space, "evaluate", "fusion", "--log", DEV),
        "predicting test": lambda: newskg(space, "predict", "popular", "--log", TEST, *output),
    }
    sizes = ", ".join(f"{bench.scaled(impressions):,}" for impressions, _, _ in LOGS.values())
    for work, run in steps.items():
        cost = run()
        detail = f"{cost}; simulated logs of {sizes} impressions, {len(ids):,} articles"
        yield Figure(f"MIND-large: {work}", cost.gib, "GiB", "at most", 16, detail)


def _write_articles(real: pl.DataFrame, count: int, path: Path) -> list[str]:
    """Enough copies to have so many articles. Returns the ids of all."""
    copies = real.sample(max(count - len(real), 0), with_replacement=True, seed=0).select(
        "title", "abstract", "category", id=pl.format("S{}", pl.int_range(pl.len()))
    )
    path.parent.mkdir()
    if len(copies):
        copies.write_parquet(path)
    return [*real["id"], *copies["id"]]


def _write_logs(bench: Bench, audience: Audience, folder: Path) -> None:
    for name, (impressions, readers, days) in LOGS.items():
        sizes = bench.scaled(impressions), bench.scaled(readers)
        audience.write(folder / name, *sizes, days, labelled=name != TEST)
