"""DKN (Wang et al. 2018): a CNN over words, entities and contexts; attention by the candidate."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.entities import EntityEncoder
from encoders.readers import CandidateAttention
from encoders.words import Convolution, Dropout, max_over_text, three_channels, word_table
from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.network import Newcomer, Ranker
from recommend.neural.settings import ChannelConfig


@dataclass(frozen=True)
class DknConfig(ChannelConfig):
    binary: bool = False
    """Whether each candidate is classified by itself, not against the others shown."""


class Dkn(Ranker):
    """Attention and the score are inner products, as in the authors' code, but of unit vectors."""

    def __init__(self, config: DknConfig, words: Tensor, shifts: Tensor) -> None:
        super().__init__(config.history_weight, config.binary)
        self.config, self.words = config, word_table(words)
        entity_width = config.entity_width if config.graph else 0
        if config.graph:
            self.entities = EntityEncoder(shifts, config.width + entity_width, hops=0)
            self.transforms = nn.ModuleList(nn.Linear(entity_width, entity_width) for _ in range(2))
        convolutions = [
            Convolution(config.width + 2 * entity_width, config.filters, window)
            for window in config.windows
        ]
        for convolution in convolutions:
            convolution.start_from_words(config.width, gain=4.0)
        self.convolutions = nn.ModuleList(convolutions)
        self.dropout = Dropout(config.dropout)
        self.attention = CandidateAttention()
        self.scale = nn.Parameter(torch.tensor(2.0))
        self.bias = nn.Parameter(torch.zeros(()), requires_grad=config.binary)
        self.newcomer = Newcomer(config.filters * len(config.windows))

    def encode(self, articles: ArticleBatch) -> Tensor:
        text = articles.text(gap=max(self.config.windows) // 2)
        channels = self.dropout(self.words(text.words))
        if self.config.graph:
            found = self.entities(articles.subgraph(1))
            entities, contexts = (g(e).tanh() for g, e in zip(self.transforms, found, strict=True))
            channels = three_channels(channels, text, entities, contexts * self.config.context)
        pooled = [max_over_text(convolve(channels), text) for convolve in self.convolutions]
        news = torch.cat(pooled, dim=-1)
        # Centre and normalise: maxima after ReLU are all positive, and grow with the text's length.
        return F.normalize(news - news.mean(dim=1, keepdim=True))

    def parts(self, read: Tensor, candidates: Tensor, news: Tensor, batch: Batch) -> list[Tensor]:
        interest = self.scale.exp() * self.attention(read, batch.reads, candidates)
        return [interest, self.newcomer(candidates, batch) + self.bias]
