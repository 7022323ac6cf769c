"""Data-parallel training: several processes take each step together. Rank 0 is the leader.

All processes build the same batch. Each encodes its shard of the articles and scores its shard of
the impressions, and the gradients are summed. So the step equals that of a single process, and an
article that many readers share is still encoded once.
"""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn

BYTES_AT_ONCE = 1 << 28


class WorkerLost(Exception):
    """Another process of the group has ended, or does not answer."""


@dataclass(frozen=True)
class DistributedGroup:
    rank: int = 0
    size: int = 1
    control: "dist.ProcessGroup | None" = None
    """The Gloo group for messages. Workers wait on it while the leader works alone."""
    gpus: "dist.ProcessGroup | None" = None
    """The NCCL group, for tensors on a GPU. Tensors on the CPU use the default group."""

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def share(self, count: int) -> tuple[np.ndarray, int]:
        """This process's indices out of `count` items, and how many of them count in the result.

        If no item is left for this process, it takes item 0 and counts none. It must still run the
        forward and backward passes, because the other processes wait for it in both.
        """
        own = np.arange(self.rank, count, self.size)
        return (own, len(own)) if len(own) else (np.zeros(1, dtype=np.int64), 0)

    def joined(self, own: Tensor, count: int) -> Tensor:
        """Join the shards of all processes. A row's gradient goes to the process that made it."""
        whole = own.new_zeros(count, own.shape[1])
        whole[self.rank :: self.size] = own[: self.share(count)[1]]
        return _AllReduce.apply(whole, self)

    def summed(self, own: Tensor) -> Tensor:
        total = own.clone(memory_format=torch.contiguous_format)
        if total.is_cuda:
            dist.all_reduce(total, group=self.gpus)
        else:
            with _detect_lost_worker():
                dist.all_reduce(total)
        return total

    def sum_gradients(self, parameters: Iterable[nn.Parameter]) -> None:
        """A parameter that no process used gets no gradient, so the optimiser skips it."""
        parameters = list(parameters)
        users = self.summed(torch.tensor([p.grad is not None for p in parameters], dtype=torch.int))
        gradients = []
        for parameter, used in zip(parameters, users.tolist(), strict=True):
            if used:
                if parameter.grad is None:
                    parameter.grad = torch.zeros_like(parameter)
                gradients.append(parameter.grad)
        total = self.summed(torch.cat([gradient.flatten() for gradient in gradients]))
        for own, part in zip(gradients, total.split([g.numel() for g in gradients]), strict=True):
            own.copy_(part.view(own.shape))

    def broadcast(self, message: object) -> None:
        """Send from the leader to the workers, which call `receive`. Arrays are not copied."""
        arrays: list[pickle.PickleBuffer] = []
        rest = memoryview(pickle.dumps(message, protocol=5, buffer_callback=arrays.append))
        parts = [np.frombuffer(part, np.uint8) for part in (rest, *(a.raw() for a in arrays))]
        with _detect_lost_worker():
            dist.broadcast_object_list([[len(part) for part in parts]], src=0, group=self.control)
            self._broadcast_bytes(parts)

    def receive(self) -> Any:
        sizes: list[Any] = [None]
        with _detect_lost_worker():
            dist.broadcast_object_list(sizes, src=0, group=self.control)
            rest, *arrays = self._broadcast_bytes([np.empty(size, np.uint8) for size in sizes[0]])
        return pickle.loads(rest.data, buffers=arrays)

    def _broadcast_bytes(self, parts: list[np.ndarray]) -> list[np.ndarray]:
        for part in parts:
            for first in range(0, len(part), BYTES_AT_ONCE):
                piece = np.require(part[first : first + BYTES_AT_ONCE], requirements="W")
                dist.broadcast(torch.from_numpy(piece), src=0, group=self.control)
        return parts


SINGLE_PROCESS = DistributedGroup()


class _AllReduce(torch.autograd.Function):
    """A sum over all processes that gradients flow back through."""

    @staticmethod
    def forward(context: Any, own: Tensor, group: DistributedGroup) -> Tensor:
        context.group = group
        return group.summed(own)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.group.summed(gradient), None


@contextmanager
def _detect_lost_worker() -> Iterator[None]:
    """Gloo raises a plain RuntimeError for a closed connection or a time-out."""
    try:
        yield
    except RuntimeError as error:
        raise WorkerLost from error
