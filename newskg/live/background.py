"""The threads that keep a live feed current."""

import logging
import threading
import time
from collections.abc import Callable
from ctypes import c_uint64

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.live.builds import Builds
from newskg.live.encoding import Encoding
from newskg.live.refresher import SnapshotRefresher

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
# Looking for changed articles takes two small queries.
ARTICLES_POLL_SECONDS = 0.1
SECONDS_AFTER_A_FAULT = 10.0
SECONDS_FOR_MODELS = 30.0


class PeriodicTask:
    """Does a piece of work again and again: at once if it returns True, or else after a pause."""

    def __init__(
        self,
        name: str,
        work: Callable[[], bool | None],
        closed: threading.Event,
        pause: float = POLL_SECONDS,
    ) -> None:
        self._pause = pause
        self._work, self._closed, self._woken = work, closed, threading.Event()
        self.problem: str | None = None
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def join(self) -> None:
        self.wake()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                pause, self.problem = 0 if self._work() else self._pause, None
            # Whatever went wrong, the last good snapshot goes on being served.
            except Exception as error:
                problem = str(error) or type(error).__name__
                if problem != self.problem and not isinstance(error, NewskgError | OSError):
                    log.exception("The feed's %s failed.", self._thread.name)
                pause, self.problem = SECONDS_AFTER_A_FAULT, problem
            self._woken.wait(pause)
            self._woken.clear()


class BuildTask:
    """Runs a server's builds, or none if it is not to `build`. It is for any thread."""

    def __init__(self, storage: WorkspaceStorage, build: bool) -> None:
        self._builds = Builds(storage) if build else None
        self._closed, self._starting = threading.Event(), threading.Lock()
        self._task: PeriodicTask | None = None

    def start(self) -> None:
        """Each feed calls this once it has read the graph, which a build would make it wait for."""
        with self._starting:
            if self._builds and not self._task:
                self._task = PeriodicTask("building", self._builds.tend, self._closed)

    @property
    def busy(self) -> bool:
        return bool(self._builds and self._builds.busy)

    @property
    def problem(self) -> str | None:
        return (self._task.problem or self._builds.problem) if self._task and self._builds else None

    def pending(self) -> bool:
        return bool(self._builds and self._builds.pending())

    def want(self) -> None:
        if self._builds:
            self._builds.want()
        if self._task:
            self._task.wake()

    def close(self) -> None:
        self._closed.set()
        if self._task:
            self._task.join()
        if self._builds:
            self._builds.close()


class BackgroundTasks:
    """The threads of one feed. `last_click` and `encodes` are as in `Shared`."""

    def __init__(
        self,
        storage: WorkspaceStorage,
        builds: BuildTask,
        last_click: c_uint64,
        encodes: bool,
        device: str,
    ) -> None:
        self._closed = threading.Event()
        self.refresher = SnapshotRefresher(storage, self._closed, device, last_click)
        self._builds = builds
        self._encoding = Encoding(storage, self.refresher, device, encodes)
        self._told: str | None = None
        self._tasks: list[PeriodicTask] = []
        self._tasks += [PeriodicTask("refresh", self.refresher.refresh, self._closed)]
        # Apart from the refresh, which can take many seconds.
        add_articles = self.refresher.add_articles
        self._tasks += [PeriodicTask("articles", add_articles, self._closed, ARTICLES_POLL_SECONDS)]
        self._tasks += [PeriodicTask("counting", self._count, self._closed)]
        self._tasks += [PeriodicTask("encoding", self._encoding.tend, self._closed)]
        builds.start()

    @property
    def building(self) -> bool:
        return self._builds.busy

    @property
    def problem(self) -> str | None:
        problems = [self.refresher.current.problem, self.refresher.arms.problem]
        problems += [task.problem for task in self._tasks]
        return next(filter(None, [*problems, self._builds.problem]), None)

    def changed(self) -> None:
        self._builds.want()
        for task in self._tasks[:2]:
            task.wake()

    def load_models(self) -> None:
        deadline = time.monotonic() + SECONDS_FOR_MODELS
        self._tasks[0].wake()
        while self.refresher.stale and not self._closed.wait(0.02):
            if time.monotonic() > deadline:
                return

    def settle(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while self._builds.pending() or self.refresher.stale:
            if time.monotonic() > deadline:
                cause = self.problem or "It is still building or reading the workspace."
                raise NewskgError(f"The feed has not caught up in {timeout:g} s. {cause}")
            time.sleep(0.05)
        self.refresher.count(must=True)

    def close(self) -> None:
        self._closed.set()
        for task in self._tasks:
            task.join()
        self._encoding.close()

    def _count(self) -> None:
        told, self._told = self._told, self.problem
        if self._told and self._told != told:
            log.warning("%s The feed goes on with what it has.", self._told)
        self.refresher.count()
