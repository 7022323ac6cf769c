"""`fusion`'s network for impressions: ANCNN's encoder and PAD-MPFN's gates, under linear heads.

The heads weight the features of `recommend.features`, and a few that the network computes.
`recommend.models.fusion_training` runs the stages of training.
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
from recommend.ragged import Ragged

# One head for each protocol: `frozen` has stale click counts, and `live` has fresh ones.
HEADS = 2
# The principal axes of the articles' embeddings, whose appeal to all readers the heads learn.
TOPICS = 24
# The features that the network computes. They follow those of `recommend.features`.
NETWORK_FEATURES = ("reader_match", "attended", "typical", *(f"topic_{n}" for n in range(TOPICS)))

NEWTON_STEPS = 6
MIN_STD = 0.02
# `solve_heads` samples at most this many impressions, and this many non-clicks from each.
MAX_IMPRESSIONS, MAX_NEGATIVES = 20_000, 20


@dataclass(frozen=True)
class FusionConfig(KnowledgeConfig):
    followers: int = 8
    """How many of the click graph's heaviest edges are followed from each read."""
    sentences: bool = True
    """Whether the workspace's sentence encoder is used."""
    tastes: int = within(0, WIDEST, default=96)
    """The number of axes in the PLDA projection. 0 turns the `taste` features off."""
    trend: bool = True
    """Whether a candidate's age, exposure and clicks are features."""
    trees: int = within(0, 5000, default=400)
    """The most gradient-boosted trees for each head. Early stopping may keep fewer."""
    candidates: int = 6_000_000
    """The most candidates, over all impressions, whose features are held in memory for training."""
    clicks: int = within(1, 1_000_000, default=24_000)
    """The most clicks that are replayed, to train the network that ranks feeds."""
    click_epochs: int = within(1, 1000, default=10)
    """The epochs over those clicks."""
    encoder: bool = True
    """Whether that network uses the news encoder, or else only the features."""
    gate: bool = True
    """Whether its gate depends on the reader and the moment."""


class Fusion(BaseNetwork):
    directions: Tensor
    """[width, 1 + TOPICS]: the mean of all reads, then the principal axes of the articles."""

    def __init__(
        self, config: FusionConfig, words: Tensor, shifts: Tensor, axes: Tensor, features: int
    ) -> None:
        """`axes` [sentence width, kept] are the sentence embeddings' principal axes, or empty."""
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
        self.heads = LinearHeads(features + len(NETWORK_FEATURES))

    def encode(self, articles: ArticleBatch) -> Tensor:
        """Each article's embedding, concatenated with the mean embedding of its entities."""
        news, entities = self.news(articles)
        if self.axes.numel():
            news = F.normalize(torch.cat([news, F.normalize(articles.sentences() @ self.axes)], 1))
        rows, offsets = articles.mentioned()
        mentioned = F.embedding_bag(rows + 1, F.pad(entities, (0, 0, 1, 0)), offsets, mode="mean")
        return torch.cat([news, mentioned], dim=1)

    def content(self, news: Tensor) -> Tensor:
        return news[:, : self.width]

    def reader(self, read: Tensor, followed: Tensor, mentioned: Tensor, batch: Batch) -> Tensor:
        """[readers, width]: PAD-MPFN's Eq. 5-12, 19 and 24, with the entity graph as a view."""
        views = self.sequence(read, batch.reads), read + followed, read + self.knowledge(mentioned)
        pooled = [pool(view, batch.reads) for pool, view in zip(self.pools, views, strict=True)]
        popular = weighted_mean(read, batch.popularity, batch.reads)
        return self.perspective_gate(self.interest_gate(*pooled), popular)

    def all_features(self, news: Tensor, batch: Batch, followed: Tensor | None = None) -> Tensor:
        """[heads, candidates, features]: the batch's features, then `NETWORK_FEATURES`.

        `followed` [articles, width] is the click graph's term for each article, if it was computed
        in advance.
        """
        rows = F.embedding(batch.read, news)
        read, mentioned = rows[:, : self.width], rows[:, self.width :]
        candidates = F.embedding(batch.candidates, self.content(news))
        followed = self.clicks(batch.click_graph) if followed is None else followed[batch.read]
        reader = F.normalize(self.reader(read, followed, mentioned, batch))
        matches = (
            candidates @ reader[..., None],
            self.attention(read, batch.reads, candidates)[..., None],
            candidates @ self.directions,
        )
        own = torch.cat([match.float() for match in matches], dim=-1).flatten(0, 1)
        own = own.index_select(0, batch.cells)
        return torch.cat([batch.features.expand(HEADS, -1, -1), own.expand(HEADS, -1, -1)], dim=-1)

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        return self.heads(self.all_features(news, batch)).sum(dim=-1)


