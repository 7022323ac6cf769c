"""Scores from evidence: one head for stale click counts, and one for fresh ones."""

import torch
from torch import Tensor, nn

HEADS = 2
HIDDEN = 32
# The pull towards the start weights, which about a thousand impressions match.
PRIOR = 250.0
NEWTON_STEPS = 8
LEAST_SPREAD = 0.02


class Heads(nn.Module):
    """A linear score, and a small network that begins at zero and may learn to bend it."""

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

    def forward(self, evidence: Tensor) -> Tensor:
        """[heads, candidates, features] -> [heads, candidates]"""
        # In bfloat16, close scores would tie.
        with torch.autocast(evidence.device.type, enabled=False):
            scaled = (evidence.float() - self.mean) / self.spread
            bent = torch.tanh(scaled @ self.hidden + self.bias)
            return (scaled @ self.linear + bent @ self.output)[..., 0]

    @torch.no_grad()
    def solve(self, clicked: Tensor, passed: Tensor, weights: Tensor, start: Tensor) -> None:
        """Set the linear part by logistic regression on pairs, drawn towards `start` [features].

        `clicked` and `passed` are [heads, pairs, features]. The `weights` of an impression's
        pairs sum to 1. The problem is convex, so there is no step size and no luck in it.
        """
        self.mean[:] = passed.mean(dim=1, keepdim=True)
        spread = passed.std(dim=1, keepdim=True, correction=0)
        self.spread[:] = spread.clamp(min=LEAST_SPREAD)
        # Nothing can be learnt of a feature that does not vary here, though it may later.
        self.hidden.mul_(spread.mT > 1e-6)
        gaps, weights = (clicked - passed) / self.spread, weights[:, None]
        prior = start[:, None] * self.spread.mT
        ridge = 2 * PRIOR * torch.eye(len(start), device=start.device)
        linear = torch.zeros_like(prior)
        for _ in range(NEWTON_STEPS):
            wrong = torch.sigmoid(-gaps @ linear)
            slope = ridge @ (linear - prior) - gaps.mT @ (weights * wrong)
            curvature = ridge + gaps.mT @ (gaps * (weights * wrong * (1 - wrong)))
            linear -= torch.linalg.solve(curvature, slope)
        self.linear[:] = linear
