"""The engine's process, seen from ours.

ArcadeDB's time limit does not stop every query, and a Java thread cannot be killed. A process can.
It also keeps Java's logs, signal handlers and memory out of the caller's process.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from newsdata.errors import NewskgError, Unavailable

_START = """
import sys
sys.path.append(sys.argv[1])
from cypher.embedded.engine import serve
serve()
"""

WATCH_SECONDS = 0.02

_idle: list["Engine"] = []


class Allowance(NamedTuple):
    """How long a call may take, and by how much the engine's memory may grow meanwhile."""

    seconds: float
    megabytes: int


class Engine:
    """A running `cypher.embedded.engine`. `call` runs one of its Database's methods."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        package_root = str(Path(__file__).parents[2])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, package_root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # Ctrl-C is for the caller, which then ends this process.
            start_new_session=True,
        )

    @classmethod
    def take(cls) -> "Engine":
        """An idle engine if there is one, since starting Java takes most of a query's time."""
        with suppress(IndexError):
            if (engine := _idle.pop()).alive:
                return engine
        return cls()

    def release(self) -> None:
        """Close its database, and keep it for the next store."""
        if self.alive and not _idle:
            self.call("close")
            _idle.append(self)
        else:
            self.kill()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            assert stream is not None
            with suppress(BrokenPipeError):
                stream.close()

    def send(self, method: str, *arguments: Any) -> None:
        """Start a method without waiting for it. Its result or error is dropped."""
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            pickle.dump((method, arguments, False), self._process.stdin)
            self._process.stdin.flush()

    def call(self, method: str, *arguments: Any, allowed: Allowance | None = None) -> Any:
        """The method's result. Past what is `allowed`: a kill, and TimeoutError or MemoryError."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        with self._watched(allowed) as breaches:
            try:
                pickle.dump((method, arguments, True), requests)
                requests.flush()
                result = pickle.load(replies)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                self._log.seek(0)
                said = self._log.read().decode(errors="replace").strip().splitlines()
                self.kill()
                raise breaches[0] if breaches else _stopped(said[-1] if said else "") from None
            except BaseException:
                self.kill()
                raise
        if breaches:
            # The answer came just as the engine was killed.
            self.kill()
        if isinstance(result, NewskgError):
            raise result
        return result

    @contextmanager
    def _watched(self, allowed: Allowance | None) -> Iterator[list[Exception]]:
        breaches: list[Exception] = []
        if allowed is None:
            yield breaches
            return
        done, deadline = threading.Event(), time.monotonic() + allowed.seconds
        # Java's heap is not the measure: an answer takes more room as Python's values.
        process = psutil.Process(self._process.pid)
        ceiling = _resident(process) + allowed.megabytes * 2**20

        def watch() -> None:
            while not breaches and not done.wait(WATCH_SECONDS):
                if _resident(process) > ceiling:
                    breaches.append(MemoryError())
                elif time.monotonic() > deadline:
                    breaches.append(TimeoutError())
            if breaches:
                self._process.kill()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield breaches
        finally:
            done.set()
            watcher.join()


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def _stopped(last_words: str) -> NewskgError:
    if "OutOfMemoryError" in last_words:
        return NewskgError(
            "The embedded store's engine ran out of memory. Narrow the query, or give it more "
            "with ARCADEDB_JVM_ARGS=-Xmx8g, or use Neo4j: `newskg neo4j start`."
        )
    return Unavailable(
        f"The embedded store's engine stopped ({last_words or 'killed'}). Try again."
    )


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().kill()


# A forked child would share the pipes of its parent's engine.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
