"""Measure newskg's speed beside its peers, print the ratios, and draw the plots.

    python -m benchmarks --articles bbc-news.zip --mind FOLDER [NAME...]

With no NAME it runs all but the two long ones, `million` and `mind_large`. It exits with 1 if a
target is missed. docs/figures.md has the methods.
"""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.results import Figure, Growth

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


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(USUAL + LONG))
    parser.add_argument("--articles", type=Path, required=True, help="full articles to build")
    parser.add_argument("--mind", type=Path, required=True, help="with MIND's train and dev")
    parser.add_argument("--scratch", type=Path, help="keep the workspaces here, and use them again")
    parser.add_argument("--scale", type=float, default=1.0, help="of the simulated sizes")
    options = parser.parse_args()
    os.environ.pop("NEO4J_URI", None)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.scratch or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        bench = Bench(options.articles, options.mind, scratch.resolve(), options.scale)
        results: list[Figure | Growth] = []
        for name in options.names or USUAL:
            for result in importlib.import_module(f"benchmarks.targets.{name}").measure(bench):
                print(result, flush=True)
                results.append(result)
    sys.exit(any(isinstance(r, Figure) and (r.margin or 1) < 1 for r in results))


if __name__ == "__main__":
    main()
