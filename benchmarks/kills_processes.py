"""Running a `newskg` command for `kills.py`, and killing it."""

import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil
import sqlalchemy as sa

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["benchmarks.kills_preload"])
CHANGES = {"os.rename", "os.remove", "os.link", "os.rmdir", "tempfile.mkdtemp", "subprocess.Popen"}
# A child process must notice that its parent is gone, and not go on with its work.
CHILD_SECONDS, CHILD_CPU_SECONDS = 30, 4

_watchers, _numbers = ThreadPoolExecutor(), count()


class Moment(NamedTuple):
    """Some seconds after a command's nth write. Unlike a time, it holds on a busy machine."""

    write: int
    seconds: float


class Command:
    """It starts at once. With a `moment`, it freezes there, for the caller to kill."""

    outputs: Path
    """The folder for what the commands print. It must not be on a disk that is filled."""

    def __init__(self, workspace: Path, arguments: list[str], moment: Moment | None = None) -> None:
        self._output = self.outputs / f"output-{next(_numbers)}"
        self._output.write_text("")
        arguments = ["--workspace", str(workspace), *arguments]
        self._process = PROCESSES.Process(target=_run, args=(arguments, self._output, moment))
        self._process.start()

    @property
    def said(self) -> str:
        return self._output.read_text().strip()

    @property
    def status(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> "Command":
        """Until it has ended or frozen."""
        with suppress(psutil.NoSuchProcess):
            while self.status is None and psutil.Process(self._process.pid).status() != "stopped":
                self._process.join(0.02)
            if self.status is None:
                return self
        self._process.join()
        return self

    def succeed(self) -> "Command":
        assert self.wait().status == 0, self.said
        return self

    def times_of_writes(self) -> list[float]:
        """Of a command that has ended. The first is its start, and the last its end."""
        return json.loads(self._output.with_suffix(".json").read_text())

    def stop(self) -> None:
        self._process.terminate()
        self._process.join()

    def kill(self, with_children: bool) -> Future[list[str]]:
        """SIGKILL, to it alone as from `kill -9`, or to all as when a container is killed.

        The result names the children that outlive it. The caller need not wait for that.
        """
        process = psutil.Process(self._process.pid)
        process.suspend()
        children = process.children(recursive=True)
        for killed in [process, *children * with_children]:
            with suppress(psutil.NoSuchProcess):
                killed.kill()
        self._process.join()
        return _watchers.submit(_survivors, children)


def _survivors(children: list[psutil.Process]) -> list[str]:
    faults, deadline = [], time.monotonic() + CHILD_SECONDS
    at_first = {child: _cpu_seconds(child) or 0 for child in children}
    while used := {c: s - at_first[c] for c in children if (s := _cpu_seconds(c)) is not None}:
        for child, seconds in used.items():
            if seconds > CHILD_CPU_SECONDS or time.monotonic() > deadline:
                with suppress(psutil.NoSuchProcess):
                    faults.append(f"a child lives on: {' '.join(child.cmdline()[1:])[:200]!r}")
                    child.kill()
        time.sleep(0.2)
    return list(dict.fromkeys(faults))


def _cpu_seconds(process: psutil.Process) -> float | None:
    """None if it has ended."""
    with suppress(psutil.NoSuchProcess):
        if process.is_running() and process.status() != "zombie":
            return sum(process.cpu_times()[:2])
    return None


def _run(arguments: list[str], output: Path, moment: Moment | None) -> None:
    from newskg.cli import main

    with output.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    times: list[float] = []

    def freeze() -> None:
        os.kill(os.getpid(), signal.SIGSTOP)

    def count_write(*_: object) -> None:
        if moment and len(times) == moment.write:
            # A timer is too slow to come between two renames.
            if moment.seconds < 0.002:
                freeze()
            timer = threading.Timer(moment.seconds, freeze)
            timer.daemon = True
            timer.start()
        times.append(time.monotonic())

    def on_event(event: str, values: tuple) -> None:
        if event in CHANGES or (event == "open" and values[2] & (os.O_WRONLY | os.O_RDWR)):
            count_write()

    def on_statement(connection: object, cursor: object, statement: str, *_: object) -> None:
        if statement.startswith(("INSERT", "UPDATE", "DELETE", "VACUUM")):
            count_write()

    sys.addaudithook(on_event)
    sa.event.listen(sa.Engine, "before_cursor_execute", on_statement)
    sa.event.listen(sa.Engine, "commit", count_write)
    count_write()
    try:
        main(arguments)
    finally:
        moment = None
        output.with_suffix(".json").write_text(json.dumps([*times, time.monotonic()]))
