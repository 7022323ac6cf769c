"""Running spaCy over texts: in this process, on every core, or on a Ray cluster.

`jobs` cuts the texts into jobs and runs one. `ray_cluster` sends jobs to other machines.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

import polars as pl

from kg_build.rules import Rules
from kg_build.workers.jobs import (
    BYTES_PER_WORKER,
    ONE_THREAD,
    Job,
    JobQueue,
    JobRunner,
    processes,
    work,
)
from kg_build.workers.ray_cluster import run_on_cluster
from newsdata.errors import NewskgError
from newsdata.settings import ExtractionSettings
from newsdata.tables import TEXT_FIELDS

# Less text than this is not worth a further worker, which takes seconds to start.
CHARACTERS_PER_WORKER = 60_000
# With a pipeline already loaded, this much text is done before workers would have started.
CHARACTERS_WHEN_LOADED = 300_000
WARM_UP_TEXT = 'Ada Quill, the chief executive of Norvik, resigned on Monday. "I am off," she said.'

_keeps_pipeline = False


def keep_pipeline() -> None:
    """From now on this process keeps its pipeline between builds, as a worker does between jobs."""
    global _keeps_pipeline
    _keeps_pipeline = True


def warm_up(language: str, settings: ExtractionSettings, rules: Rules) -> None:
    """Load the pipeline that this process keeps, and run it once."""
    text = dict.fromkeys((*TEXT_FIELDS, "annotations")) | {"key": "", "body": WARM_UP_TEXT}
    work(Job(language, [text | {"language": language}], settings, rules))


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
    queue = JobQueue(frames, characters, settings, rules)
    yield from _run_locally(queue) if ray is None else run_on_cluster(queue, ray)


def _run_locally(queue: JobQueue) -> Iterator[pl.DataFrame]:
    """Run the jobs on this machine's cores, and yield their results as they finish."""
    workers = _count_workers(queue)
    if workers == 1:
        runner = work if _keeps_pipeline else JobRunner()
        while jobs := queue.take(1, workers):
            yield from map(runner, jobs)
        return
    running: set[Future[pl.DataFrame]] = set()
    try:
        with processes(workers, ONE_THREAD) as pool:
            while running := running | {
                pool.submit(work, job) for job in queue.take(2 * workers - len(running), workers)
            }:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
    except BrokenExecutor:
        raise NewskgError(
            "A process that ran spaCy was killed, most likely for lack of memory. "
            f"Set `workers` under [extraction] in newskg.toml below {workers} and build again; "
            "what was read so far is kept."
        ) from None


def _count_workers(queue: JobQueue) -> int:
    """The configured number, or what cores and memory allow, but no more than the text needs."""
    import loky
    import psutil

    if _keeps_pipeline and queue.characters < CHARACTERS_WHEN_LOADED:
        return 1
    allowed = min(loky.cpu_count(), psutil.virtual_memory().available // BYTES_PER_WORKER)
    return max(1, min(queue.settings.workers or allowed, queue.characters // CHARACTERS_PER_WORKER))
