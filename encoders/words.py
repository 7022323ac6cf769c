"""MERGED: write one docstring.

Dropout whose random numbers cost little on a CPU.

ANCNN's news encoder: a CNN over words, entities and their contexts (Eq. 9-12).

Encoders of an article by its words alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.attention import AdditiveAttention, PackedSequences, SelfAttention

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


class PackedText(NamedTuple):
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


def three_channels(words: Tensor, text: PackedText, entities: Tensor, contexts: Tensor) -> Tensor:
    """Each word's vector, then those of the entity that it names and of its context, or zeros."""
    knowledge = F.pad(torch.cat([entities, contexts], dim=-1), (0, 0, 1, 0))
    return torch.cat([words, F.embedding(text.entities, knowledge)], dim=-1)


def max_over_text(features: Tensor, text: PackedText) -> Tensor:
    """[length, filters] -> [articles, filters], after ReLU."""
    return F.embedding_bag(text.places, features.float(), text.offsets, mode="max").relu()


def max_over_pairs(features: Tensor, text: PackedText, pairs: int) -> Tensor:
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

    def forward(self, text: PackedText, entities: Tensor, contexts: Tensor) -> Tensor:
        """`entities` and `contexts` are [entities, entity width]; gives [articles, width]."""
        words = self.words(text.words)
        channels = three_channels(words, text, entities, contexts)
        pooled = [self._pool(convolve(channels), text) for convolve in self.convolutions]
        news = self.dense(self.dropout(torch.cat(pooled, dim=-1))).float()
        if not self.shortcut:
            return news
        return news + F.normalize(F.embedding_bag(text.places, words, text.offsets, mode="sum"))

    def _pool(self, features: Tensor, text: PackedText) -> Tensor:
        if self.pairs:
            return max_over_pairs(features, text, self.pairs)
        return max_over_text(features, text)


# Word vectors are about 1 long, and a mean of them far less. Scores would start all but equal.
GAIN = 8.0


class WordSequences(NamedTuple):
    words: Tensor
    """[distinct words]"""
    runs: PackedSequences
    """The articles, as rows of `words`."""


class AttentionEncoder(nn.Module):
    """Self-attention, then additive attention: NRMS's news encoder, and PAD-MPFN's (Eq. 1-2)."""

    def __init__(
        self, words: Tensor, heads: int, head_width: int, hidden: int, dropout: float
    ) -> None:
        super().__init__()
        self.words = word_table(words)
        self.context = SelfAttention(words.shape[1], heads, head_width, GAIN)
        self.attention = AdditiveAttention(heads * head_width, hidden)
        self.dropout = Dropout(dropout)

    def forward(self, text: WordSequences) -> Tensor:
        """[articles, heads * head width]"""
        words = self.context(self.dropout(self.words(text.words)), text.runs)
        return self.attention.pool(self.dropout(words), text.runs.owners, text.runs.sequences)


class AttentiveCNN(nn.Module):
    """A convolution, then additive attention: a view of NAML, and sub-attention's Eq. 3-6."""

    def __init__(self, width: int, filters: int, window: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.convolution = Convolution(width, filters, window)
        self.attention = AdditiveAttention(filters, hidden)
        self.dropout = Dropout(dropout)
        self.convolution.start_from_words(width, GAIN)

    def forward(self, words: Tensor, text: PackedText) -> Tensor:
        """`words` [length, width] are the vectors of `text.words`; gives [articles, filters]."""
        contexts = self.convolution(self.dropout(words)).index_select(0, text.places)
        news = self.attention.pool(self.dropout(contexts.relu()), text.owners, len(text.offsets))
        # After ReLU all features are positive, and products would tell mostly of vectors' lengths.
        return news - news.mean(dim=1, keepdim=True)
