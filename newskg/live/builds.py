"""Builds for a running feed: in a process of their own, one at a time, for all changes so far."""

import threading
import time

from kg_build.inputs import current_inputs, needs_build
from kg_build.record import is_unfinished, last_record, mark_unfinished
from newsdata.storage import WorkspaceStorage
from newskg.live.jobs import Job

# A failed build is tried again after this many seconds, then twice as many, up to the most.
FIRST_WAIT, LONGEST_WAIT = 15, 900


class Builds:
    """Whether a build is needed is read from the workspace, so a restart loses nothing.

    `tend` and `close` are for one thread; the rest is for any.
    """

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage, self._wanted, self._lock = storage, False, threading.Lock()
        self._running: Job | None = None
        self._tried: object = None
        self._not_before, self._wait = 0.0, FIRST_WAIT
        self.problem: str | None = None

    @property
    def busy(self) -> bool:
        """Whether a build was running or waiting to start, when `tend` last looked."""
        return bool(self._running) or self._wanted

    def pending(self) -> bool:
        """As `busy`, but it looks at the workspace now."""
        with self._lock:
            return bool(self._running) or (needs_build(self._storage) and self._worth_trying())

    def want(self) -> None:
        """Build even if there is no graph yet, and without the wait that follows a failure."""
        if last_record(self._storage) is None and self._storage.catalogue.count():
            mark_unfinished(self._storage)
        self._wanted, self._not_before = True, 0

    def tend(self) -> None:
        with self._lock:
            if self._running:
                if self._running.running:
                    return
                self._finish(self._running)
            if not (needed := needs_build(self._storage)):
                self.problem = None
            self._wanted = needed and self._worth_trying()
            # Another program's build may do all that is needed.
            if self._wanted and not self._storage.is_busy("build"):
                self._start()

    def close(self) -> None:
        """A stopped build leaves the last graph, and the next start takes it up again."""
        if self._running:
            self._running.stop()

    def _worth_trying(self) -> bool:
        return time.monotonic() >= self._not_before and self._situation() != self._tried

    def _situation(self) -> object:
        """A successful build is not repeated until this changes.

        It can leave work behind: a removal is not finished while a training runs, and after an
        upgrade in place the new code's graph looks stale to this process.
        """
        storage = self._storage
        return (
            current_inputs(storage),
            last_record(storage),
            is_unfinished(storage),
            storage.catalogue.removals.count(),
            storage.is_busy("training"),
        )

    def _start(self) -> None:
        situation = self._situation()
        self._running, self._wanted, self._tried = Job(self._storage, "build"), False, situation

    def _finish(self, job: Job) -> None:
        self.problem = None
        if cause := job.finish():
            self.problem = f"The build failed. {cause}"
            self._tried = None
            if not self._wanted:
                self._not_before = time.monotonic() + self._wait
        self._wait = min(2 * self._wait, LONGEST_WAIT) if cause else FIRST_WAIT
        self._running = None
