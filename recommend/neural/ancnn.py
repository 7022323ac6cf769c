"""ANCNN (Lyu and Guan 2025): a knowledge-aware CNN, a GRU, and attention by the candidate."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.entities import EntityEncoder
from encoders.news import KnowledgeCNN
from encoders.propagation import Aggregator
from encoders.readers import CandidateAttention, SequenceEncoder
from encoders.translation import Method
from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.network import Network, NetworkConfig


@dataclass(frozen=True)
class AncnnConfig(NetworkConfig):
    entity_width: int = 32
    translation: Method = "transe"
    """How the start vectors of entities and relations are fitted."""
    hops: int = 1
    """Layers of attention propagation."""
    aggregator: Aggregator = "gcn"
    windows: tuple[int, ...] = (1, 3)
    """The widths of the convolutions, in words."""
    filters: int = 48
    """For each window."""
    hidden: int = 32
    """The width of the GRU's state."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.windows, default=0) < 1:
            raise ValueError("windows must list widths of at least 1, such as [1, 3].")


class KnowledgeEncoder(nn.Module):
    """Attention propagation, then the three-channel CNN."""

    def __init__(self, config: AncnnConfig, words: Tensor, shifts: Tensor) -> None:
        super().__init__()
        self.hops, self.gap = config.hops, max(config.windows) // 2
        side = config.width + config.entity_width
        self.entities = EntityEncoder(shifts, side, config.hops, config.aggregator)
        self.cnn = KnowledgeCNN(
            words, config.entity_width, config.windows, config.filters, config.dropout
        )

    def forward(self, articles: ArticleBatch) -> tuple[Tensor, Tensor]:
        """[articles, width], and the propagated [entities, entity width]."""
        entities, contexts = self.entities(articles.subgraph(self.hops))
        return F.normalize(self.cnn(articles.text(self.gap), entities, contexts)), entities


class Ancnn(Network):
    def __init__(self, config: AncnnConfig, words: Tensor, shifts: Tensor) -> None:
        super().__init__(config.history_weight)
        self.news = KnowledgeEncoder(config, words, shifts)
        self.sequence = SequenceEncoder(config.width, config.hidden)
        self.attention = CandidateAttention()
        self.scale = nn.Parameter(torch.tensor(1.0))
        # What any reader makes of an article, which is all there is for one with no history.
        self.appeal = nn.Linear(config.width, 1, bias=False)
        nn.init.normal_(self.appeal.weight, std=0.01)

    def encode(self, articles: ArticleBatch) -> Tensor:
        return self.news(articles)[0]

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        candidates = F.embedding(batch.candidates, news)
        states = self.sequence(F.embedding(batch.read, news), batch.reads)
        interest = self.attention(states, batch.reads, candidates)
        scores = self.scale.exp() * interest + self.appeal(candidates)[..., 0]
        return scores.flatten()[None, batch.cells]
