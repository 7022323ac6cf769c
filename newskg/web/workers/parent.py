"""The parent of a server's workers. It answers no request.

It holds the rate limits, the buffer of impressions, the counts that weigh clicks and the queue of
pages to fetch, and it alone starts builds and trainings. So there is one of each, as in a server of
one process, and a worker that dies takes none of them with it.
"""

import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.cache import cache

from newsdata.errors import NewskgError
from newskg.ingestion.on_demand import PageFetcher
from newskg.live.retraining import retraining_in_background
from newskg.live.shared import shared_parts
from newskg.web.workers import remote
from newskg.web.workers.remote import Assignment
from newskg.workspace import Workspace

# A worker that cannot start is tried again after this many seconds, then twice as many, up to the
# most.
FIRST_WAIT, LONGEST_WAIT = 1, 60
SECONDS_TO_STOP = 30
SECONDS_TO_LOAD_MODELS = 60

log = logging.getLogger(__name__)


@contextmanager
def supervising(
    workspace: Workspace,
    listener: socket.socket,
    settings: dict[str, Any],
    count: int,
    *,
    build: bool,
    device: str,
    intranet: bool,
) -> Iterator[None]:
    """Keep `count` workers answering on the socket. The block starts when all are ready.

    `settings` are Django's.
    """
    storage = workspace.storage
    with TemporaryDirectory(prefix="newskg-") as name:
        (folder := Path(name)).joinpath(remote.METRICS).mkdir()
        settings = settings | {
            "WORKSPACE": None,
            "CACHES": {
                "default": {"BACKEND": "newskg.web.workers.remote.ParentCache", "LOCATION": name}
            },
        }
        common = folder, listener.fileno(), workspace.path.absolute(), settings, device
        level = logging.getLogger("newskg").getEffectiveLevel()
        workers = Workers([Assignment(number, *common, level) for number in range(1, count + 1)])
        with (
            shared_parts(storage, build, remote.last_click(folder)) as shared,
            retraining_in_background(storage, device) as retraining,
            closing(PageFetcher(storage, intranet, shared.builds.want)) as pages,
            remote.sharing(
                folder,
                {"recorder": shared.recorder, "clicks": shared.clicks, "builds": shared.builds}
                | {"retraining": retraining, "pages": pages, "cache": cache, "workers": workers},
            ),
            closing(workers),
        ):
            workers.start()
            yield


class Workers:
    def __init__(self, assignments: list[Assignment]) -> None:
        self._workers = [_Worker(assignment) for assignment in assignments]

    def start(self) -> None:
        """Wait until all are ready. Raises the error of one that could not start."""
        for started in [worker.start() for worker in self._workers]:
            started.result()

    def process_ids(self) -> dict[str, int]:
        """By each worker's number, and `parent`."""
        ids = {str(worker.number): worker.process_id for worker in self._workers}
        return {"parent": os.getpid()} | {number: id for number, id in ids.items() if id}

    def load_models(self) -> None:
        """Wait until each worker has the live model, and those of the running experiment."""
        with ThreadPoolExecutor(len(self._workers)) as pool:
            list(pool.map(_Worker.load_models, self._workers))

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        for worker in self._workers:
            worker.join()


class _Worker:
    """One worker, and the thread that starts another process for it whenever it ends.

    Each process has a pipe to the parent, and stops when that closes. So it stops however the
    parent ends.
    """

    def __init__(self, assignment: Assignment) -> None:
        self._assignment, self.number = assignment, assignment.number
        self._process: subprocess.Popen | None = None
        self._ready: Connection | None = None
        self._starting, self._asking = threading.Lock(), threading.Lock()
        self._stopped, self._first_start = threading.Event(), Future[None]()
        self._thread = threading.Thread(target=self._keep_running, name="worker", daemon=True)

    @property
    def process_id(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> Future[None]:
        self._thread.start()
        return self._first_start

    def load_models(self) -> None:
        """One that is starting loads them anyway."""
        with self._asking, suppress(EOFError, OSError):
            if pipe := self._ready:
                # An answer that came too late for an earlier question.
                while pipe.poll():
                    pipe.recv()
                pipe.send(None)
                pipe.poll(SECONDS_TO_LOAD_MODELS)

    def stop(self) -> None:
        with self._starting:
            self._stopped.set()
            if self._process:
                self._process.terminate()

    def join(self) -> None:
        if self._process:
            self._thread.join(SECONDS_TO_STOP)
            self._process.kill()
            self._thread.join()

    def _keep_running(self) -> None:
        wait = FIRST_WAIT
        while not self._stopped.is_set():
            try:
                ending, wait = self._run(), FIRST_WAIT
                if not self._stopped.is_set():
                    log.warning("Worker %d %s. Starting another.", self.number, ending)
            except (NewskgError, OSError) as error:
                if not self._first_start.done():
                    self._first_start.set_exception(error)
                    return
                if not self._stopped.is_set():
                    log.error("%s Worker %d is tried again in %d s.", error, self.number, wait)
                self._stopped.wait(wait)
                wait = min(2 * wait, LONGEST_WAIT)

    def _run(self) -> str:
        """Run one process to its end, and say how it ended. Raises if it never became ready."""
        pipe, theirs = Pipe()
        with pipe:
            with theirs, self._starting:
                if self._stopped.is_set():
                    return "was not started"
                self._process = process = self._spawn(theirs)
            try:
                pipe.send(self._assignment)
                error = pipe.recv()
            except (EOFError, OSError):
                error = NewskgError(f"Worker {self.number} {_ending(process)} as it started.")
            if error is not None:
                process.wait()
                raise error
            self._ready = pipe
            if not self._first_start.done():
                self._first_start.set_result(None)
            ending = _ending(process)
            with self._asking:
                self._ready = None
            return ending

    def _spawn(self, pipe: Connection) -> subprocess.Popen:
        # A feed's matrices are small. More OpenMP threads only take the other workers' cores.
        environment = {"OMP_NUM_THREADS": "1", **os.environ}
        environment["PROMETHEUS_MULTIPROC_DIR"] = str(self._assignment.folder / remote.METRICS)
        return subprocess.Popen(
            # -P: a file in the current folder must not be taken for a module.
            [sys.executable, "-P", "-m", "newskg.web.workers.worker", str(pipe.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env=environment,
            pass_fds=(pipe.fileno(), self._assignment.listener),
            # Ctrl+C is for the parent, which then stops the workers.
            process_group=0,
        )


def _ending(process: subprocess.Popen) -> str:
    status = process.wait()
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
