"""News encoders, which turn an article's words into one embedding, and the layers they share."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.attention import AdditiveAttention, PackedSequences, SelfAttention

# Word embeddings have a length of about 1, and their mean is much shorter. Without this factor,
# all scores would be nearly equal when training starts.
GAIN = 8.0
# Dropout compares a random 16-bit integer with a threshold.
DROPOUT_LEVELS = 1 << 16


class PackedText(NamedTuple):
    """The input of a CNN: the words of many articles in one row.

    Articles are separated by just enough blanks that no convolution window covers two of them.
    """

    words: Tensor
    """[length]: word ids. 0 is a blank or an unknown word."""
    entities: Tensor
    """[length]: 1 + the row of the entity that the word names, or 0 if it names none."""
    places: Tensor
    """[words]: the positions that hold an article's word and not a blank."""
    offsets: Tensor
    """[articles]: where each article starts in `places`."""
    owners: Tensor
    """[words]: the article that each word belongs to."""


class WordSequences(NamedTuple):
    """The input of self-attention: each distinct word once, and the articles that use them."""

    words: Tensor
    """[distinct words]: word ids."""
    packed: PackedSequences
    """Each article as a sequence of indices into `words`."""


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
        words = self.context(self.dropout(self.words(text.words)), text.packed)
        return self.attention.pool(self.dropout(words), text.packed.owners, text.packed.sequences)


class AttentiveCNN(nn.Module):
    """A convolution, then additive attention: one view of NAML, and sub-attention's Eq. 3-6."""

    def __init__(self, width: int, filters: int, window: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.convolution = Convolution(width, filters, window)
        self.attention = AdditiveAttention(filters, hidden)
        self.dropout = Dropout(dropout)
        self.convolution.start_from_words(width, GAIN)

    def forward(self, words: Tensor, text: PackedText) -> Tensor:
        """`words` [length, width] are the embeddings of `text.words`. Gives [articles, filters]."""
        contexts = self.convolution(self.dropout(words)).index_select(0, text.places)
        news = self.attention.pool(self.dropout(contexts.relu()), text.owners, len(text.offsets))
        # Centre each embedding. After ReLU all features are positive, so inner products would
        # mostly measure the embeddings' lengths.
        return news - news.mean(dim=1, keepdim=True)


class KnowledgeCNN(nn.Module):
    """ANCNN's CNN over three channels: words, entities and the entities' contexts (Eq. 9-12).

    `shortcut` is a residual connection: the CNN's output is added to the normalised sum of the word
    embeddings. Articles on one subject are then similar before any training, and a small log only
    has to teach a correction.

    If `pairs` is not 0, max pooling runs over each of that many pairs of words, not over the whole
    text.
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


class Convolution(nn.Module):
    """ANCNN's Eq. 9 as one matrix product. On a CPU, Conv1d is far slower for one long row."""

    def __init__(self, width: int, filters: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.taps = nn.Linear(width, window * filters, bias=False)
        self.bias = nn.Parameter(torch.zeros(filters))

    @torch.no_grad()
    def start_from_words(self, width: int, gain: float) -> None:
        """Initialise each filter to read mostly the centre word: its first `width` channels.

        Filters come in pairs of opposite sign, so that ReLU loses no information.
        """
        filters = len(self.bias)
        projection = nn.init.orthogonal_(torch.empty(-(-filters // 2), width), gain)
        centre = self.taps.weight.view(self.window, filters, -1)[self.window // 2]
        centre[:, :width] = torch.cat([projection, -projection])[:filters]

    def forward(self, channels: Tensor) -> Tensor:
        """[length, width] -> [length, filters], each window centred on its word."""
        first, *taps = self.taps(channels).chunk(self.window, dim=1)
        reach = self.window // 2
        # Shift each tap by its distance from the window's centre. Negative padding crops.
        moved = (F.pad(tap, (0, 0, reach - i, i - reach)) for i, tap in enumerate(taps, 1))
        return sum(moved, F.pad(first, (0, 0, reach, -reach))) + self.bias


class Dropout(nn.Dropout):
    """Dropout that is faster on a CPU.

    There, torch draws one random number for each value, on one thread. This class splits each
    64-bit random number into four.
    """

    def forward(self, values: Tensor) -> Tensor:
        if not values.is_cpu or not (self.training and self.p):
            return super().forward(values)
        draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None)
        levels = draws.view(torch.int16)[: values.numel()].view(values.shape)
        last_dropped = max(int(self.p * DROPOUT_LEVELS), 1) - DROPOUT_LEVELS // 2 - 1
        # This gives 0 or 1. A comparison would give booleans, which convert to floats more slowly.
        kept = levels.clamp_(last_dropped, last_dropped + 1).sub_(last_dropped)
        return values * kept.to(values.dtype).div_(1 - self.p)


def word_table(start: Tensor) -> nn.Embedding:
    """A trainable embedding layer that starts from the pretrained word embeddings."""
    return nn.Embedding.from_pretrained(start.clone(), freeze=False, padding_idx=0)


def three_channels(words: Tensor, text: PackedText, entities: Tensor, contexts: Tensor) -> Tensor:
    """Each word's embedding, then its entity's and that entity's context. Zeros if it has none."""
    knowledge = F.pad(torch.cat([entities, contexts], dim=-1), (0, 0, 1, 0))
    return torch.cat([words, F.embedding(text.entities, knowledge)], dim=-1)


def max_over_text(features: Tensor, text: PackedText) -> Tensor:
    """Max pooling over each article, then ReLU: [length, filters] -> [articles, filters]."""
    return F.embedding_bag(text.places, features.float(), text.offsets, mode="max").relu()


def max_over_pairs(features: Tensor, text: PackedText, pairs: int) -> Tensor:
    """Max pooling over pairs of words, then ReLU (ANCNN, Eq. 11-12).

    [length, filters] -> [articles, pairs * filters]
    """
    features = features.float().index_select(0, text.places)
    columns = torch.arange(len(features), device=features.device) - text.offsets[text.owners]
    cells = (text.owners * pairs + torch.floor_divide(columns, 2))[:, None].expand_as(features)
    pooled = features.new_zeros(len(text.offsets) * pairs, features.shape[1])
    return pooled.scatter_reduce(0, cells, features, "amax").view(len(text.offsets), -1)
