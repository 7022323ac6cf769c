"""Running jobs on a Ray cluster: the process that talks to Ray, and the only one to import it."""

import os
from typing import Any

from kg_build.workers import node
from kg_build.workers.jobs import BYTES_PER_WORKER, Job
from kg_build.workers.processes import ONE_THREAD
from newsdata.errors import NewskgError

# How often Ray runs a job again whose worker or node has died.
RETRIES = 10
# How soon a node that has joined is noticed.
SECONDS_TO_WAIT = 2

_running: list[Any] = []
_task: Any = None


def start() -> None:
    """Import Ray, which then has nowhere to print. Its own log files are unaffected."""
    global _task
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    import ray

    _task = ray.remote(num_cpus=1, memory=BYTES_PER_WORKER, max_retries=RETRIES)(node.answer)


def join(address: str) -> None:
    import ray

    try:
        ray.init(address, log_to_driver=False, runtime_env={"env_vars": ONE_THREAD})
    # Ray reports a wrong token, version or address with exceptions of many kinds.
    except Exception as error:
        raise NewskgError(f"Could not join a Ray cluster at {address}: {_said(error)}") from None


def count_workers() -> int:
    """How many jobs the nodes that are alive can run at once."""
    import ray

    offers = [one["Resources"] for one in ray.nodes() if one["Alive"]]
    return sum(int(min(o.get("CPU", 0), o.get("memory", 0) / BYTES_PER_WORKER)) for o in offers)


def exchange(jobs: list[Job]) -> list[node.Answer]:
    """Hand in further jobs, and return the answers that come in a short while."""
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
            f"Ray gave up on a job: {_said(error)} Check the nodes' memory and build again; what "
            "was read so far is kept."
        ) from None


def _said(error: Exception) -> str:
    return " ".join(str(error).split())
