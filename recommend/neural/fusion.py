"""ANCNN's encoder and a sentence vector, under PAD-MPFN's gates, beside the counted features."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.click_graph import ClickGraphEncoder
from encoders.gates import Gate
from encoders.readers import AdditivePooling, CandidateAttention, SequenceEncoder, weighted_mean
from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.heads import HEADS, Heads
from recommend.neural.knowledge import KnowledgeConfig, KnowledgeEncoder
from recommend.neural.network import Network
from recommend.neural.settings import WIDEST, within

TOPICS = 24
# What the network adds to the counted features.
MATCHES = ("reader_match", "attended", "typical", *(f"topic_{n}" for n in range(TOPICS)))


@dataclass(frozen=True)
class FusionConfig(KnowledgeConfig):
    followers: int = 8
    """The heaviest edges of the click graph that are followed from each read."""
    sentences: bool = True
    """Whether the workspace's sentence encoder is used."""
    tastes: int = within(0, WIDEST, default=96)
    """The axes of text along which readers are told apart."""
    trend: bool = True
    """Whether a candidate's age, exposure and clicks are evidence."""
    trees: int = within(0, 5000, default=400)
    """At most, for each head; growing stops early."""
    candidates: int = 6_000_000
    """Articles shown, over all impressions, whose features are held in memory for training."""


class Fusion(Network):
    directions: Tensor
    """[width, 1 + TOPICS]: the mean of all reads, then the principal axes of the articles."""

    def __init__(
        self, config: FusionConfig, words: Tensor, shifts: Tensor, axes: Tensor, features: int
    ) -> None:
        """`axes` [sentence width, kept] are the sentence vectors' principal axes, or empty."""
        super().__init__(config.history_weight)
        self.width = width = config.width + axes.shape[1]
        self.news = KnowledgeEncoder(config, words, shifts)
        self.axes = nn.Parameter(axes.clone())
        self.sequence = SequenceEncoder(width, config.hidden)
        self.clicks = ClickGraphEncoder(config.width, config.hidden, width)
        self.knowledge = nn.Linear(config.entity_width, width, bias=False)
        nn.init.normal_(self.knowledge.weight, std=0.1 / width)
        self.pools = nn.ModuleList(AdditivePooling(width, config.hidden) for _ in range(3))
        self.interest_gate = Gate(width, 3)
        self.perspective_gate = Gate(width, 2)
        self.attention = CandidateAttention()
        self.register_buffer("directions", torch.zeros(width, 1 + TOPICS))
        self.heads = Heads(features + len(MATCHES))

    def encode(self, articles: ArticleBatch) -> Tensor:
        """An article's vector, then the mean of its propagated entities."""
        news, entities = self.news(articles)
        if self.axes.numel():
            news = F.normalize(torch.cat([news, F.normalize(articles.sentences() @ self.axes)], 1))
        rows, offsets = articles.mentioned()
        subjects = F.embedding_bag(rows + 1, F.pad(entities, (0, 0, 1, 0)), offsets, mode="mean")
        return torch.cat([news, subjects], dim=1)

    def content(self, news: Tensor) -> Tensor:
        return news[:, : self.width]

    def reader(self, read: Tensor, followed: Tensor, subjects: Tensor, batch: Batch) -> Tensor:
        """[readers, width]: PAD-MPFN's Eq. 5-12, 19 and 24, with the entity graph as a view."""
        views = self.sequence(read, batch.reads), read + followed, read + self.knowledge(subjects)
        pooled = [pool(view, batch.reads) for pool, view in zip(self.pools, views, strict=True)]
        popular = weighted_mean(read, batch.popularity, batch.reads)
        return self.perspective_gate(self.interest_gate(*pooled), popular)

    def evidence(self, news: Tensor, batch: Batch, followed: Tensor | None = None) -> Tensor:
        """[heads, candidates, the features and then the matches]

        `followed` [articles, width] is what the click graph adds, where that is worked out ahead.
        """
        rows = F.embedding(batch.read, news)
        read, subjects = rows[:, : self.width], rows[:, self.width :]
        candidates = F.embedding(batch.candidates, self.content(news))
        followed = self.clicks(batch.click_graph) if followed is None else followed[batch.read]
        reader = F.normalize(self.reader(read, followed, subjects, batch))
        matches = (
            candidates @ reader[..., None],
            self.attention(read, batch.reads, candidates)[..., None],
            candidates @ self.directions,
        )
        own = torch.cat([match.float() for match in matches], dim=-1).flatten(0, 1)
        own = own.index_select(0, batch.cells)
        return torch.cat([batch.features.expand(HEADS, -1, -1), own.expand(HEADS, -1, -1)], dim=-1)

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        return self.heads(self.evidence(news, batch)).sum(dim=-1)
