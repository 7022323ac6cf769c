"""The process that runs a server's builds. It keeps spaCy, the model and Java loaded between them.

Each line on its standard input asks for a build, and it answers with a line of JSON: why the build
failed, or null. It ends when that input closes, even during a build, so it never outlives a server.
"""

import contextlib
import gc
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.live.jobs import NICENESS

BUILD, WARM_UP = b"build\n", b"warm up\n"
_START = "import sys; from newskg.live.builder import serve; serve(sys.argv[1])"


class Builder:
    """The server's side. The process starts at once, and `stop` ends it."""

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            # -P: a file in the current folder must not be taken for a module.
            [sys.executable, "-P", "-c", _START, str(storage.root.absolute())],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            process_group=0,
        )
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + NICENESS)
        self.answered = threading.Event()
        """Set when the last build has ended, or the process has."""
        self.failure: str | None = None
        self._listener = threading.Thread(target=self._listen, name="builder", daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return self._listener.is_alive()

    def warm_up(self) -> None:
        self._send(WARM_UP)

    def build(self) -> None:
        self.answered.clear()
        self._send(BUILD)

    def stop(self) -> None:
        """End the process, and those that it started. A stopped build leaves the last graph."""
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._listener.join()
        for stream in (self._process.stdin, self._process.stdout, self._messages):
            assert stream is not None
            stream.close()

    def _send(self, request: bytes) -> None:
        assert self._process.stdin is not None
        try:
            self._process.stdin.write(request)
        except BrokenPipeError:
            self._listener.join()
            self.answered.set()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        for line in self._process.stdout:
            self.failure = json.loads(line)
            self.answered.set()
        self._messages.seek(0)
        lines = self._messages.read().decode(errors="replace").strip().splitlines()
        crashed = any(line.startswith("Traceback") for line in lines)
        self.failure = lines[-1] if crashed else "It was killed."
        self.answered.set()


def serve(root: str) -> None:
    """The process's side."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()
    # Importing torch and spaCy makes millions of objects, which Python would keep scanning.
    gc.set_threshold(10_000)

    from kg_build.workers import keep_pipeline
    from newskg.build import run_build

    keep_pipeline()
    storage = WorkspaceStorage(Path(root))
    while True:
        if requests.get() == WARM_UP:
            # The first build will report the error.
            with contextlib.suppress(NewskgError, OSError):
                _warm_up(storage)
            continue
        failure = None
        try:
            run_build(storage)
        except (NewskgError, OSError) as error:
            failure = str(error)
        print(json.dumps(failure), file=answers, flush=True)


def _read_requests(requests: queue.SimpleQueue[bytes]) -> None:
    # Not `sys.stdin`: Python cannot shut down while a thread waits in a buffered read.
    for line in os.fdopen(0, "rb", buffering=0):
        requests.put(line)
    os._exit(0)


def _warm_up(storage: WorkspaceStorage) -> None:
    import kg_build.build  # noqa: F401
    from cypher import open_store
    from kg_build.rules import parse_rules
    from kg_build.workers import warm_up

    with open_store(storage.root, storage.settings.graph) as store:
        store.warm_up()
        # Where nothing was ever parsed, the pipeline might have to be downloaded.
        if storage.extractions.is_dir() and (languages := storage.catalogue.languages()):
            text = storage.rules.read_bytes() if storage.rules.is_file() else None
            warm_up(languages[0], storage.settings.extraction, parse_rules(text, storage.rules))
