"""MERGED: write one docstring.

Scores from evidence: one linear head for stale click counts, and one for fresh ones.

ANCNN's encoder and a sentence vector, under PAD-MPFN's gates, beside the counted features.

The stages of training that need little data, and so come before the rest.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.readers import (
    AdditivePooling,
    CandidateAttention,
    ClickGraphEncoder,
    Gate,
    SequenceEncoder,
    weighted_mean,
)
from recommend.neural.ancnn import KnowledgeEncoder
from recommend.neural.batches import ArticleBatch, Batch, DeviceData
from recommend.neural.distributed import SINGLE_PROCESS, DistributedGroup
from recommend.neural.network import BaseNetwork
from recommend.neural.settings import WIDEST, KnowledgeConfig, within

HEADS = 2
NEWTON_STEPS = 6
LEAST_SPREAD = 0.02


class Heads(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(HEADS, 1, features))
        self.register_buffer("spread", torch.ones(HEADS, 1, features))
        self.linear = nn.Parameter(torch.zeros(HEADS, 1, features))

    def forward(self, evidence: Tensor) -> Tensor:
        """What each feature adds to a score, in float32: [heads, candidates, features]."""
        return (evidence.float() - self.mean) * (self.linear / self.spread)

    @torch.no_grad()
    def solve(self, clicked: Tensor, passed: Tensor, weights: Tensor, priors: Tensor) -> None:
        """Logistic regression on pairs, drawn towards `priors` [(weight, pull), features].

        `clicked` and `passed` are [heads, pairs, features]. The `weights` of an impression's
        pairs sum to 1. The problem is convex, so there is no step size and no luck in it.
        """
        self.mean[:] = passed.mean(dim=1, keepdim=True)
        self.spread[:] = passed.std(dim=1, keepdim=True, correction=0).clamp(min=LEAST_SPREAD)
        gaps, weights = (clicked - passed) / self.spread, weights[:, None]
        prior, ridge = priors[0, :, None] * self.spread.mT, torch.diag(2 * priors[1])
        linear = torch.zeros_like(prior)
        for _ in range(NEWTON_STEPS):
            wrong = torch.sigmoid(-gaps @ linear)
            slope = ridge @ (linear - prior) - gaps.mT @ (weights * wrong)
            curvature = ridge + gaps.mT @ (gaps * (weights * wrong * (1 - wrong)))
            linear -= torch.linalg.solve(curvature, slope)
        self.linear[:] = linear.mT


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


class Fusion(BaseNetwork):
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


MOST_IMPRESSIONS = 20_000
PAIRS = 20


class FrozenNewsEncoder(BaseNetwork):
    """A network with its news vectors held fixed, to train all that comes after them."""

    news: Tensor

    def __init__(self, network: BaseNetwork, news: Tensor) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("news", news, persistent=False)

    def encode(self, articles: ArticleBatch) -> Tensor:
        return self.news[articles.data.send(articles.articles)]

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        return self.network(news, batch)

    def loss(self, batch: Batch, group: DistributedGroup = SINGLE_PROCESS) -> Tensor:
        return self.loss_of_clicks(self.news, batch, group)


@torch.no_grad()
def find_directions(network: Fusion, news: Tensor, data: DeviceData) -> None:
    """A few directions are all that a small log can learn the appeal of."""
    content, examples = network.content(news), data.examples
    reads = np.bincount(examples.history.values, minlength=len(content)).astype(np.float32)
    network.directions[:, 0] = data.send(reads) @ content / max(reads.sum(), 1)
    shown = content[data.send(np.flatnonzero(np.bincount(examples.shown.values)))]
    centred = shown - shown.mean(dim=0)
    axes = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, :TOPICS]
    network.directions[:, 1 : 1 + axes.shape[1]] = axes


@torch.no_grad()
def solve_heads(
    network: Fusion, news: Tensor, data: DeviceData, rows: np.ndarray, priors: np.ndarray, seed: int
) -> None:
    """Weigh the evidence on pairs of a click and an article passed over in its impression."""
    network.eval()
    draws, clicked, passed, weights = np.random.default_rng(seed), [], [], []
    rows = draws.permutation(rows)[:MOST_IMPRESSIONS]
    for part in np.array_split(rows, -(-len(rows) // 256)):
        batch = Batch(data, part).sample(PAIRS, draws)
        labels = batch.shown.with_values(data.examples.clicked.values[batch.shown.values])
        clicks, others, shares = labels.pairs(draws)
        evidence = network.evidence(news, batch)
        clicked.append(evidence[:, data.send(clicks)])
        passed.append(evidence[:, data.send(others)])
        weights.append(shares)
    pairs = torch.cat(clicked, dim=1), torch.cat(passed, dim=1)
    network.heads.solve(*pairs, data.send(np.concatenate(weights)).float(), data.send(priors))
