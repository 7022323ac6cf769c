"""How the time and memory of `evaluate` grow with the number of impressions.

    python benchmarks/evaluation_growth.py WORKSPACE LOG MODEL [--impressions 7300 73000]

The longer logs are simulated: LOG's impressions are repeated, each time under new reader ids.
"""

import argparse
import resource
import time
from dataclasses import replace

import polars as pl

from newsdata.tables import Log
from newskg import Workspace
from newskg.newsroom import open_newsroom
from recommend.behaviour.activity import named
from recommend.evaluation import evaluate


def repeated(log: Log, count: int) -> Log:
    copies = [
        log.impressions.with_columns(pl.col("impression_id", "user_id") + f"-{copy}")
        for copy in range(-(-count // len(log.impressions)))
    ]
    return Log(log.name, pl.concat(copies).head(count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("workspace", "log", "model"):
        parser.add_argument(name)
    parser.add_argument("--impressions", type=int, nargs="+", default=[7_300, 73_000])
    options = parser.parse_args()
    newsroom = open_newsroom(Workspace(options.workspace).layout, options.log)
    log = named(newsroom.logs, options.log)[0]
    others = [other for other in newsroom.logs if other is not log]
    # Imports the model's libraries and fills the cache of sentence vectors.
    evaluate(newsroom, [options.model], log=log.name)
    for count in sorted(options.impressions):
        longer = replace(newsroom, logs=[*others, repeated(log, count)])
        wall, cpu = time.perf_counter(), time.process_time()
        evaluate(longer, [options.model], log=log.name)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{count:>9,} impressions: {wall:.1f} s, {cpu:.1f} s of CPU, peak {peak:.2f} GiB")


if __name__ == "__main__":
    main()
