"""Scores from counted features: one head for stale click counts, and one for fresh ones."""

import numpy as np
import torch
from torch import Tensor, nn

from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.losses import click_loss
from recommend.neural.network import Network

HEADS = 2
HIDDEN = 32


class Heads(Network):
    """A linear score that starts from sensible weights, and a small network that corrects it."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(HEADS, 1, features))
        self.register_buffer("spread", torch.ones(HEADS, 1, features))
        self.linear = nn.Parameter(torch.zeros(HEADS, features, 1))
        self.hidden = nn.Parameter(torch.randn(HEADS, features, HIDDEN) / features**0.5)
        self.bias = nn.Parameter(torch.zeros(HEADS, 1, HIDDEN))
        self.output = nn.Parameter(torch.zeros(HEADS, HIDDEN, 1))

    @torch.no_grad()
    def start(self, features: np.ndarray, weights: np.ndarray) -> None:
        """Take the scale of [heads, candidates, features], and a first weight for each feature."""
        self.mean[:, 0] = torch.from_numpy(features.mean(axis=1, dtype=np.float64))
        spread = torch.from_numpy(features.std(axis=1))
        self.spread[:, 0] = torch.where(spread > 1e-4, spread.clamp(min=0.01), 1)
        self.linear[:] = torch.from_numpy(weights)[:, None] * self.spread.mT

    def encode(self, articles: ArticleBatch) -> Tensor:
        return self.mean.new_zeros(len(articles.articles), 0)

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        # In bfloat16, close scores would tie.
        with torch.autocast("cuda", enabled=False), torch.autocast("cpu", enabled=False):
            scaled = (batch.features - self.mean) / self.spread
            bent = torch.tanh(scaled @ self.hidden + self.bias)
            return (scaled @ self.linear + bent @ self.output)[..., 0]

    def loss(self, batch: Batch) -> Tensor:
        return click_loss(self(self.mean, batch), batch)
