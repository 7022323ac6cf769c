"""ANCNN's news encoder: a CNN over words, entities and their contexts (Eq. 9-12)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Text(NamedTuple):
    """Articles end to end, apart by just enough blanks that no window holds words of two."""

    words: Tensor
    """[length]; 0 is a blank, or an unknown word."""
    entities: Tensor
    """[length]: one more than the row of the entity that the word names, or 0."""
    places: Tensor
    """[words]: where the articles' words lie."""
    offsets: Tensor
    """[articles]: where each article starts in `places`."""


class Convolution(nn.Module):
    """Eq. 9 as one matrix product, which on a CPU is far quicker than Conv1d for one long row."""

    def __init__(self, width: int, filters: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.taps = nn.Linear(width, window * filters, bias=False)
        self.bias = nn.Parameter(torch.zeros(filters))

    def forward(self, channels: Tensor) -> Tensor:
        """[length, width] -> [length, filters], each window centred on its word."""
        first, *taps = self.taps(channels).chunk(self.window, dim=1)
        reach = self.window // 2
        # Padding by a negative amount cuts, so each tap moves by its distance from the centre.
        moved = (F.pad(tap, (0, 0, reach - i, i - reach)) for i, tap in enumerate(taps, 1))
        return sum(moved, F.pad(first, (0, 0, reach, -reach))) + self.bias


class KnowledgeCNN(nn.Module):
    """The CNN's output is added to the direction of the summed word vectors.

    So articles on one subject are near each other before any training, and a small log only has
    to teach a correction.
    """

    def __init__(
        self, words: Tensor, entity_width: int, windows: Sequence[int], filters: int, dropout: float
    ) -> None:
        super().__init__()
        width = words.shape[1]
        self.words = nn.Embedding.from_pretrained(words.clone(), freeze=False, padding_idx=0)
        self.convolutions = nn.ModuleList(
            Convolution(width + 2 * entity_width, filters, window) for window in windows
        )
        self.dropout = nn.Dropout(dropout)
        self.dense = nn.Linear(filters * len(windows), width, bias=False)
        nn.init.normal_(self.dense.weight, std=0.1 / width)

    def forward(self, text: Text, entities: Tensor, contexts: Tensor) -> Tensor:
        """`entities` and `contexts` are [entities, entity width]; gives [articles, width]."""
        words = self.words(text.words)
        knowledge = F.pad(torch.cat([entities, contexts], dim=-1), (0, 0, 1, 0))
        channels = torch.cat([words, F.embedding(text.entities, knowledge)], dim=-1)
        pooled = [
            F.embedding_bag(text.places, convolve(channels).float(), text.offsets, mode="max")
            for convolve in self.convolutions
        ]
        gist = F.normalize(F.embedding_bag(text.places, words, text.offsets, mode="sum"))
        return gist + self.dense(self.dropout(torch.cat(pooled, dim=-1).relu()))
