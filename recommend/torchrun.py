"""Starting data-parallel training under `torchrun`.

The first worker, the leader, runs the whole training as it would alone. The other workers only
share its gradient steps. They receive the network and the arrays from the leader, so they need no
workspace and cannot have different data.
"""

import atexit
import os
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeVar

from newsdata.errors import NewskgError
from recommend.devices import choose_device

if TYPE_CHECKING:
    from recommend.neural.distributed import DistributedGroup

Result = TypeVar("Result")

# How long workers wait while the leader prepares the data or waits for the workspace's lock. If the
# leader ends, they notice at once, because its connections close.
LEADER_TIMEOUT = timedelta(days=14)


def is_main_process() -> bool:
    """Whether this process is the leader, or does not run under torchrun."""
    return not _under_torchrun() or os.environ["RANK"] == "0"


def run_distributed(train: Callable[["DistributedGroup | None"], Result], device: str) -> Result:
    """Call `train` in the leader only. All workers return its result, or exit if it fails."""
    if not _under_torchrun():
        return train(None)
    import torch.distributed as dist

    from recommend.neural.distributed import WorkerLost
    from recommend.neural.training_loop import run_worker

    group, workers = _join_group()
    # After a failure NCCL's group may never finish its work, and closing it would then hang.
    atexit.unregister(dist.destroy_process_group)
    try:
        if group.is_leader:
            _check_workers(workers, device)
            group.broadcast(result := train(group))
        else:
            result = run_worker(group)
    except WorkerLost:
        if os.environ["LOCAL_RANK"] != "0":
            raise SystemExit(1) from None
        raise NewskgError(
            "Another worker has stopped or cannot be reached; its machine's output says why. The "
            "same command goes on from the last checkpoint."
        ) from None
    atexit.register(dist.destroy_process_group)
    return result


def _under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ and os.environ["WORLD_SIZE"] != "1"


@cache
def _join_group() -> tuple["DistributedGroup", list[dict[str, Any]]]:
    """Join the process group. Returns it, with each worker's versions and whether it has a GPU."""
    import torch
    import torch.distributed as dist

    from recommend.neural.distributed import DistributedGroup

    store, rank, size = next(dist.rendezvous("env://"))
    # When torchrun restarts the workers, its store still holds the old workers' addresses. So each
    # attempt uses a key prefix of its own.
    attempt = store.add(f"newskg/{size}/joins/{rank}", 1)
    store = dist.PrefixStore(f"newskg/{size}/{attempt}", store)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size)
    local = int(os.environ["LOCAL_RANK"])
    own = {
        "versions": f"newskg {version('newskg')} and torch {torch.__version__.partition('+')[0]}",
        "gpu": torch.cuda.is_available() and local < torch.cuda.device_count(),
    }
    workers = [own] * size
    dist.all_gather_object(workers, own)
    groups: dict[str, Any] = {"control": dist.new_group(timeout=LEADER_TIMEOUT)}
    if all(worker["gpu"] for worker in workers):
        # From here on, plain `cuda` is this worker's own GPU.
        torch.cuda.set_device(local)
        groups["gpus"] = dist.new_group(backend="nccl")
    return DistributedGroup(rank, size, **groups), workers


def _check_workers(workers: list[dict[str, Any]], device: str) -> None:
    if device.startswith("cuda:"):
        raise NewskgError(
            f"Under torchrun each worker takes a GPU of its own, so not all can have '{device}'. "
            "Leave out `--device`, and choose the GPUs with CUDA_VISIBLE_DEVICES."
        )
    on_gpus = choose_device(device).type == "cuda"
    for rank, worker in enumerate(workers):
        if worker["versions"] != workers[0]["versions"]:
            raise NewskgError(
                f"Worker {rank} has {worker['versions']}, and worker 0 has "
                f"{workers[0]['versions']}. Install the same on every machine."
            )
        if on_gpus and not worker["gpu"]:
            raise NewskgError(
                f"Worker {rank} has no GPU of its own. Start one worker for each GPU, with "
                "`--nproc-per-node gpu`, or train with `--device cpu`."
            )
