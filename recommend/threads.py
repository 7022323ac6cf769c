"""Sharing out work that is part numpy, which uses one core, and part torch, which uses all."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

Part = TypeVar("Part")
Result = TypeVar("Result")


def across_cores(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """A thread for each core that torch may use. The libraries' own threads rest meanwhile."""
    cores = torch.get_num_threads()
    if min(cores, len(parts)) < 2:
        return [work(part) for part in parts]
    try:
        with threadpool_limits(1), ThreadPoolExecutor(cores, initializer=_work_alone) as pool:
            return list(pool.map(work, parts))
    finally:
        torch.set_num_threads(cores)


def _work_alone() -> None:
    """OpenMP keeps its limit for each thread, and torch sets that anew in each."""
    torch.set_num_threads(1)
    threadpool_limits(1, "openmp")
