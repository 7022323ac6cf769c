"""Encoders of a history. They work on the reads alone, with no padding between readers."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import PackedSequence

from encoders.geometric import scatter, softmax


class Reads(NamedTuple):
    """A batch's histories step by step: every reader's first read, then every second one."""

    readers: Tensor
    """[reads]: whose each is."""
    steps: Tensor
    """[longest history], on the CPU: how many reads each step has."""
    grid: Tensor
    """[readers, longest history]: where each reader's reads lie; 0 past the end."""
    present: Tensor
    """[readers, longest history]: which places of `grid` hold a read."""


class SequenceEncoder(nn.Module):
    """Each read's own vector, plus what a GRU has made of the history up to it."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, hidden)
        self.output = nn.Linear(hidden, width, bias=False)
        nn.init.normal_(self.output.weight, std=0.1 / width)

    def forward(self, news: Tensor, reads: Reads) -> Tensor:
        """[reads, width] -> [reads, width]"""
        if not len(reads.steps):
            return news
        # Autocast would give cuDNN's GRU float16, whose gradients underflow without a scaler.
        with torch.autocast("cuda", enabled=False):
            states, _ = self.gru(PackedSequence(news.float(), reads.steps))
        return news + self.output(states.data)


class AdditivePooling(nn.Module):
    """Attention that does not depend on the candidate (PAD-MPFN, Eq. 9-10)."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, hidden)
        self.query = nn.Linear(hidden, 1, bias=False)

    def forward(self, values: Tensor, reads: Reads) -> Tensor:
        """[reads, width] -> [readers, width]; zero for a reader with no history."""
        scores = self.query(torch.tanh(self.key(values))).float()
        return total(softmax(scores, reads.readers, num_nodes=len(reads.grid)) * values, reads)


class CandidateAttention(nn.Module):
    """A reader as each candidate sees them: reads that are like it weigh more (ANCNN, Eq. 5-6)."""

    def __init__(self) -> None:
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor(2.0))

    def forward(self, values: Tensor, reads: Reads, candidates: Tensor) -> Tensor:
        """The attended reader's product with each candidate; zero with no history.

        [reads, width], [readers, candidates, width] -> [readers, candidates]
        """
        products = (candidates @ F.embedding(reads.grid, values).mT).float()
        present = reads.present[:, None]
        weights = (self.sharpness.exp() * products).masked_fill(~present, -1e4).softmax(dim=-1)
        return (weights * products * present).sum(dim=-1)


def total(values: Tensor, reads: Reads) -> Tensor:
    """[reads, width] -> [readers, width]"""
    return scatter(values, reads.readers, dim_size=len(reads.grid))


def weighted_mean(values: Tensor, weights: Tensor, reads: Reads) -> Tensor:
    """PAD-MPFN's Eq. 19. Weights that are all zero give the plain mean."""
    weights = weights[:, None] + 1e-6
    return total(weights * values, reads) / total(weights, reads).clamp(min=1e-6)
