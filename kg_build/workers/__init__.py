"""MERGED: write one docstring.

Running spaCy over texts: in this process, on every core, or on a Ray cluster.

Running jobs on this machine's cores.
"""

import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

import polars as pl

from kg_build.rules import Rules
from kg_build.workers.jobs import BYTES_PER_WORKER, ONE_THREAD, JobQueue, JobRunner, processes, work
from kg_build.workers.ray_cluster import connect
from newsdata.errors import NewskgError
from newsdata.settings import ExtractionSettings


def parse_texts(
    frames: Iterable[pl.DataFrame],
    characters: int,
    settings: ExtractionSettings,
    rules: Rules,
    ray: str | None = None,
) -> Iterator[pl.DataFrame]:
    """`parsing.RESULTS` for the texts, a few at a time and in any order.

    The frames are read as they are needed. Each has `key`, `language`, the text fields and
    `annotations`, and is sorted by language. `characters` is the length of all their text.
    """
    texts = JobQueue(frames, characters, settings, rules)
    if ray is None:
        yield from run_locally(texts)
    else:
        with connect(ray) as cluster:
            yield from cluster.run(texts)


# Less text than this is not worth a further worker, which takes seconds to start.
CHARACTERS_PER_WORKER = 60_000


def run_locally(texts: JobQueue) -> Iterator[pl.DataFrame]:
    """The results of the jobs, as they finish."""
    workers = _count_workers(texts)
    # A new process starts sooner than this one would import spaCy, since it can leave torch out.
    if texts.settings.workers == 1 or (workers == 1 and "spacy" in sys.modules):
        parser = JobRunner()
        while jobs := texts.take(1, workers):
            yield from map(parser, jobs)
        return
    running: set[Future[pl.DataFrame]] = set()
    try:
        with processes(workers, ONE_THREAD) as pool:
            while running := running | {
                pool.submit(work, job) for job in texts.take(2 * workers - len(running), workers)
            }:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
    except BrokenExecutor:
        fewer = f"Set `workers` under [extraction] in newskg.toml below {workers}"
        raise NewskgError(
            "A process that ran spaCy was killed, most likely for lack of memory. "
            f"{fewer if workers > 1 else 'Free some'} and build again; what was read so far is "
            "kept."
        ) from None


def _count_workers(texts: JobQueue) -> int:
    """As many as were asked for, or as cores and memory allow, if there is work for them."""
    import loky
    import psutil

    allowed = min(loky.cpu_count(), psutil.virtual_memory().available // BYTES_PER_WORKER)
    return max(1, min(texts.settings.workers or allowed, texts.characters // CHARACTERS_PER_WORKER))
