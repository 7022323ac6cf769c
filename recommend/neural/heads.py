"""Scores from evidence: one linear head for stale click counts, and one for fresh ones."""

import torch
from torch import Tensor, nn

HEADS = 2
NEWTON_STEPS = 6
LEAST_SPREAD = 0.02


class Heads(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(HEADS, 1, features))
        self.register_buffer("spread", torch.ones(HEADS, 1, features))
        self.linear = nn.Parameter(torch.zeros(HEADS, 1, features))

    def forward(self, evidence: Tensor) -> Tensor:
        """What each feature adds to a score, in float32: [heads, candidates, features]."""
        return (evidence.float() - self.mean) * (self.linear / self.spread)

    @torch.no_grad()
    def solve(self, clicked: Tensor, passed: Tensor, weights: Tensor, priors: Tensor) -> None:
        """Logistic regression on pairs, drawn towards `priors` [(weight, pull), features].

        `clicked` and `passed` are [heads, pairs, features]. The `weights` of an impression's
        pairs sum to 1. The problem is convex, so there is no step size and no luck in it.
        """
        self.mean[:] = passed.mean(dim=1, keepdim=True)
        self.spread[:] = passed.std(dim=1, keepdim=True, correction=0).clamp(min=LEAST_SPREAD)
        gaps, weights = (clicked - passed) / self.spread, weights[:, None]
        prior, ridge = priors[0, :, None] * self.spread.mT, torch.diag(2 * priors[1])
        linear = torch.zeros_like(prior)
        for _ in range(NEWTON_STEPS):
            wrong = torch.sigmoid(-gaps @ linear)
            slope = ridge @ (linear - prior) - gaps.mT @ (weights * wrong)
            curvature = ridge + gaps.mT @ (gaps * (weights * wrong * (1 - wrong)))
            linear -= torch.linalg.solve(curvature, slope)
        self.linear[:] = linear.mT
