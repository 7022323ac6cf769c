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
from contextlib import suppress
from pathlib import Path
from typing import Any

from newsdata.errors import NewskgError

# JPype imports numpy if it can, which costs every query a tenth of a second and is of no use here.
_START = """
import sys
sys.path.append(sys.argv[1])
sys.modules["numpy"] = None
from cypher.embedded.engine import serve
serve()
"""

_idle: list["Engine"] = []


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

    def call(self, method: str, *arguments: Any, seconds: float | None = None) -> Any:
        """The method's result. After `seconds` the engine is killed, and TimeoutError raised."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        late = threading.Event()

        def stop() -> None:
            late.set()
            self._process.kill()

        timer = threading.Timer(min(seconds or 0, threading.TIMEOUT_MAX), stop)
        try:
            if seconds is not None:
                timer.start()
            pickle.dump((method, arguments), requests)
            requests.flush()
            result = pickle.load(replies)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self._log.seek(0)
            said = self._log.read().decode(errors="replace").strip().splitlines()
            self.kill()
            if late.is_set():
                raise TimeoutError from None
            raise NewskgError(
                f"The embedded store's engine stopped ({said[-1] if said else 'killed'}). If it "
                "ran out of memory, narrow the query, or use Neo4j: `newskg neo4j start`."
            ) from None
        except BaseException:
            self.kill()
            raise
        finally:
            timer.cancel()
        if isinstance(result, NewskgError):
            raise result
        return result


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().kill()


# A forked child would share the pipes of its parent's engine.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
