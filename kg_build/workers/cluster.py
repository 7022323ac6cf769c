"""Running jobs on a Ray cluster: the build's side.

Ray's driver lives in a process of its own, `ray_driver`. It takes over signals that the embedded
store's JVM needs, prints to the terminal, retries a wrong address for minutes, and ends its process
when the head is lost. None of that may reach a build, or the notebook that runs one.
"""

import io
import logging
import os
import socket
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from importlib.util import find_spec
from urllib.parse import urlsplit

import polars as pl

from kg_build.workers import ray_driver
from kg_build.workers.jobs import BYTES_PER_WORKER, Texts
from kg_build.workers.node import Answer, versions
from kg_build.workers.processes import ONE_THREAD, processes
from newsdata.errors import NewskgError

log = logging.getLogger(__name__)

SECONDS_TO_REACH = 5
SECONDS_TO_JOIN = 30
CLIENT_PORT = 10001
INSTALL = "Run: pip install 'newskg[ray]'"
KEPT = "What was read so far is kept."


class Cluster:
    def __init__(self, driver: Executor) -> None:
        self._driver = driver

    def run(self, texts: Texts) -> Iterator[pl.DataFrame]:
        """The results of the jobs, as they finish."""
        ours: dict[str, dict[str, str]] = {}
        running, workers = 0, None
        while True:
            before, workers = workers, self._driver.submit(ray_driver.count_workers).result()
            if not workers and before != 0:
                log.warning(
                    "No Ray node offers a CPU with %d GiB of memory. Waiting for one to join.",
                    BYTES_PER_WORKER >> 30,
                )
            # A job waits behind each that runs, which also tells an autoscaler to add nodes.
            jobs = texts.take(2 * max(workers, 1) - running, max(workers, 1))
            running += len(jobs)
            if not running:
                return
            for answer in self._driver.submit(ray_driver.exchange, jobs).result():
                running -= 1
                if answer.language not in ours:
                    ours[answer.language] = versions(answer.language, texts.settings)
                yield _accepted(answer, ours[answer.language])


def _accepted(answer: Answer, ours: dict[str, str]) -> pl.DataFrame:
    """Results are cached under this machine's versions, so no others may have made them."""
    for name, version in ours.items():
        if (theirs := answer.versions.get(name)) != version:
            raise NewskgError(
                f"The Ray node {answer.node} has another {name} ({theirs}) than this machine "
                f"({version}), and would find other names and facts. Install the same on every "
                f"node and build again. {KEPT}"
            )
    return pl.read_parquet(io.BytesIO(answer.parquet))


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Join a running cluster. It never starts one."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if not find_spec("ray") or (address.startswith("ray://") and not find_spec("grpc")):
        raise NewskgError(f"A build on a cluster needs Ray and its client. {INSTALL}")
    if address != "auto":
        _reach(address)
    try:
        with processes(1, ONE_THREAD | {"RAY_USAGE_STATS_ENABLED": "0"}) as driver:
            driver.submit(ray_driver.start).result()
            try:
                driver.submit(ray_driver.join, address).result(SECONDS_TO_JOIN)
            except TimeoutError:
                raise NewskgError(
                    f"Could not join a Ray cluster at {address} in {SECONDS_TO_JOIN} s. Give the "
                    "address that `ray start --head` printed, on a machine that is a node of the "
                    f"cluster. From any other, give ray://HOST:{CLIENT_PORT}."
                ) from None
            yield Cluster(driver)
    except BrokenExecutor:
        raise NewskgError(
            f"The Ray cluster at {address} was lost. Check it with `ray status` and build again. "
            + KEPT
        ) from None


def _reach(address: str) -> None:
    """Refuse at once what Ray would retry for minutes, or take as leave to start a cluster."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        port = parts.port or {"ray": CLIENT_PORT}.get(parts.scheme)
        if parts.scheme not in ("", "ray") or not parts.hostname or not port or parts.path:
            raise ValueError
        socket.create_connection((parts.hostname, port), SECONDS_TO_REACH).close()
    except ValueError:
        raise NewskgError(
            f"'{address}' is not the address of a Ray cluster. Give auto, HOST:PORT or "
            "ray://HOST:PORT."
        ) from None
    except OSError as error:
        raise NewskgError(
            f"No Ray cluster answers at {address}: {error.strerror or error}. Check the address, "
            "or start one with `ray start --head`."
        ) from None
