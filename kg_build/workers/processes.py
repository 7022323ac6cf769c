"""Processes that work for a build, and end with it.

loky starts them afresh, so they inherit no JVM, and unlike `multiprocessing` it does not import
the caller's script again, so notebooks and scripts without a main guard work.
"""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib import import_module

import polars as pl

from kg_build.pipelines import may_need_torch
from kg_build.workers.jobs import Job, Parser

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)

_parser = Parser()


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
