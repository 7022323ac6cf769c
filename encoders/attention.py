"""Self-attention and additive attention over packed sequences.

A sequence is an article's words or a reader's reads. Packed sequences are stored one after another,
without padding.
"""

from itertools import islice
from typing import Any, NamedTuple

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
        parts = self.query.weight * self.head_width**-0.5, self.key.weight, self.value.weight
        weight = torch.stack([part.T.unflatten(1, (self.heads, -1)) for part in parts], dim=2)
        projected = (table @ weight.flatten(1)).unflatten(1, weight.shape[1:])
        if not packed.blocks:
            return projected[:0, :, 2].flatten(1)
        if packed.padding:
            return self._padded(projected, packed.rows, packed.padding)
        return _BlockAttention.apply(projected, packed.rows, packed.blocks)

    def _padded(self, projected: Tensor, rows: Tensor, padding: Padding) -> Tensor:
        """`projected` is [rows, heads, (query, key, value), head width]."""
        cells, present = padding
        # The fused kernel needs a head width that is a multiple of 8, so pad with zeros.
        heads = F.pad(projected, (0, -self.head_width % 8))
        items = F.embedding(rows, heads.flatten(1))
        grid = items.new_zeros(present.numel(), items.shape[1]).index_copy_(0, cells, items)
        parts = grid.view(*present.shape, self.heads, 3, -1).unbind(3)
        query, key, value = (part.transpose(1, 2) for part in parts)
        # cuDNN's kernel is left out: it makes a new plan for each shape, so for each batch.
        with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            mask = present[:, None, None]
            mixed = F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
        mixed = mixed.transpose(1, 2).flatten(0, 1).index_select(0, cells)
        return mixed[..., : self.head_width].flatten(1)


class _BlockAttention(torch.autograd.Function):
    """softmax(Q K^T) V on a CPU, for one block of sequences at a time.

    On sequences this short, torch's fused kernel takes twice as long, and autograd spends more time
    on copies than on products. Here a block is gathered position by position, so that each head of
    each sequence is a matrix that `bmm` reads in place.
    """

    @staticmethod
    def forward(ctx: Any, projected: Tensor, rows: Tensor, blocks: list[tuple[int, int]]) -> Tensor:
        """[rows, heads, (query, key, value), head width] -> [items, heads * head width]"""
        _, heads, _, width = ctx.shape = projected.shape
        ctx.sizes = [count * length for count, length in blocks]
        saved: list[Tensor] = []
        attended = projected.new_empty(len(rows), heads * width)
        parts = zip(blocks, rows.split(ctx.sizes), attended.split(ctx.sizes), strict=True)
        for (count, length), own, output in parts:
            by_position = own.view(count, length).T.flatten()
            vectors = projected.index_select(0, by_position).view(length, -1, 3, width)
            query, key, value = vectors.permute(2, 1, 0, 3)
            weights = query.bmm(key.mT).softmax(dim=-1)
            mixed = weights.bmm(value).view(count, heads, length, width)
            output.view(count, length, heads, width).copy_(mixed.transpose(1, 2))
            if ctx.needs_input_grad[0]:
                saved += by_position, query, key, value, weights
        ctx.save_for_backward(*saved)
        return attended

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        total, (_, heads, _, width) = gradient.new_zeros(ctx.shape), ctx.shape
        saved = iter(ctx.saved_tensors)
        for part in gradient.split(ctx.sizes):
            by_position, query, key, value, weights = islice(saved, 5)
            length = weights.shape[1]
            of_mixed = part.reshape(-1, length, heads, width).transpose(1, 2).flatten(0, 1)
            # The derivative of softmax: w * (g - sum(w * g)).
            of_scores = of_mixed.bmm(value.mT).mul_(weights)
            of_scores.addcmul_(weights, of_scores.sum(dim=-1, keepdim=True), value=-1)
            products = (of_scores, key), (of_scores.mT, query), (weights.mT, of_mixed)
            of_vectors = gradient.new_empty(length, len(weights), 3, width)
            for target, (one, other) in zip(of_vectors.permute(2, 1, 0, 3), products, strict=True):
                target.copy_(one.bmm(other))
            total.flatten(1).index_add_(0, by_position, of_vectors.view(len(by_position), -1))
        return total, None, None


class AdditiveAttention(nn.Module):
    """Pools a sequence with the weights softmax(q . tanh(W x + b)) (PAD-MPFN, Eq. 2 and 9-10)."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, hidden)
        self.query = nn.Linear(hidden, 1, bias=False)

    def pool(self, values: Tensor, owners: Tensor, sequences: int) -> Tensor:
        """[items, width] -> [sequences, width]; zero for an empty sequence."""
        return attend(values, self.scores(self.key(values)), owners, sequences)

    def scores(self, keys: Tensor) -> Tensor:
        """W x + b [items, hidden] -> [items, 1], apart from a constant that softmax ignores."""
        # tanh(x) is 2 sigmoid(2x) - 1. On a CPU, sigmoid takes a third of the time.
        return 2 * self.query((2 * keys).sigmoid_())


def attend(values: Tensor, scores: Tensor, owners: Tensor, sequences: int) -> Tensor:
    """Sum each sequence's `values` [items, width], weighted by softmax(`scores` [items, 1])."""
    return scatter_sum(scatter_softmax(scores, owners, sequences) * values, owners, sequences)
