"""Feeds a second from one worker and from several, and the memory that they share.

    python -m benchmarks.workers WORKSPACE

The workspace needs a built graph and a log. A copy of it is served, first by one worker and then by
`--workers`. Both runs give the same readers their first feed. The clients take some of the cores.
Memory is PSS, in which a page that N processes share counts 1/N for each. That needs Linux.
"""

import argparse
import sys
import time
from pathlib import Path

import psutil

from benchmarks.copies import copy_of
from benchmarks.serving import cpu_seconds, many_clients, readers_of, server, wait_until_idle
from newsdata.storage import WorkspaceStorage
from newskg.live.refresher import PRELOAD_AFTER
from recommend.array_files import FOLDER

WARM_UP_FEEDS = 200
MIB = 2**20


def print_memory(processes: list[psutil.Process], workspace: Path) -> None:
    folder = str((WorkspaceStorage(workspace).cache / FOLDER).resolve())
    maps = [each for process in processes for each in process.memory_maps()]
    arrays = [each for each in maps if each.path.startswith(folder)]
    for name, some in ("all processes", maps), ("the mapped arrays", arrays):
        pss, rss = sum(each.pss for each in some) / MIB, sum(each.rss for each in some) / MIB
        print(f"  {name}: PSS {pss:,.0f} MiB, of RSS {rss:,.0f} MiB")


def measure(original: Path, workers: int, feeds: int, clients: int) -> float:
    """Returns the feeds a second."""
    print(f"--workers {workers}")
    with (
        copy_of(original) as workspace,
        server(workspace, "--no-build", "--workers", str(workers)) as (connect, parent),
    ):
        readers = readers_of(workspace, WARM_UP_FEEDS + feeds)
        children = [child for child in parent.children() if "newskg.job" not in child.cmdline()]
        wait_until_idle(parent, PRELOAD_AFTER + 1)
        errors = many_clients(connect, readers[:WARM_UP_FEEDS], clients)
        started, cpu = time.perf_counter(), cpu_seconds(parent)
        errors += many_clients(connect, readers[WARM_UP_FEEDS:], clients)
        rate = feeds / (time.perf_counter() - started)
        print(f"  {1000 * (cpu_seconds(parent) - cpu) / feeds:.1f} ms of CPU a feed")
        print_memory([parent, *children], workspace)
    if errors:
        sys.exit("Some feeds failed, so the rate would mislead.")
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--feeds", type=int, default=3000)
    parser.add_argument("--clients", type=int, default=16)
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    one, several = (
        measure(options.workspace, workers, options.feeds, options.clients)
        for workers in (1, options.workers)
    )
    print(f"{options.workers} workers give {several / one:.2f} times one (target for two: 1.7)")


if __name__ == "__main__":
    main()
