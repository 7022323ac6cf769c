"""NAML (Wu et al. 2019): category, title and abstract as views of an article, under attention."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from encoders.attention import AdditiveAttention
from encoders.readers import AdditivePooling
from encoders.words import AttentiveCNN, word_table
from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.network import Newcomer, Ranker, match
from recommend.neural.settings import LONGEST_WINDOW, WIDEST, NetworkConfig, within


@dataclass(frozen=True)
class NamlConfig(NetworkConfig):
    filters: int = within(1, WIDEST, default=100)
    """The width of an article's embedding, and of a reader's."""
    window: int = within(1, LONGEST_WINDOW, default=3)
    """The width of the convolutions, in words."""
    hidden: int = within(1, WIDEST, default=32)
    """The width of additive attention's query."""


class Naml(Ranker):
    def __init__(self, config: NamlConfig, words: Tensor) -> None:
        super().__init__(config.history_weight)
        self.words, self.gap = word_table(words), config.window // 2
        # A category is one word, so a convolution with a window of 1 is the paper's dense layer.
        self.views = nn.ModuleList(
            AttentiveCNN(config.width, config.filters, window, config.hidden, config.dropout)
            for window in (1, config.window, config.window)
        )
        self.view_attention = AdditiveAttention(config.filters, config.hidden)
        self.attention = AdditivePooling(config.filters, config.hidden)
        self.newcomer = Newcomer(config.filters)

    def encode(self, articles: ArticleBatch) -> Tensor:
        """Attention runs only over the fields that an article has."""
        views, owners = [], []
        for index, view in enumerate(self.views):
            if field := articles.field(index, self.gap if index else 0):
                text, nonempty = field
                views.append(view(self.words(text.words), text))
                owners.append(nonempty)
        return self.view_attention.pool(torch.cat(views), torch.cat(owners), len(articles.articles))

    def parts(self, read: Tensor, candidates: Tensor, news: Tensor, batch: Batch) -> list[Tensor]:
        readers = self.attention(read, batch.reads)
        return [match(readers, candidates), self.newcomer(candidates, batch)]
