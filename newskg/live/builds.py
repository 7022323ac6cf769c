"""Builds for a running feed: in a resident process, one at a time, for all changes so far."""

import threading
import time

from kg_build.inputs import current_inputs, needs_build
from kg_build.record import is_unfinished, last_record, mark_unfinished
from kg_build.versions import graph_version
from newsdata.storage import WorkspaceStorage
from newskg.live.builder import Builder

# A failed build is tried again after this many seconds, then twice as many, up to the most.
FIRST_WAIT, LONGEST_WAIT = 15, 900
# The builder is started ahead of the first change, but only once the server's own start is over.
SECONDS_BEFORE_WARM_UP = 10
# How long `tend` waits for a running build. It then asks to be called again at once.
WAIT_FOR_BUILD = 0.1


class Builds:
    """Whether a build is needed is read from the workspace, so a restart loses nothing.

    `tend` and `close` are for one thread; the rest is for any.
    """

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage, self._wanted, self._lock = storage, False, threading.Lock()
        self._builder: Builder | None = None
        self._running, self._version = False, graph_version()
        self._last_used, self._warmed_up = time.monotonic(), False
        self._tried: object = None
        self._not_before, self._wait = 0.0, FIRST_WAIT
        self.problem: str | None = None

    @property
    def busy(self) -> bool:
        """Whether a build was running or waiting to start, when `tend` last looked."""
        return self._running or self._wanted

    def pending(self) -> bool:
        """As `busy`, but it looks at the workspace now."""
        with self._lock:
            return self._running or (needs_build(self._storage) and self._worth_trying())

    def want(self) -> None:
        """Build even if there is no graph yet, and without the wait that follows a failure."""
        if last_record(self._storage) is None and self._storage.catalogue.count():
            mark_unfinished(self._storage)
        self._wanted, self._not_before = True, 0

    def tend(self) -> bool:
        """Returns whether a build is running."""
        if self._builder and self._running:
            self._builder.answered.wait(WAIT_FOR_BUILD)
        with self._lock:
            if self._builder and self._running:
                if not self._builder.answered.is_set():
                    return True
                self._finish(self._builder.failure)
            if not (needed := needs_build(self._storage)):
                self.problem = None
            self._wanted = needed and self._worth_trying()
            # Another program's build may do all that is needed.
            if self._wanted and not self._storage.is_busy("build"):
                self._start()
            else:
                self._tend_idle_builder()
            return self._running

    def close(self) -> None:
        """A stopped build leaves the last graph, and the next start takes it up again."""
        builder, self._builder = self._builder, None
        if builder:
            builder.stop()

    def _tend_idle_builder(self) -> None:
        idle = time.monotonic() - self._last_used
        if idle >= 60 * self._storage.settings.graph.builder_minutes:
            self.close()
        elif not self._warmed_up and idle >= SECONDS_BEFORE_WARM_UP and last_record(self._storage):
            self._live_builder().warm_up()

    def _live_builder(self) -> Builder:
        # After an upgrade in place, the old process would mix the old code with the new.
        version, self._version = self._version, graph_version()
        if self._builder and (not self._builder.alive or version != self._version):
            self.close()
        self._builder, self._warmed_up = self._builder or Builder(self._storage), True
        return self._builder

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
        self._live_builder().build()
        self._running, self._wanted, self._tried = True, False, situation

    def _finish(self, cause: str | None) -> None:
        self.problem = None
        if cause:
            # The next try starts afresh.
            self.close()
            self.problem = f"The build failed. {cause}"
            self._tried = None
            if not self._wanted:
                self._not_before = time.monotonic() + self._wait
        self._wait = min(2 * self._wait, LONGEST_WAIT) if cause else FIRST_WAIT
        self._running, self._last_used = False, time.monotonic()
