"""Parsing jobs of a few seconds each, and the worker processes that run them."""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from kg_build.rules import Rules
from kg_build.spacy_pipelines import find_pipeline, load_pipeline
from newsdata.settings import ExtractionSettings
from newsdata.tables import TEXT_FIELDS

if TYPE_CHECKING:
    from spacy.language import Language

# In characters. A build or worker that is killed loses only the jobs in progress.
LARGEST_JOB = 100_000
SMALLEST_JOB = 5_000
# Near the end, a job is this share of each worker's remaining text, so that all finish together.
JOB_SHARE = 1 / 4
BYTES_PER_WORKER = 1 << 30
# spaCy keeps every word that it has seen, so a pipeline is loaded again once it has this many.
MAX_VOCABULARY = 500_000

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)


class Job(NamedTuple):
    language: str
    texts: list[dict[str, Any]]
    settings: ExtractionSettings
    rules: Rules


class JobQueue:
    """The texts that are still to be parsed, handed out as jobs."""

    def __init__(
        self,
        frames: Iterable[pl.DataFrame],
        characters: int,
        settings: ExtractionSettings,
        rules: Rules,
    ) -> None:
        self.characters, self.settings, self._rules = characters, settings, rules
        self._rows = chain.from_iterable(frame.iter_rows(named=True) for frame in frames)
        self._next = next(self._rows, None)

    def take(self, count: int, workers: int) -> list[Job]:
        """Up to `count` jobs, sized for this number of workers."""
        jobs: list[Job] = []
        while self._next and len(jobs) < count:
            size = min(LARGEST_JOB, max(SMALLEST_JOB, JOB_SHARE * self.characters / workers))
            job = Job(self._next["language"], [], self.settings, self._rules)
            rest = self.characters - size
            while self._next and self._next["language"] == job.language and self.characters > rest:
                job.texts.append(self._next)
                self.characters -= sum(len(self._next[name] or "") for name in TEXT_FIELDS)
                self._next = next(self._rows, None)
            jobs.append(job)
        return jobs


class JobRunner:
    """Runs jobs, holding one language's pipeline at a time."""

    def __init__(self) -> None:
        self._loaded: tuple[object, Language] | None = None

    def is_ready_for(self, job: Job) -> bool:
        if self._loaded is None:
            return False
        return self._loaded[0] == _needs(job) and len(self._loaded[1].vocab) <= MAX_VOCABULARY

    def load_for(self, job: Job) -> None:
        if self._loaded:
            self._loaded = None
            gc.collect()
        self._loaded = _needs(job), load_pipeline(job.language, job.settings, job.rules)

    def __call__(self, job: Job) -> pl.DataFrame:
        from kg_build.parsing import parse

        if not self.is_ready_for(job):
            self.load_for(job)
        assert self._loaded is not None
        return parse(self._loaded[1], job.texts)


def _needs(job: Job) -> object:
    """All that decides which pipeline a job needs."""
    return job.language, job.settings, job.rules, find_pipeline(job.language, job.settings)


_runner = JobRunner()


def work(job: Job) -> pl.DataFrame:
    """Run a job in a worker process. It changes the garbage collector for the whole process."""
    if not _runner.is_ready_for(job):
        # Loading makes many objects and no garbage, so the collector can skip them.
        gc.unfreeze()
        gc.disable()
        _runner.load_for(job)
        gc.freeze()
        gc.enable()
    return _runner(job)


@contextmanager
def processes(count: int, environment: dict[str, str]) -> Iterator[Executor]:
    """A pool of worker processes that end when the build ends.

    loky starts them afresh, so they inherit no JVM. Unlike `multiprocessing`, it does not import
    the caller's script again, so notebooks and scripts without a main guard work.
    """
    import loky

    pool = loky.ProcessPoolExecutor(
        count, initializer=_start_worker, initargs=(os.getpid(),), env=environment
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    # Ctrl-C reaches every process of a terminal. Only the parent handles it, and ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    """Exit when the parent is gone, because a killed parent cannot end its workers."""
    import psutil

    while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
        time.sleep(1)
    os._exit(1)
