"""`fusion`'s network for impressions: ANCNN's encoder and PAD-MPFN's gates, under linear heads.

The heads weight the features of `recommend.features`, and a few that the network computes.
`recommend.models.fusion_training` runs the stages of training.
"""

from dataclasses import dataclass
from typing import cast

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
    run_rnn,
    shares,
)
from recommend.neural.ancnn import KnowledgeEncoder
from recommend.neural.batches import ArticleBatch, Batch, DeviceData
from recommend.neural.distributed import SINGLE_PROCESS, DistributedGroup
from recommend.neural.network import BaseNetwork, score_in_batches
from recommend.neural.settings import WIDEST, KnowledgeConfig, within
from recommend.ragged import Ragged, batches

# One head for each protocol: `frozen` has stale click counts, and `live` has fresh ones.
HEADS = 2
# The principal axes of the articles' embeddings, whose appeal to all readers the heads learn.
TOPICS = 24
# The features that the network computes. They follow those of `recommend.features`.
NETWORK_FEATURES = ("reader_match", "attended", "typical", *(f"topic_{n}" for n in range(TOPICS)))

# In scoring, the reader encoder takes about this many reads at once.
READS_AT_ONCE = 1 << 16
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

    def reader(self, news: Tensor, batch: Batch, followed: Tensor | None = None) -> Tensor:
        """[readers, width]: PAD-MPFN's Eq. 5-12, 19 and 24, with the entity graph as a view.

        Each view adds a term to the reads' embeddings: from the GRU, the click graph or the
        entities. `followed` [articles, width] is the click graph's, if it was computed in advance.
        """
        articles, lookup = batch.lookup
        read, mentioned = (F.embedding(articles, x) for x in news.tensor_split([self.width], 1))
        by_sequence, by_clicks, by_entities = (cast(AdditivePooling, one) for one in self.pools)
        states = run_rnn(self.sequence.gru, read, batch.reads, lookup.rows)
        sequence = by_sequence.of_table(read, lookup, (states, self.sequence.output))
        if followed is None:
            states = self.clicks.states(batch.click_graph)
            clicks = by_clicks.of_table(read, lookup, (states, self.clicks.output))
        else:
            clicks = by_clicks.of_table(read + F.embedding(articles, followed), lookup)
        entities = by_entities.of_table(read + self.knowledge(mentioned), lookup)
        interest = self.interest_gate(sequence, clicks, entities)
        popular = lookup.total(read, shares(batch.popularity, batch.reads))
        return F.normalize(self.perspective_gate(interest, popular))

    def matches(self, news: Tensor, batch: Batch, readers: Tensor) -> Tensor:
        """[candidates, (reader_match, attended)]. `readers` come from `reader`."""
        content = self.content(news)
        candidates = F.embedding(batch.candidates, content)
        in_table = batch.reads._replace(grid=batch.read[batch.reads.grid])
        matches = (
            (readers[:, None] @ candidates.mT)[:, 0],
            self.attention(content, in_table, candidates),
        )
        own = torch.stack([match.float() for match in matches], dim=-1)
        return own.flatten(0, 1).index_select(0, batch.cells)

    def appeals(self, news: Tensor) -> Tensor:
        """[articles, 1 + TOPICS]: the features that do not depend on the reader."""
        return (self.content(news) @ self.directions).float()

    def all_features(self, news: Tensor, batch: Batch) -> Tensor:
        """[heads, candidates, features]: the batch's features, then `NETWORK_FEATURES`."""
        shown = F.embedding(batch.candidates.flatten().index_select(0, batch.cells), news)
        own = self.matches(news, batch, self.reader(news, batch)), self.appeals(shown)
        return torch.cat([part.expand(HEADS, -1, -1) for part in (batch.features, *own)], dim=-1)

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

    def affine(self, head: int) -> tuple[Tensor, Tensor]:
        """Two [features]. A feature adds its value times the first, and the second."""
        weights = (self.linear / self.spread)[head, 0]
        return weights, -self.mean[head, 0] * weights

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
def grouped_scores(
    network: Fusion, news: Tensor, followed: Tensor, data: DeviceData, head: int, groups: Tensor
) -> np.ndarray:
    """[groups, candidates]: one head's scores of all the examples, split by groups of features.

    `groups` [features, groups] is one-hot. The sum is what `forward` gives. It is quicker, because
    the readers are encoded in large batches, and each article's appeal is computed once.
    """
    history, shown = data.examples.history, data.examples.shown
    rows, readers = np.arange(len(shown)), news.new_empty(len(shown), network.width)
    for part in batches(rows, history.lengths + 1, READS_AT_ONCE, READS_AT_ONCE):
        batch = Batch(data, part)
        readers[data.send(batch.rows)] = network.reader(news, batch, followed)
    matches = score_in_batches(
        lambda batch: network.matches(news, batch, readers[data.send(batch.rows)]).T, data, rows
    )
    weights, constants = network.heads.affine(head)
    sizes = [data.features.shape[-1], len(matches), 1 + TOPICS]
    of_given, of_matches, of_appeals = (weights[:, None] * groups).split(sizes)
    by_article = network.appeals(news) @ of_appeals + constants @ groups
    scores = F.embedding(data.send(shown.values), by_article)
    scores.addmm_(data.features[0], of_given).addmm_(data.send(matches.T), of_matches)
    return scores.cpu().numpy().T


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
