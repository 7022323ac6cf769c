"""Dropout whose random numbers cost little on a CPU."""

import torch
from torch import Tensor, nn

LEVELS = 1 << 16


class Dropout(nn.Dropout):
    """On a CPU torch draws one number for each value, on one thread. Here a draw serves four."""

    def forward(self, values: Tensor) -> Tensor:
        if not values.is_cpu or not (self.training and self.p):
            return super().forward(values)
        draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None)
        levels = draws.view(torch.int16)[: values.numel()].view(values.shape)
        last_dropped = max(int(self.p * LEVELS), 1) - LEVELS // 2 - 1
        # A comparison's booleans would take longer to turn into floats.
        kept = levels.clamp_(last_dropped, last_dropped + 1).sub_(last_dropped)
        return values * kept.to(values.dtype).div_(1 - self.p)
