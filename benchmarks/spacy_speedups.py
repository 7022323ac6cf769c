"""What the changes in `kg_build/spacy_speedups.py` save, in CPU time.

    python -m benchmarks.spacy_speedups WORKSPACE [--articles 400]

A sample of the workspace's English articles is parsed with and without them. The two take
turns, ten articles at a time, so that other load on the machine slows both alike. They are
worth keeping while they save a tenth of a build. The workspace is not changed.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import polars as pl

from kg_build.parsing import parse
from kg_build.rules import Rules
from kg_build.spacy_pipelines import load_pipeline
from newsdata.settings import ExtractionSettings
from newsdata.storage import WorkspaceStorage

ARTICLES_A_TURN = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--articles", type=int, default=400)
    options = parser.parse_args()
    articles = pl.concat(WorkspaceStorage(options.workspace).catalogue.batches()).filter(
        language="en"
    )
    sample = articles.sample(fraction=1, shuffle=True, seed=0).head(options.articles)

    pipelines = {"changed": load_pipeline("en", ExtractionSettings(), Rules())}
    with patch("kg_build.spacy_speedups.speed_up"):
        pipelines["plain"] = load_pipeline("en", ExtractionSettings(), Rules())
    order, seconds = list(pipelines), dict.fromkeys(pipelines, 0.0)
    for batch in sample.with_columns(key="id").iter_slices(ARTICLES_A_TURN):
        results = []
        for name in order:
            start = time.process_time()
            results.append(parse(pipelines[name], batch.to_dicts()))
            seconds[name] += time.process_time() - start
        if not results[0].equals(results[1]):
            raise SystemExit(f"The results differ for one of {batch['id'].to_list()}.")
        # Whichever comes second finds the rules' own caches warm.
        order.reverse()
    print(
        f"{len(sample)} articles: {seconds['plain']:.1f} s without the changes and "
        f"{seconds['changed']:.1f} s with them, which saves "
        f"{1 - seconds['changed'] / seconds['plain']:.1%} of extraction."
    )


if __name__ == "__main__":
    main()
