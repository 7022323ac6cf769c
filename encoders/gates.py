"""PAD-MPFN's gate, which lets each reader have their own blend of perspectives."""

import torch
from torch import Tensor, nn


class Gate(nn.Module):
    """It starts even."""

    def __init__(self, width: int, views: int) -> None:
        super().__init__()
        self.weigh = nn.Linear(views * width, views)
        nn.init.zeros_(self.weigh.weight)
        nn.init.zeros_(self.weigh.bias)

    def forward(self, *views: Tensor) -> Tensor:
        """Blend views of a reader (Eq. 11-12). All are [readers, width].

        Scores are inner products, so blending the views also blends their scores (Eq. 20-24).
        """
        return self.weighted(*views).sum(dim=1)

    def weighted(self, *views: Tensor) -> Tensor:
        """Each view times its weight: [readers, views, width]."""
        weights = self.weigh(torch.cat(views, dim=-1)).float().softmax(dim=-1)
        return weights[:, :, None] * torch.stack(views, dim=1)
