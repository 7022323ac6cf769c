"""A whole first `newskg build`, beside bare `nlp.pipe` on all cores.

The build is timed from the shell: start-up, extraction, resolution and the embedded store.

The peer runs the same stock pipeline, whole, and has every advantage. Its clock starts when the
pipeline is loaded, it throws its Docs away, and it reads equal texts once, as a build does. It
takes the fastest of several ways, tried on a sample: spaCy's own `n_process`, or a forked process
for each core that sends nothing back, at three batch sizes. Each process has one BLAS thread, since
the processes fill the cores.
"""

import json
import multiprocessing
import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import loky

from benchmarks.bench import Bench, newskg
from benchmarks.cost import run_python
from benchmarks.results import Figure

if TYPE_CHECKING:
    from spacy.language import Language

SAMPLE_EVERY = 16
CORES = loky.cpu_count()


def measure(bench: Bench) -> Iterator[Figure]:
    from kg_build.spacy_pipelines import find_pipeline
    from newsdata.settings import ExtractionSettings
    from newsdata.tables import TEXT_FIELDS

    # Fetching the pipeline is no part of a build's time.
    pipeline = find_pipeline("en", ExtractionSettings())
    assert pipeline
    pipeline.make_ready()
    build = bench.full_build

    exported, texts = bench.scratch / "articles.jsonl", bench.scratch / "texts.json"
    newskg(bench.graph_workspace, "export", "articles", "--output", exported)
    with exported.open(encoding="utf-8") as lines:
        articles = [json.loads(line) for line in lines]
    distinct = {"\n\n".join(filter(None, map(article.get, TEXT_FIELDS))) for article in articles}
    texts.write_text(json.dumps(sorted(distinct)))
    seconds, way = json.loads(run_python("-m", __name__, pipeline.folder, texts).output)
    yield Figure(
        "a whole build",
        seconds / build.seconds,
        "× the speed of bare nlp.pipe",
        "at least",
        0.6,
        f"{len(articles):,} articles, {len(distinct):,} distinct, on {CORES} cores: "
        f"build {build}; nlp.pipe {seconds:,.1f} s ({way})",
    )


def by_spacy(nlp: "Language", texts: list[str], batch_size: int) -> None:
    deque(nlp.pipe(texts, batch_size=batch_size, n_process=CORES), maxlen=0)


def by_forking(nlp: "Language", texts: list[str], batch_size: int) -> None:
    def read(share: list[str]) -> None:
        deque(nlp.pipe(share, batch_size=batch_size), maxlen=0)

    # Dealt out by length, the shares are equal.
    ordered, fork = sorted(texts, key=len), multiprocessing.get_context("fork")
    workers = [fork.Process(target=read, args=(ordered[i::CORES],)) for i in range(CORES)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        if worker.exitcode:
            raise RuntimeError(f"A process of the peer ended with {worker.exitcode}.")


def peer(pipeline: Path, texts: list[str]) -> tuple[float, str]:
    """The seconds that the fastest way takes over all the texts, and its name."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    import spacy

    nlp = spacy.load(pipeline)
    ways = {f"forked, batches of {n}": partial(by_forking, batch_size=n) for n in (4, 16, 64)}
    ways["n_process, batches of 16"] = partial(by_spacy, batch_size=16)

    def seconds(way: str, some: list[str]) -> float:
        start = time.perf_counter()
        ways[way](nlp, some)
        return time.perf_counter() - start

    best = min(ways, key=lambda way: seconds(way, texts[::SAMPLE_EVERY]))
    return seconds(best, texts), best


if __name__ == "__main__":
    print(json.dumps(peer(Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_bytes()))))
