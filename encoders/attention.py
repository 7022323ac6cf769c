"""Attention within sequences that lie end to end: an article's words, or a reader's reads."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from encoders.geometric import scatter, softmax


class Padding(NamedTuple):
    """The sequences that are not empty, as the rows of one grid."""

    cells: Tensor
    """[items]: where each lies in the flattened grid."""
    present: Tensor
    """[sequences, longest]: which cells hold an item."""


class PackedSequences(NamedTuple):
    """Sequences in the order of their lengths, so that those of one length are a dense block."""

    rows: Tensor
    """[items]: each item's row in a table of vectors."""
    owners: Tensor
    """[items]: the sequence that each belongs to."""
    blocks: list[tuple[int, int]]
    """How many sequences each block has, and their length."""
    sequences: int
    """How many there are, with the empty ones."""
    padding: Padding | None = None
    """With it, all attend at once and not block by block."""


class SelfAttention(nn.Module):
    """Multi-head self-attention with no output matrix, as in NRMS.

    It starts near the sequence's plain mean times `gain`; where the width changes, turned.
    """

    def __init__(self, width: int, heads: int, head_width: int, gain: float = 1.0) -> None:
        super().__init__()
        self.heads, self.head_width = heads, head_width
        self.query, self.key, self.value = (
            nn.Linear(width, heads * head_width, bias=False) for _ in range(3)
        )
        same = width == heads * head_width
        with torch.no_grad():
            (nn.init.eye_ if same else nn.init.orthogonal_)(self.value.weight).mul_(gain)

    def forward(self, table: Tensor, runs: PackedSequences) -> Tensor:
        """[rows, width] -> [items, heads * head width]. Each row is projected only once."""
        projected = self.query(table) * self.head_width**-0.5, self.key(table), self.value(table)
        if not runs.blocks:
            return projected[2][:0]
        if runs.padding:
            return self._padded(torch.cat(projected, dim=1), runs.rows, runs.padding)
        sizes = [count * length for count, length in runs.blocks]
        parts = (F.embedding(runs.rows, rows).split(sizes) for rows in projected)
        attended = []
        for block, *vectors in zip(runs.blocks, *parts, strict=True):
            query, key, value = (v.view(*block, self.heads, -1).transpose(1, 2) for v in vectors)
            # On sequences this short, the CPU's fused kernel takes twice as long.
            mixed = (query @ key.mT).softmax(dim=-1) @ value
            attended.append(mixed.transpose(1, 2).reshape(len(vectors[0]), -1))
        return torch.cat(attended)

    def _padded(self, projected: Tensor, rows: Tensor, padding: Padding) -> Tensor:
        """`projected` is [rows, 3 * heads * head width]: queries, keys and values."""
        cells, present = padding
        # The fused kernel takes only heads whose width is a multiple of 8. Zeros change nothing.
        heads = F.pad(projected.unflatten(1, (-1, self.head_width)), (0, -self.head_width % 8))
        items = F.embedding(rows, heads.flatten(1))
        grid = items.new_zeros(present.numel(), items.shape[1]).index_copy_(0, cells, items)
        parts = grid.view(*present.shape, 3, self.heads, -1).unbind(2)
        query, key, value = (part.transpose(1, 2) for part in parts)
        # Not cuDNN's kernel, which is planned anew for each shape, and so for each batch.
        with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            mask = present[:, None, None]
            mixed = F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
        mixed = mixed.transpose(1, 2).flatten(0, 1).index_select(0, cells)
        return mixed[..., : self.head_width].flatten(1)


class AdditiveAttention(nn.Module):
    """A sequence's items, weighted by softmax(q . tanh(W x + b)) (PAD-MPFN, Eq. 2 and 9-10)."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, hidden)
        self.query = nn.Linear(hidden, 1, bias=False)

    def pool(self, values: Tensor, owners: Tensor, sequences: int) -> Tensor:
        """[items, width] -> [sequences, width]; zero for an empty one."""
        return attend(values, self.query(torch.tanh(self.key(values))), owners, sequences)


def attend(values: Tensor, scores: Tensor, owners: Tensor, sequences: int) -> Tensor:
    """Each sequence's `values` [items, width], summed by the softmax of `scores` [items, 1]."""
    weights = softmax(scores.float(), owners, num_nodes=sequences)
    return scatter(weights * values, owners, dim_size=sequences)
