"""Running spaCy on every core.

loky starts its workers afresh, so they inherit no JVM, and unlike `multiprocessing` it does not
import the caller's script again, so notebooks and scripts without a main guard work.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from kg_build.pipelines import load_pipeline
from kg_build.rules import Rules
from newsdata.errors import NewskgError
from newsdata.settings import ExtractionSettings

if TYPE_CHECKING:
    from spacy.language import Language

# Less text than this is not worth a further worker, which takes seconds to start.
CHARACTERS_PER_WORKER = 60_000
LARGEST_JOB = 100_000
JOBS_PER_WORKER = 8
BYTES_PER_WORKER = 1 << 30
# spaCy keeps every word that it has seen, so a pipeline is loaded again once it has this many.
MOST_WORDS = 500_000
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")


class Job(NamedTuple):
    language: str
    texts: list[dict[str, Any]]
    settings: ExtractionSettings
    rules: Rules


class Parser:
    """Runs jobs, holding one language's pipeline at a time."""

    def __init__(self) -> None:
        self._loaded: dict[str, Language] = {}

    def __call__(self, job: Job) -> pl.DataFrame:
        from kg_build.parsing import parse

        if job.language not in self._loaded or len(self._loaded[job.language].vocab) > MOST_WORDS:
            self._loaded.clear()
            self._loaded[job.language] = load_pipeline(job.language, job.settings, job.rules)
        return parse(self._loaded[job.language], job.texts)


_worker_parser = Parser()


def count_workers(characters: int, settings: ExtractionSettings) -> int:
    """As many as were asked for, or as cores and memory allow, if there is work for them."""
    import loky
    import psutil

    allowed = min(loky.cpu_count(), psutil.virtual_memory().available // BYTES_PER_WORKER)
    return max(1, min(settings.workers or allowed, characters // CHARACTERS_PER_WORKER))


def characters_per_job(characters: int, workers: int) -> int:
    """Small enough that workers finish together, and that a killed build loses seconds."""
    return min(LARGEST_JOB, max(characters // (workers * JOBS_PER_WORKER), LARGEST_JOB // 10))


def run_jobs(jobs: Iterator[Job], workers: int) -> Iterator[pl.DataFrame]:
    """The results of the jobs, as they finish. One worker means this process."""
    if workers == 1:
        yield from map(Parser(), jobs)
        return

    import loky

    pool = loky.ProcessPoolExecutor(
        workers,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=dict.fromkeys(THREAD_LIMITS, "1"),
    )
    try:
        running = {pool.submit(_run, job) for job in islice(jobs, 2 * workers)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(_run, job) for job in islice(jobs, len(done))}
            yield from (future.result() for future in done)
    except loky.BrokenProcessPool:
        raise NewskgError(
            "A process that ran spaCy was killed, most likely for lack of memory. Set `workers` "
            f"under [extraction] in newskg.toml below {workers} and build again; what was read "
            "so far is kept."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    # Ctrl-C reaches every process of a terminal. The parent answers it, and ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot end its workers."""
    import psutil

    while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
        time.sleep(1)
    os._exit(1)


def _run(job: Job) -> pl.DataFrame:
    return _worker_parser(job)
