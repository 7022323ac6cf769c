"""Dropout whose random numbers cost little on a CPU."""

import torch
from torch import Tensor, nn

LEVELS = 1 << 16


class Dropout(nn.Dropout):
    """On a CPU torch draws one number for each value, on one thread. Here a draw serves four."""

    def forward(self, values: Tensor) -> Tensor:
        if values.is_cuda or not (self.training and self.p):
            return super().forward(values)
        draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None)
        levels = draws.view(torch.int16)[: values.numel()].view(values.shape)
        # Each step works in place: a comparison's booleans would take longer to convert.
        kept = levels.to(torch.float32).sub_(self.p * LEVELS - LEVELS / 2 - 1).floor_().clamp_(0, 1)
        return values * kept.div_(1 - self.p)
