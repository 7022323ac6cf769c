"""The network that ranks `fusion`'s feeds: ANCNN's news encoder under PAD-MPFN's gate.

Three views each score a candidate, and a gate weighs them for the reader and the moment (PAD-MPFN,
Eq. 20-24). Its inputs are the features of `recommend.features.next_click`.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.readers import AdditivePooling, CandidateAttention, Gate
from recommend.neural.ancnn import KnowledgeEncoder
from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.fusion import FusionConfig
from recommend.neural.network import BaseNetwork, match
from recommend.ragged import Ragged

# For each view, the groups of features that it scores, and those that it only sees beside them.
VIEWS = {
    "popularity": (("trend", "age", "passed"), ("context",)),
    "neighbours": (("readers",), ("trend", "age", "passed")),
    "interest": (("category", "text", "entities", "ties", "story", "event"), ()),
}
HIDDEN = {"popularity": 64, "neighbours": 48, "interest": 32}
# The features that the network computes from its embeddings. They follow the given ones.
MATCHES = ("text_encoded_last", "text_encoded_attended", "text_encoded_reader")
# Cosines vary by about a tenth, and the other features are standardised.
MATCH_SCALE = 5.0
# A standardised feature is cut off here, so that a site unlike the training data gets sane scores.
MOST_DEVIATIONS = 6.0
MIN_STD = 0.05


class View(nn.Module):
    """A linear score, which a small log can teach, plus a perceptron that starts at zero."""

    def __init__(self, own: list[int], others: list[int], hidden: int) -> None:
        super().__init__()
        self.columns: Tensor
        self.register_buffer("columns", torch.tensor(own + others), persistent=False)
        self.linear = nn.Parameter(torch.zeros(len(own)))
        self.layers = _perceptron(len(own + others), hidden, hidden // 2, 1)

    def forward(self, features: Tensor) -> Tensor:
        """[..., features] -> [...]"""
        return self.score(features.index_select(-1, self.columns))

    def score(self, seen: Tensor) -> Tensor:
        """From its own `columns` alone: [..., columns] -> [...]"""
        linear = (seen[..., : len(self.linear)] * self.linear).sum(dim=-1)
        return linear + self.layers(seen)[..., 0].float()


class Inputs(NamedTuple):
    features: Tensor
    """[candidates, features + matches], standardised."""
    gates: Tensor
    """[candidates, views]. Each row sums to 1."""


class NextClickNetwork(BaseNetwork):
    anneals = True
    mean: Tensor
    spread: Tensor
    context: Tensor

    def __init__(
        self, config: FusionConfig, words: Tensor, shifts: Tensor, axes: Tensor, names: list[str]
    ) -> None:
        """`axes` are as for `Fusion`. The batches' features are `names`, then a fixed offset."""
        super().__init__()
        self.config, width, hidden = config, config.width + axes.shape[1], config.hidden
        self.news, self.axes = KnowledgeEncoder(config, words, shifts), nn.Parameter(axes.clone())
        self.attention = CandidateAttention()
        self.narrow = nn.Linear(width, hidden, bias=False)
        self.pool, self.interest_gate = AdditivePooling(hidden, hidden), Gate(hidden, 2)
        self.register_buffer("mean", torch.zeros(len(names)))
        self.register_buffer("spread", torch.ones(len(names)))
        self.names = [*names, *MATCHES]
        context = self.columns_of(["context"])
        self.register_buffer("context", torch.tensor(context), persistent=False)
        self.gate = _perceptron(len(context), hidden, len(VIEWS))
        self.views = nn.ModuleList(
            View(self.columns_of(own), self.columns_of(others), HIDDEN[name])
            for name, (own, others) in VIEWS.items()
        )

    def columns_of(self, groups: Sequence[str]) -> list[int]:
        return [n for n, name in enumerate(self.names) if name.partition("_")[0] in groups]

    @torch.no_grad()
    def start_from(self, features: Tensor, weights: dict[str, float]) -> None:
        """Standardise by these [rows, features], and score as this linear model does."""
        self.mean[:] = features.mean(dim=0)
        self.spread[:] = features.std(dim=0, correction=0).clamp(min=MIN_STD)
        linear = torch.tensor([weights.get(name, 0.0) for name in self.names]).to(self.mean.device)
        linear[: len(self.spread)] *= self.spread
        for view in self.views:
            assert isinstance(view, View)
            view.linear[:] = linear[view.columns[: len(view.linear)]]

    def encode(self, articles: ArticleBatch) -> Tensor:
        """ANCNN's embedding, concatenated with the sentence embedding."""
        news = self.news(articles)[0]
        if not self.axes.numel():
            return news
        return F.normalize(torch.cat([news, F.normalize(articles.sentences() @ self.axes)], dim=1))

    def inputs(self, news: Tensor, batch: Batch) -> Inputs:
        given = (batch.features[0, :, :-1] - self.mean) / self.spread
        given = given.clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        matches = given.new_zeros(len(given), len(MATCHES))
        if self.config.encoder:
            matches = MATCH_SCALE * self._matches(news, batch)
        context = given[batch.data.send(batch.shown.starts)].index_select(1, self.context)
        gates = self.gate(context * self.config.gate).float().softmax(dim=-1)
        return Inputs(torch.cat([given, matches], 1), gates[batch.data.send(batch.shown.rows)])

    def weighted_views(self, features: Tensor, gates: Tensor) -> Tensor:
        return weighted([view(features) for view in self.views], gates)

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        scores = self.weighted_views(*self.inputs(news, batch)).sum(dim=-1)
        return (scores + batch.features[0, :, -1])[None]

    def quality(self, scores: Ragged, clicked: Ragged) -> np.ndarray:
        """The log-likelihood of each click. It is far less noisy than a metric of ranks."""
        totals = np.logaddexp.reduceat(scores.values, scores.starts)
        return scores.values[clicked.values > 0] - totals

    def _matches(self, news: Tensor, batch: Batch) -> Tensor:
        """[candidates, MATCHES]; zero for a reader with no history."""
        reads, read = batch.reads, F.embedding(batch.read, news)
        candidates, narrowed = F.embedding(batch.candidates, news), self.narrow(read).float()
        # Each reader's last read, as a row of a table whose row 0 is zeros.
        last = F.pad((reads.grid + 1) * reads.present, (1, 0)).amax(dim=1)
        latest, latest_narrowed = (F.pad(rows, (0, 0, 1, 0))[last] for rows in (read, narrowed))
        reader = self.interest_gate(self.pool(narrowed, reads), latest_narrowed)
        matches = (
            match(latest, candidates),
            self.attention(read, reads, candidates),
            match(reader, self.narrow(candidates).float()),
        )
        return torch.stack(matches, dim=-1).flatten(0, 1).index_select(0, batch.cells)


def weighted(scores: list[Tensor], gates: Tensor) -> Tensor:
    """The views' scores as [..., candidates, views]. Even gates leave each score as it is."""
    return len(VIEWS) * gates * torch.stack(scores, dim=-1)


def _perceptron(*widths: int) -> nn.Sequential:
    """Its output starts at zero."""
    layers = [nn.Linear(one, other) for one, other in pairwise(widths)]
    nn.init.zeros_(layers[-1].weight), nn.init.zeros_(layers[-1].bias)
    return nn.Sequential(
        *(part for layer in layers[:-1] for part in (layer, nn.SiLU())), layers[-1]
    )
