"""MERGED: write one docstring.

Cutting texts into jobs of a few seconds each, and running one.

Processes that work for a build, and end with it.

loky starts them afresh, so they inherit no JVM, and unlike `multiprocessing` it does not import
the caller's script again, so notebooks and scripts without a main guard work.
"""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from kg_build.rules import Rules
from kg_build.spacy_pipelines import load_pipeline, may_need_torch
from newsdata.settings import ExtractionSettings
from newsdata.tables import TEXT_FIELDS

if TYPE_CHECKING:
    from spacy.language import Language


# In characters. A killed build or worker loses a job at most.
LARGEST_JOB = 100_000
SMALLEST_JOB = 5_000
# Towards the end, a job is this share of what is left for each worker, so all finish together.
SHARE = 1 / 4
BYTES_PER_WORKER = 1 << 30
# spaCy keeps every word that it has seen, so a pipeline is loaded again once it has this many.
MOST_WORDS = 500_000


class Job(NamedTuple):
    language: str
    texts: list[dict[str, Any]]
    settings: ExtractionSettings
    rules: Rules


class JobQueue:
    """The texts that no job has taken yet."""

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
        """Up to `count` jobs, of a size to suit so many workers."""
        jobs: list[Job] = []
        while self._next and len(jobs) < count:
            size = min(LARGEST_JOB, max(SMALLEST_JOB, SHARE * self.characters / workers))
            job = Job(self._next["language"], [], self.settings, self._rules)
            rest = self.characters - size
            while self._next and self._next["language"] == job.language and self.characters > rest:
                job.texts.append(self._next)
                self.characters -= sum(len(self._next[name] or "") for name in TEXT_FIELDS)
                self._next = next(self._rows, None)
            jobs.append(job)
        return jobs


class JobRunner:
    """Runs the jobs of one build, holding one language's pipeline at a time."""

    def __init__(self) -> None:
        self._loaded: dict[str, Language] = {}

    def is_ready_for(self, job: Job) -> bool:
        return job.language in self._loaded and len(self._loaded[job.language].vocab) <= MOST_WORDS

    def load_for(self, job: Job) -> None:
        if self._loaded:
            self._loaded.clear()
            gc.collect()
        self._loaded[job.language] = load_pipeline(job.language, job.settings, job.rules)

    def __call__(self, job: Job) -> pl.DataFrame:
        from kg_build.parsing import parse

        if not self.is_ready_for(job):
            self.load_for(job)
        return parse(self._loaded[job.language], job.texts)


ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)

_parser = JobRunner()


@contextmanager
def processes(count: int, environment: dict[str, str]) -> Iterator[Executor]:
    import loky

    pool = loky.ProcessPoolExecutor(
        count, initializer=_start, initargs=(os.getpid(),), env=environment
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start(parent: int) -> None:
    # Ctrl-C reaches every process of a terminal. The parent answers it, and ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot end its workers."""
    import psutil

    while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
        time.sleep(1)
    os._exit(1)


def work(job: Job) -> pl.DataFrame:
    """Run a job in a process that does nothing else, and so may be set up for that alone."""
    if not _parser.is_ready_for(job):
        # Loading makes many objects and no garbage, so the collector need never look at them.
        gc.unfreeze()
        gc.disable()
        if "torch" not in sys.modules and not may_need_torch(job.settings):
            _import_thinc_without_torch()
        _parser.load_for(job)
        gc.freeze()
        gc.enable()
    return _parser(job)


def _import_thinc_without_torch() -> None:
    """thinc imports torch if it can, which takes longer than all the rest of a worker's start."""
    sys.modules["torch"] = None  # type: ignore[assignment]
    import_module("thinc.compat")
    del sys.modules["torch"]
