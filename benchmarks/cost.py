"""The time and memory of a command, with every process that it starts."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import psutil

SAMPLE_EVERY = 0.25


@dataclass(frozen=True)
class Cost:
    seconds: float
    gib: float
    """The peak of the processes' resident memory, added up. Shared pages count in each."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.gib:.1f} GiB"


def run_python(*arguments: object, beside: Iterable[int] = ()) -> Cost:
    """Run `python ARGUMENTS`. The memory of processes `beside` it, such as Neo4j, counts too."""
    command = [sys.executable, *map(str, arguments)]
    peak, ended = 0, threading.Event()

    def watch(roots: list[psutil.Process]) -> None:
        nonlocal peak
        while not ended.wait(SAMPLE_EVERY):
            peak = max(peak, sum(map(_resident, roots)))

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        with psutil.Popen(command, stdout=output) as process:
            roots = [process, *map(psutil.Process, beside)]
            threading.Thread(target=watch, args=(roots,), daemon=True).start()
            status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        if status:
            raise subprocess.CalledProcessError(status, command)
        output.seek(0)
        return Cost(seconds, peak / 2**30, output.read())


def _resident(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total
