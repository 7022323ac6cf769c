"""Encoders of an article by its words alone."""

from typing import NamedTuple

from torch import Tensor, nn

from encoders.attention import AdditiveAttention, Runs, SelfAttention
from encoders.dropout import Dropout
from encoders.news import Convolution, Text, word_table

# Word vectors are about 1 long, and a mean of them far less. Scores would start all but equal.
GAIN = 8.0


class Wording(NamedTuple):
    words: Tensor
    """[distinct words]"""
    runs: Runs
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

    def forward(self, text: Wording) -> Tensor:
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

    def forward(self, words: Tensor, text: Text) -> Tensor:
        """`words` [length, width] are the vectors of `text.words`; gives [articles, filters]."""
        contexts = self.convolution(self.dropout(words)).index_select(0, text.places)
        news = self.attention.pool(self.dropout(contexts.relu()), text.owners, len(text.offsets))
        # After ReLU all features are positive, and products would tell mostly of vectors' lengths.
        return news - news.mean(dim=1, keepdim=True)
