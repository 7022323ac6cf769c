"""ANCNN's news encoder: a CNN over words, entities and their contexts (Eq. 9-12)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.dropout import Dropout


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
    owners: Tensor
    """[words]: each one's article."""


def word_table(start: Tensor) -> nn.Embedding:
    return nn.Embedding.from_pretrained(start.clone(), freeze=False, padding_idx=0)


class Convolution(nn.Module):
    """Eq. 9 as one matrix product, which on a CPU is far quicker than Conv1d for one long row."""

    def __init__(self, width: int, filters: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.taps = nn.Linear(width, window * filters, bias=False)
        self.bias = nn.Parameter(torch.zeros(filters))

    @torch.no_grad()
    def start_from_words(self, width: int, gain: float) -> None:
        """Make each filter read mostly its own word's vector, the first `width` channels.

        Filters come in opposite pairs, so that ReLU loses nothing.
        """
        filters = len(self.bias)
        turn = nn.init.orthogonal_(torch.empty(-(-filters // 2), width), gain)
        centre = self.taps.weight.view(self.window, filters, -1)[self.window // 2]
        centre[:, :width] = torch.cat([turn, -turn])[:filters]

    def forward(self, channels: Tensor) -> Tensor:
        """[length, width] -> [length, filters], each window centred on its word."""
        first, *taps = self.taps(channels).chunk(self.window, dim=1)
        reach = self.window // 2
        # Padding by a negative amount cuts, so each tap moves by its distance from the centre.
        moved = (F.pad(tap, (0, 0, reach - i, i - reach)) for i, tap in enumerate(taps, 1))
        return sum(moved, F.pad(first, (0, 0, reach, -reach))) + self.bias


def three_channels(words: Tensor, text: Text, entities: Tensor, contexts: Tensor) -> Tensor:
    """Each word's vector, then those of the entity that it names and of its context, or zeros."""
    knowledge = F.pad(torch.cat([entities, contexts], dim=-1), (0, 0, 1, 0))
    return torch.cat([words, F.embedding(text.entities, knowledge)], dim=-1)


def max_over_text(features: Tensor, text: Text) -> Tensor:
    """[length, filters] -> [articles, filters], after ReLU."""
    return F.embedding_bag(text.places, features.float(), text.offsets, mode="max").relu()


def max_over_pairs(features: Tensor, text: Text, pairs: int) -> Tensor:
    """ANCNN's Eq. 11-12. [length, filters] -> [articles, pairs * filters], after ReLU."""
    features = features.float().index_select(0, text.places)
    columns = torch.arange(len(features), device=features.device) - text.offsets[text.owners]
    cells = (text.owners * pairs + torch.floor_divide(columns, 2))[:, None].expand_as(features)
    pooled = features.new_zeros(len(text.offsets) * pairs, features.shape[1])
    return pooled.scatter_reduce(0, cells, features, "amax").view(len(text.offsets), -1)


class KnowledgeCNN(nn.Module):
    """With `shortcut`, the CNN's output is added to the direction of the summed word vectors.

    So articles on one subject are near each other before any training, and a small log only has
    to teach a correction. With `pairs`, pooling is over that many pairs of words, not the whole.
    """

    def __init__(
        self,
        words: Tensor,
        entity_width: int,
        windows: Sequence[int],
        filters: int,
        dropout: float,
        shortcut: bool = True,
        pairs: int = 0,
    ) -> None:
        super().__init__()
        width, self.shortcut, self.pairs = words.shape[1], shortcut, pairs
        self.words = word_table(words)
        self.convolutions = nn.ModuleList(
            Convolution(width + 2 * entity_width, filters, window) for window in windows
        )
        self.dropout = Dropout(dropout)
        self.dense = nn.Linear(filters * len(windows) * max(pairs, 1), width, bias=False)
        if shortcut:
            nn.init.normal_(self.dense.weight, std=0.1 / width)

    def forward(self, text: Text, entities: Tensor, contexts: Tensor) -> Tensor:
        """`entities` and `contexts` are [entities, entity width]; gives [articles, width]."""
        words = self.words(text.words)
        channels = three_channels(words, text, entities, contexts)
        pooled = [self._pool(convolve(channels), text) for convolve in self.convolutions]
        news = self.dense(self.dropout(torch.cat(pooled, dim=-1))).float()
        if not self.shortcut:
            return news
        return news + F.normalize(F.embedding_bag(text.places, words, text.offsets, mode="sum"))

    def _pool(self, features: Tensor, text: Text) -> Tensor:
        if self.pairs:
            return max_over_pairs(features, text, self.pairs)
        return max_over_text(features, text)
