"""Processes that take each training step together. The first of them leads.

All make the same batch. Each encodes its share of the articles and scores its share of the
impressions, and the gradients are summed. So the step is the one that a single process would take,
and an article that many readers share is still encoded once.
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
    """Gloo's, on which the others wait for as long as the leader works alone."""
    gpus: "dist.ProcessGroup | None" = None
    """NCCL's. Tensors on the CPU go through the default group."""

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def share(self, count: int) -> tuple[np.ndarray, int]:
        """Which of so many things this process takes, and how many of those count.

        Where there are too few, it takes the first and counts none. It then still runs the same
        forward and backward passes as the others, who wait for it in both.
        """
        own = np.arange(self.rank, count, self.size)
        return (own, len(own)) if len(own) else (np.zeros(1, dtype=np.int64), 0)

    def joined(self, own: Tensor, count: int) -> Tensor:
        """The rows of all, from each one's `share`. Gradients go back to whoever made a row."""
        whole = own.new_zeros(count, own.shape[1])
        whole[self.rank :: self.size] = own[: self.share(count)[1]]
        return _Summed.apply(whole, self)

    def summed(self, own: Tensor) -> Tensor:
        total = own.clone(memory_format=torch.contiguous_format)
        if total.is_cuda:
            dist.all_reduce(total, group=self.gpus)
        else:
            with _reaching():
                dist.all_reduce(total)
        return total

    def sum_gradients(self, parameters: Iterable[nn.Parameter]) -> None:
        """A parameter that nobody used keeps no gradient, so that the optimiser leaves it alone."""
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

    def broadcast(self, order: object) -> None:
        """From the leader to the others, who `hear` it. Arrays go as they lie, with no copy."""
        arrays: list[pickle.PickleBuffer] = []
        rest = memoryview(pickle.dumps(order, protocol=5, buffer_callback=arrays.append))
        parts = [np.frombuffer(part, np.uint8) for part in (rest, *(a.raw() for a in arrays))]
        with _reaching():
            dist.broadcast_object_list([[len(part) for part in parts]], src=0, group=self.control)
            self._broadcast_bytes(parts)

    def receive(self) -> Any:
        sizes: list[Any] = [None]
        with _reaching():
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


class _Summed(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, own: Tensor, group: DistributedGroup) -> Tensor:
        context.group = group
        return group.summed(own)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.group.summed(gradient), None


@contextmanager
def _reaching() -> Iterator[None]:
    """Gloo has no error of its own for a closed connection or a time-out."""
    try:
        yield
    except RuntimeError as error:
        raise WorkerLost from error
