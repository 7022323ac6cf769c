"""Running a `newskg` command beside a server, in a process of its own and at low priority."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile

from newsdata.storage import WorkspaceStorage

# When the processor is short, a job gets about two thirds of a busy thread's share. So feeds come
# first, and a build does not starve beside busy workers and engines.
NICENESS = 2
SECONDS_TO_STOP = 5


class Job:
    """A command that starts at once. End it with `finish` or `stop`."""

    def __init__(self, storage: WorkspaceStorage, *arguments: str) -> None:
        root = str(storage.root.absolute())
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            # -P: a file in the current folder must not be taken for a module.
            [sys.executable, "-P", "-m", "newskg.job", "--workspace", root, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._messages,
            process_group=0,
        )
        assert self._process.stdin is not None
        self._input = self._process.stdin
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + NICENESS)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def finish(self) -> str | None:
        """Wait for the command to end. Returns why it failed, or None if it succeeded."""
        status = self._process.wait()
        self._input.close()
        with self._messages as messages:
            messages.seek(0)
            lines = messages.read().decode(errors="replace").strip().splitlines()
        if not status:
            return None
        return lines[-1].removeprefix("Error: ") if status > 0 and lines else "It was killed."

    def stop(self) -> None:
        """End the command, and the processes that it started."""
        for number in signal.SIGTERM, signal.SIGKILL:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                if self.running:
                    os.killpg(self._process.pid, number)
                    self._process.wait(SECONDS_TO_STOP)
        self._input.close()
        self._messages.close()
