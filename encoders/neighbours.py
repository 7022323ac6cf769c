"""What like-minded readers are interested in (PAD-MPFN, Eq. 13-14)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class NeighbourBank(nn.Module):
    """Training readers' vectors, with no gradient. A row of zeros is nobody's neighbour."""

    vectors: Tensor

    def __init__(self, readers: int, width: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.register_buffer("vectors", torch.zeros(readers, width))

    def forward(self, readers: Tensor, own: Tensor) -> Tensor:
        """[readers, width] -> [readers, width]. `own` is each one's row, or -1."""
        with torch.no_grad(), torch.autocast("cuda", enabled=False):
            itself = own[:, None] == torch.arange(len(self.vectors), device=own.device)
            alike = readers @ self.vectors.T / self.vectors.norm(dim=1).clamp(min=1e-9)
            count = min(self.neighbours, len(self.vectors))
            rows = alike.masked_fill_(itself, -torch.inf).topk(count).indices
            nearest = self.vectors[rows] * (rows != own[:, None])[..., None]
        # A negative cosine could bring Eq. 14's denominator to zero.
        cosines = F.cosine_similarity(readers[:, None], nearest, dim=-1).clamp(min=0)[..., None]
        return (cosines * nearest).sum(dim=1) / cosines.sum(dim=1).clamp(min=1e-6)
