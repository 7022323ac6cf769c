"""Starting, calling and stopping the child process that runs ArcadeDB.

ArcadeDB's own time limit does not stop every query, and a Java thread cannot be killed, but a
process can. A separate process also keeps Java's logs, signal handlers and memory out of ours.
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
from typing import TYPE_CHECKING, Any

import psutil

from cypher.embedded import jvm
from newsdata.errors import NewskgError, Unavailable

if TYPE_CHECKING:
    import polars as pl

    from newsdata.settings import GraphSettings

_START = """
import sys
sys.path.append(sys.argv[1])
sys.modules["numpy"] = None  # JPype would import it, and the engine has no use for it.
from cypher.embedded.engine import serve
serve(sys.argv[2:])
"""

WATCH_SECONDS = 0.02

_idle: list["Engine"] = []


class Engine:
    """A child process that runs `cypher.embedded.engine`, and its `ArcadeDatabase`."""

    keeps_open = False
    """Whether an idle engine keeps its database open. See `cypher.opening.start_engine`."""

    def __init__(self, java_options: list[str] | None = None) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        package_root = str(Path(__file__).parents[2])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, package_root, *(java_options or jvm.options())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # Ctrl-C is for the caller, which then ends this process. In a session of its own, Linux
            # would give each engine as much of the processor as a whole server and its builds.
            process_group=0,
        )

    @classmethod
    def take(cls) -> "Engine":
        """Reuse an idle engine if there is one, because starting Java is most of a query's time."""
        with suppress(IndexError):
            if (engine := _idle.pop()).alive:
                return engine
        return cls()

    @classmethod
    def start_idle(cls) -> None:
        """Start an engine for the next `take`, without waiting for it."""
        _idle.append(cls.take())

    def release(self) -> None:
        """Close the engine's database, and keep the engine for the next store."""
        if self.alive and not _idle:
            if not self.keeps_open:
                self.call("close")
            _idle.append(self)
        else:
            self.kill()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def exit(self) -> None:
        """Let Java shut down in order, which is when it writes an AOT cache."""
        self.send("exit")
        self._process.wait()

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

    def call(self, method: str, *arguments: Any, limits: "GraphSettings | None" = None) -> Any:
        """Run a method of `ArcadeDatabase`, and return its result.

        `limits` bound the call's time, and by how much the engine's memory grows during it. At a
        limit the engine is killed, and TimeoutError or MemoryError is raised.
        """
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        with self._watchdog(limits) as exceeded:
            try:
                pickle.dump((method, arguments, True), requests)
                requests.flush()
                result = pickle.load(replies)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                self._log.seek(0)
                output = self._log.read().decode(errors="replace").strip().splitlines()
                self.kill()
                last_line = output[-1] if output else ""
                raise (exceeded[0] if exceeded else _crash_error(last_line)) from None
            except BaseException:
                self.kill()
                raise
        if exceeded:
            # The answer came just as the engine was killed.
            self.kill()
        if isinstance(result, NewskgError):
            raise result
        return result

    def frames(
        self, text: str, columns: "pl.Schema", **parameters: Any
    ) -> Iterator["pl.DataFrame"]:
        """All rows of a statement, in batches, with no limit on time."""
        import polars as pl

        self.call("start_stream", text, parameters)
        while (batch := self.call("next_json")) != b"[]":
            yield pl.read_json(batch, schema=columns)

    @contextmanager
    def _watchdog(self, limits: "GraphSettings | None") -> Iterator[list[Exception]]:
        exceeded: list[Exception] = []
        if limits is None:
            yield exceeded
            return
        done, deadline = threading.Event(), time.monotonic() + limits.query_seconds
        # Measure the whole process, not Java's heap: a result is larger as Python values.
        process = psutil.Process(self._process.pid)
        ceiling = _resident_bytes(process) + limits.query_megabytes * 2**20

        def watch() -> None:
            while not exceeded and not done.wait(WATCH_SECONDS):
                if _resident_bytes(process) > ceiling:
                    exceeded.append(MemoryError())
                elif time.monotonic() > deadline:
                    exceeded.append(TimeoutError())
            if exceeded:
                self._process.kill()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield exceeded
        finally:
            done.set()
            watcher.join()


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def _crash_error(last_line: str) -> NewskgError:
    if "OutOfMemoryError" in last_line:
        return NewskgError(
            "The embedded store's engine ran out of memory. Narrow the query, or give it more "
            "with ARCADEDB_JVM_ARGS=-Xmx8g, or use Neo4j: `newskg neo4j start`."
        )
    return Unavailable(f"The embedded store's engine stopped ({last_line or 'killed'}). Try again.")


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().kill()


# A forked child would share the pipes of its parent's engine.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
