"""Running parsing jobs on a Ray cluster. The code here runs in three kinds of process.

- The build calls `run_on_cluster`.
- A child process is Ray's driver, and runs the `_driver_*` functions. Only it imports Ray.
- The nodes run `answer`. They share no disk with the build.

The driver needs its own process because Ray takes over signals that the embedded store's JVM needs,
prints to the terminal, retries a wrong address for minutes, and exits when the head is lost.
"""

import io
import logging
import os
import socket
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import polars as pl

from kg_build.model.files import weights_digest
from kg_build.spacy_pipelines import find_pipeline
from kg_build.versions import EXTRACTOR_VERSION
from kg_build.workers.jobs import BYTES_PER_WORKER, ONE_THREAD, Job, JobQueue, processes, work
from newsdata.errors import NewskgError
from newsdata.settings import ExtractionSettings

# On a node: `_extractor_versions` by language. Each build gets new worker processes.
_versions: dict[str, dict[str, str]] = {}

log = logging.getLogger(__name__)

SECONDS_TO_REACH = 5
SECONDS_TO_JOIN = 30
CLIENT_PORT = 10001
INSTALL = "Run: pip install 'newskg[ray]'"
KEPT = "What was read so far is kept."

# How often Ray runs a job again whose worker or node has died.
RETRIES = 10
# How soon a node that has joined is noticed.
SECONDS_TO_WAIT = 2

# In the driver: the jobs in progress, and the remote function.
_running: list[Any] = []
_task: Any = None


class JobResult(NamedTuple):
    node: str
    language: str
    versions: dict[str, str]
    parquet: bytes
    """The results. A pickled DataFrame would tie the nodes to one version of polars."""


def run_on_cluster(queue: JobQueue, address: str) -> Iterator[pl.DataFrame]:
    """Join a running cluster, and yield the jobs' results. It never starts a cluster."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if not find_spec("ray") or (address.startswith("ray://") and not find_spec("grpc")):
        raise NewskgError(f"A build on a cluster needs Ray and its client. {INSTALL}")
    if address != "auto":
        _check_address(address)
    try:
        with processes(1, ONE_THREAD | {"RAY_USAGE_STATS_ENABLED": "0"}) as driver:
            driver.submit(_driver_start).result()
            try:
                driver.submit(_driver_join, address).result(SECONDS_TO_JOIN)
            except TimeoutError:
                raise NewskgError(
                    f"Could not join a Ray cluster at {address} in {SECONDS_TO_JOIN} s. Give the "
                    "address that `ray start --head` printed, on a machine that is a node of the "
                    f"cluster. From any other, give ray://HOST:{CLIENT_PORT}."
                ) from None
            yield from _run_jobs(queue, driver)
    except BrokenExecutor:
        raise NewskgError(
            f"The Ray cluster at {address} was lost. Check it with `ray status` and build again. "
            + KEPT
        ) from None


def _run_jobs(queue: JobQueue, driver: Executor) -> Iterator[pl.DataFrame]:
    ours: dict[str, dict[str, str]] = {}
    running, workers = 0, None
    while True:
        before, workers = workers, driver.submit(_driver_count_workers).result()
        if not workers and before != 0:
            log.warning(
                "No Ray node offers a CPU with %d GiB of memory. Waiting for one to join.",
                BYTES_PER_WORKER >> 30,
            )
        # Two jobs are out for each worker. The waiting ones tell an autoscaler to add nodes.
        jobs = queue.take(2 * max(workers, 1) - running, max(workers, 1))
        running += len(jobs)
        if not running:
            return
        for result in driver.submit(_driver_exchange, jobs).result():
            running -= 1
            if result.language not in ours:
                ours[result.language] = _extractor_versions(result.language, queue.settings)
            yield _accepted(result, ours[result.language])


def _check_address(address: str) -> None:
    """Fail at once on a bad address. Ray would retry it for minutes, or start a new cluster."""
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


def _accepted(result: JobResult, ours: dict[str, str]) -> pl.DataFrame:
    """Refuse results from other versions, because they are cached under this machine's versions."""
    for name, expected in ours.items():
        if (theirs := result.versions.get(name)) != expected:
            raise NewskgError(
                f"The Ray node {result.node} has another {name} ({theirs}) than this machine "
                f"({expected}), and would find other names and facts. Install the same on every "
                f"node and build again. {KEPT}"
            )
    return pl.read_parquet(io.BytesIO(result.parquet))


def _driver_start() -> None:
    """Silence this process and import Ray. Ray still writes its own log files."""
    global _task
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    import ray

    _task = ray.remote(num_cpus=1, memory=BYTES_PER_WORKER, max_retries=RETRIES)(answer)


def _driver_join(address: str) -> None:
    import ray

    try:
        ray.init(address, log_to_driver=False, runtime_env={"env_vars": ONE_THREAD})
    # Ray reports a wrong token, version or address with exceptions of many kinds.
    except Exception as error:
        raise NewskgError(
            f"Could not join a Ray cluster at {address}: {_one_line(error)}"
        ) from None


def _driver_count_workers() -> int:
    """How many jobs the nodes that are alive can run at once."""
    import ray

    offers = [one["Resources"] for one in ray.nodes() if one["Alive"]]
    return sum(int(min(o.get("CPU", 0), o.get("memory", 0) / BYTES_PER_WORKER)) for o in offers)


def _driver_exchange(jobs: list[Job]) -> list[JobResult]:
    """Submit more jobs, and return the results that arrive within SECONDS_TO_WAIT."""
    global _running
    import ray
    from ray.exceptions import RayError, RayTaskError

    _running += [_task.remote(job) for job in jobs]
    ray.wait(_running, timeout=SECONDS_TO_WAIT)
    done, _running = ray.wait(_running, num_returns=len(_running), timeout=0)
    try:
        return ray.get(done)
    except RayTaskError as error:
        if isinstance(error.cause, NewskgError):
            raise NewskgError(str(error.cause)) from None
        raise NewskgError(
            f"A Ray node could not run newskg: {str(error).strip().splitlines()[-1]}. Install the "
            "same newskg on every node and build again."
        ) from None
    except RayError as error:
        raise NewskgError(
            f"Ray gave up on a job: {_one_line(error)} Check the nodes' memory and build again; "
            "what was read so far is kept."
        ) from None


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def answer(job: Job) -> JobResult:
    """Run a job on a node."""
    name, parquet = socket.gethostname(), io.BytesIO()
    try:
        if job.language not in _versions:
            _versions[job.language] = _extractor_versions(job.language, job.settings)
        work(job).write_parquet(parquet)
    except NewskgError as error:
        raise NewskgError(f"On the Ray node {name}: {error}") from None
    return JobResult(name, job.language, _versions[job.language], parquet.getvalue())


def _extractor_versions(language: str, settings: ExtractionSettings) -> dict[str, str]:
    """The versions on this machine that decide the results of extraction."""
    pipeline = find_pipeline(language, settings)
    return {
        "newskg": f"{version('newskg')}, extractor {EXTRACTOR_VERSION}",
        "extraction model": weights_digest(),
        "spaCy": version("spacy"),
        "spaCy pipeline": pipeline.identity() if pipeline else "none",
    }
