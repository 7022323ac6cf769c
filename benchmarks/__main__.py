"""Measure newskg's speed beside its peers, print the ratios, and draw the plots.

    python -m benchmarks --articles bbc-news.zip --mind FOLDER [NAME...]

With no NAME it runs all but the two long ones, `million` and `mind_large`. It exits with 1 if a
target is missed. The plots include what earlier runs left in the same --scratch.
docs/figures.md has the methods.
"""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.bench import Bench
from benchmarks.results import Figure, Result, save, saved

USUAL = (
    "build",
    "new_articles",
    "neo4j",
    "more_articles",
    "more_impressions",
    "shell",
    "gpu",
)
LONG = ("million", "mind_large")


def results_file(name: str, bench: Bench) -> Path:
    return bench.scratch / "results" / f"{name}-{bench.scale:g}.json"


def run(name: str, bench: Bench) -> list[Result]:
    results = []
    for result in importlib.import_module(f"benchmarks.targets.{name}").measure(bench):
        print(result, flush=True)
        results.append(result)
    save(results, results_file(name, bench))
    return results


def show(figures: list[Figure]) -> None:
    table = Table("work", "measured", "target", "", box=box.SIMPLE_HEAD)
    for figure in figures:
        verdict = "" if figure.value is None else "MISSED" if figure.missed else "met"
        table.add_row(figure.work, figure.measured, f"{figure.bound} {figure.target:g}", verdict)
    Console(markup=False).print(table)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(USUAL + LONG))
    parser.add_argument("--articles", type=Path, required=True, help="full articles to build")
    parser.add_argument("--mind", type=Path, required=True, help="with MIND's train and dev")
    parser.add_argument("--long", action="store_true", help="run the two long ones too")
    parser.add_argument("--scratch", type=Path, help="keep the workspaces here, and use them again")
    parser.add_argument("--scale", type=float, default=1.0, help="of the simulated sizes")
    parser.add_argument("--plots", type=Path, help="draw speed.png and growth.png in this folder")
    options = parser.parse_args()
    if unknown := set(options.names) - {*USUAL, *LONG}:
        parser.error(f"unknown: {', '.join(unknown)}. Choose from {', '.join(USUAL + LONG)}")
    # The benchmarks start stores of their own, and must never write to the user's.
    for name in ("NEO4J_URI", "NEWSKG_DATABASE_URL"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.scratch or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        bench = Bench(options.articles, options.mind, scratch, options.scale)
        names = dict.fromkeys([*(options.names or USUAL), *(LONG if options.long else ())])
        results = [result for name in names for result in run(name, bench)]
        if options.plots:
            from benchmarks.plots import draw

            kept = [saved(results_file(name, bench)) for name in USUAL + LONG]
            draw([result for results in kept for result in results], options.plots)
    figures = [result for result in results if isinstance(result, Figure)]
    show(figures)
    sys.exit(any(figure.missed for figure in figures))


if __name__ == "__main__":
    main()
