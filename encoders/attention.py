"""Self-attention and additive attention over packed sequences.

A sequence is an article's words or a reader's reads. Packed sequences are stored one after another,
without padding.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from encoders.scatter import scatter_softmax, scatter_sum


class Padding(NamedTuple):
    """A padded layout for the sequences that are not empty: one row of a grid for each."""

    cells: Tensor
    """[items]: each item's index in the flattened grid."""
    present: Tensor
    """[sequences, longest]: which cells hold an item."""


class PackedSequences(NamedTuple):
    """Sequences sorted by length, so that all sequences of one length form a dense block."""

    rows: Tensor
    """[items]: each item's row in a table of embeddings."""
    owners: Tensor
    """[items]: the sequence that each item belongs to."""
    blocks: list[tuple[int, int]]
    """For each block, the number of sequences and their length."""
    sequences: int
    """The number of sequences, including the empty ones."""
    padding: Padding | None = None
    """If given, attention runs once on the padded grid, not once for each block."""


class SelfAttention(nn.Module):
    """Multi-head self-attention with no output matrix, as in NRMS.

    Before training, each output is close to the sequence's mean times `gain`. If the output's width
    differs from the input's, that mean is also multiplied by a random orthogonal matrix.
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

    def forward(self, table: Tensor, packed: PackedSequences) -> Tensor:
        """[rows, width] -> [items, heads * head width]. Each row is projected only once."""
        projected = self.query(table) * self.head_width**-0.5, self.key(table), self.value(table)
        if not packed.blocks:
            return projected[2][:0]
        if packed.padding:
            return self._padded(torch.cat(projected, dim=1), packed.rows, packed.padding)
        sizes = [count * length for count, length in packed.blocks]
        parts = (F.embedding(packed.rows, rows).split(sizes) for rows in projected)
        attended = []
        for block, *vectors in zip(packed.blocks, *parts, strict=True):
            query, key, value = (v.view(*block, self.heads, -1).transpose(1, 2) for v in vectors)
            # On sequences this short, the CPU's fused attention kernel takes twice as long.
            mixed = (query @ key.mT).softmax(dim=-1) @ value
            attended.append(mixed.transpose(1, 2).reshape(len(vectors[0]), -1))
        return torch.cat(attended)

    def _padded(self, projected: Tensor, rows: Tensor, padding: Padding) -> Tensor:
        """`projected` is [rows, 3 * heads * head width]: queries, keys and values."""
        cells, present = padding
        # The fused kernel needs a head width that is a multiple of 8, so pad with zeros.
        heads = F.pad(projected.unflatten(1, (-1, self.head_width)), (0, -self.head_width % 8))
        items = F.embedding(rows, heads.flatten(1))
        grid = items.new_zeros(present.numel(), items.shape[1]).index_copy_(0, cells, items)
        parts = grid.view(*present.shape, 3, self.heads, -1).unbind(2)
        query, key, value = (part.transpose(1, 2) for part in parts)
        # cuDNN's kernel is left out: it makes a new plan for each shape, so for each batch.
        with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            mask = present[:, None, None]
            mixed = F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
        mixed = mixed.transpose(1, 2).flatten(0, 1).index_select(0, cells)
        return mixed[..., : self.head_width].flatten(1)


class AdditiveAttention(nn.Module):
    """Pools a sequence with the weights softmax(q . tanh(W x + b)) (PAD-MPFN, Eq. 2 and 9-10)."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, hidden)
        self.query = nn.Linear(hidden, 1, bias=False)

    def pool(self, values: Tensor, owners: Tensor, sequences: int) -> Tensor:
        """[items, width] -> [sequences, width]; zero for an empty sequence."""
        return attend(values, self.query(torch.tanh(self.key(values))), owners, sequences)


def attend(values: Tensor, scores: Tensor, owners: Tensor, sequences: int) -> Tensor:
    """Sum each sequence's `values` [items, width], weighted by softmax(`scores` [items, 1])."""
    return scatter_sum(scatter_softmax(scores, owners, sequences) * values, owners, sequences)
