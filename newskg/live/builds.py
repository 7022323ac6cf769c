"""Builds for a running feed: in a process of their own, one at a time, for all changes so far."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from typing import IO

from kg_build.record import last_record
from newsdata.layout import Layout

# Feeds come first when the processor is short.
NICENESS = 5
# A failed build is tried again after this many seconds, then twice as many, up to the most.
FIRST_WAIT, LONGEST_WAIT = 15, 900
SECONDS_TO_STOP = 5


class Builds:
    """`want` is for any thread; the rest is for one."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._wanted = layout, False
        self._running: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None
        self._seen: object = None
        self._not_before, self._wait = 0.0, FIRST_WAIT
        self.problem: str | None = None

    @property
    def busy(self) -> bool:
        return bool(self._running) or (self._wanted and time.monotonic() >= self._not_before)

    @property
    def unaware(self) -> bool:
        """Whether articles have changed since `tend` last looked."""
        return self._seen != self._changes()

    def want(self) -> None:
        self._wanted, self._not_before = True, 0

    def tend(self) -> None:
        if self._running:
            if self._running[0].poll() is None:
                return
            self._finish(*self._running)
        if (changes := self._changes()) != self._seen:
            if self._left_behind():
                self._wanted = True
            self._seen = changes
        if self.busy:
            self._start()

    def close(self) -> None:
        """A stopped build leaves the last graph, and the next start takes it up again."""
        if self._running:
            process, messages = self._running
            for stop in signal.SIGTERM, signal.SIGKILL:
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    if process.poll() is None:
                        os.killpg(process.pid, stop)
                        process.wait(SECONDS_TO_STOP)
            messages.close()

    def _changes(self) -> tuple[int, int]:
        catalogue = self._layout.catalogue
        return catalogue.revision, catalogue.removals.count()

    def _left_behind(self) -> bool:
        """Whether another program has changed the articles of a graph, or left a removal to do.

        A first build of an ingested archive may take hours, so that is for the user to start.
        """
        if self._layout.catalogue.removals.owed():
            return True
        from kg_build.built import current_inputs

        record = last_record(self._layout)
        return record is not None and "articles" in record.changes(current_inputs(self._layout))

    def _start(self) -> None:
        root = str(self._layout.root.absolute())
        messages = tempfile.TemporaryFile()  # noqa: SIM115
        process = subprocess.Popen(
            # -P: a file in the current folder must not be taken for a module.
            [sys.executable, "-P", "-m", "newskg", "--workspace", root, "build"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            start_new_session=True,
        )
        self._running, self._wanted = (process, messages), False
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + NICENESS)

    def _finish(self, process: subprocess.Popen[bytes], messages: IO[bytes]) -> None:
        with messages:
            messages.seek(0)
            lines = messages.read().decode(errors="replace").strip().splitlines()
        self.problem = None
        if process.returncode:
            cause = lines[-1] if process.returncode > 0 and lines else "It was killed."
            self.problem = f"The build failed. {cause.removeprefix('Error: ')}"
            if not self._wanted:
                self._wanted, self._not_before = True, time.monotonic() + self._wait
        self._wait = min(2 * self._wait, LONGEST_WAIT) if process.returncode else FIRST_WAIT
        self._running = None
