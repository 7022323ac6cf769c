"""ANCNN (Lyu and Guan 2025): a knowledge-aware CNN, a GRU, and attention by the candidate."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.entities import EntityEncoder
from encoders.readers import CandidateAttention, SequenceEncoder, mean
from encoders.words import KnowledgeCNN
from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.network import Ranker, match
from recommend.neural.settings import KnowledgeConfig


@dataclass(frozen=True)
class AncnnConfig(KnowledgeConfig):
    gru: bool = True
    attention: bool = True
    """If false, the reader's embedding is the mean of the reads, for every candidate."""
    binary: bool = False
    """Whether each candidate is classified by itself (Eq. 13), not against the others shown."""


class Ancnn(Ranker):
    def __init__(self, config: AncnnConfig, words: Tensor, shifts: Tensor) -> None:
        super().__init__(config.history_weight, config.binary)
        self.news = KnowledgeEncoder(config, words, shifts)
        self.sequence = (
            SequenceEncoder(config.width, config.hidden, config.shortcut) if config.gru else None
        )
        self.attention = CandidateAttention() if config.attention else None
        self.scale = nn.Parameter(torch.tensor(1.0))
        # An article's appeal to all readers. It is the whole score for a reader with no history.
        self.appeal = nn.Linear(config.width, 1, bias=config.binary)
        nn.init.normal_(self.appeal.weight, std=0.01)

    def encode(self, articles: ArticleBatch) -> Tensor:
        return self.news(articles)[0]

    def content(self, news: Tensor) -> Tensor:
        return news

    def parts(self, read: Tensor, candidates: Tensor, news: Tensor, batch: Batch) -> list[Tensor]:
        states = self.sequence(read, batch.reads) if self.sequence else read
        if self.attention:
            interest = self.attention(states, batch.reads, candidates)
        else:
            interest = match(mean(states, batch.reads), candidates)
        return [self.scale.exp() * interest, self.appeal(candidates)[..., 0]]


class KnowledgeEncoder(nn.Module):
    """ANCNN's news encoder, which `fusion` uses too: graph attention, then a three-channel CNN."""

    def __init__(self, config: KnowledgeConfig, words: Tensor, shifts: Tensor) -> None:
        super().__init__()
        self.config, side = config, config.width + config.entity_width
        if config.graph:
            self.entities = EntityEncoder(shifts, side, config.hops, config.aggregator)
        self.cnn = KnowledgeCNN(
            words,
            config.entity_width if config.graph else 0,
            config.windows,
            config.filters,
            config.dropout,
            config.shortcut,
            pairs=-(-config.words // 2) if config.pooling == "pairs" else 0,
        )

    def forward(self, articles: ArticleBatch) -> tuple[Tensor, Tensor]:
        """Embeddings of the articles [articles, width] and entities [entities, entity width]."""
        config = self.config
        text = articles.text(gap=max(config.windows) // 2)
        if not config.graph:
            none = self.cnn.dense.weight.new_zeros(0, config.entity_width)
            return F.normalize(self.cnn(text, none[:, :0], none[:, :0])), none
        entities, contexts = self.entities(articles.subgraph(config.reach))
        return F.normalize(self.cnn(text, entities, contexts * config.context)), entities