class LinearHeads(nn.Module):
    """For each head, a linear model over standardised features."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(HEADS, 1, features))
        self.register_buffer("spread", torch.ones(HEADS, 1, features))
        self.linear = nn.Parameter(torch.zeros(HEADS, 1, features))

    def forward(self, features: Tensor) -> Tensor:
        """What each feature adds to a score, in float32: [heads, candidates, features]."""
        return (features.float() - self.mean) * (self.linear / self.spread)

    @torch.no_grad()
    def solve(self, clicked: Tensor, skipped: Tensor, weights: Tensor, priors: Tensor) -> None:
        """Fit a pairwise logistic regression by Newton's method.

        `clicked` and `skipped` are [heads, pairs, features]. The `weights` of an impression's pairs
        sum to 1. `priors` is [2, features]: a prior for each feature's weight, and the strength of
        the L2 penalty towards it. The problem is convex, so it needs no learning rate and has one
        solution.
        """
        self.mean[:] = skipped.mean(dim=1, keepdim=True)
        self.spread[:] = skipped.std(dim=1, keepdim=True, correction=0).clamp(min=MIN_STD)
        gaps, weights = (clicked - skipped) / self.spread, weights[:, None]
        prior, ridge = priors[0, :, None] * self.spread.mT, torch.diag(2 * priors[1])
        linear = torch.zeros_like(prior)
        for _ in range(NEWTON_STEPS):
            wrong = torch.sigmoid(-gaps @ linear)
            gradient = ridge @ (linear - prior) - gaps.mT @ (weights * wrong)
            hessian = ridge + gaps.mT @ (gaps * (weights * wrong * (1 - wrong)))
            linear -= torch.linalg.solve(hessian, gradient)
        self.linear[:] = linear.mT


class FrozenNewsEncoder(BaseNetwork):
    """Wraps a network with fixed article embeddings, to train only the layers after them."""

    news: Tensor

    def __init__(self, network: BaseNetwork, news: Tensor) -> None:
        super().__init__()
        self.network, self.anneals = network, network.anneals
        self.register_buffer("news", news, persistent=False)

    def encode(self, articles: ArticleBatch) -> Tensor:
        return self.news[articles.data.send(articles.articles)]

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        return self.network(news, batch)

    def quality(self, scores: Ragged, clicked: Ragged) -> np.ndarray:
        return self.network.quality(scores, clicked)

    def loss(self, batch: Batch, group: DistributedGroup = SINGLE_PROCESS) -> Tensor:
        return self.loss_of_clicks(self.news, batch, group)


@torch.no_grad()
def find_directions(network: Fusion, news: Tensor, data: DeviceData) -> None:
    """Fill `network.directions`. A small log can teach the appeal of only a few directions."""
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
    """Fit the heads on pairs of a click and a non-click from the same impression."""
    network.eval()
    rng, clicked, skipped, weights = np.random.default_rng(seed), [], [], []
    rows = rng.permutation(rows)[:MAX_IMPRESSIONS]
    for part in np.array_split(rows, -(-len(rows) // 256)):
        batch = Batch(data, part).sample(MAX_NEGATIVES, rng)
        labels = batch.shown.with_values(data.examples.clicked.values[batch.shown.values])
        clicks, others, shares = labels.pairs(rng)
        features = network.all_features(news, batch)
        clicked.append(features[:, data.send(clicks)])
        skipped.append(features[:, data.send(others)])
        weights.append(shares)
    pairs = torch.cat(clicked, dim=1), torch.cat(skipped, dim=1)
    network.heads.solve(*pairs, data.send(np.concatenate(weights)).float(), data.send(priors))
