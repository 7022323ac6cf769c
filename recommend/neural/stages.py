"""The stages of training that need little data, and so come before the rest."""

import numpy as np
import torch
from torch import Tensor

from recommend.neural.batches import ArticleBatch, Batch, Data
from recommend.neural.fusion import TOPICS, Fusion
from recommend.neural.network import Network
from recommend.neural.team import ALONE, Team

MOST_IMPRESSIONS = 20_000
PAIRS = 20


class Readers(Network):
    """A network with its news vectors held fixed, to train all that comes after them."""

    news: Tensor

    def __init__(self, network: Network, news: Tensor) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("news", news, persistent=False)

    def encode(self, articles: ArticleBatch) -> Tensor:
        return self.news[articles.data.send(articles.articles)]

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        return self.network(news, batch)

    def loss(self, batch: Batch, team: Team = ALONE) -> Tensor:
        return self.loss_of_clicks(self.news, batch, team)


@torch.no_grad()
def find_directions(network: Fusion, news: Tensor, data: Data) -> None:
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
    network: Fusion, news: Tensor, data: Data, rows: np.ndarray, priors: np.ndarray, seed: int
) -> None:
    """Weigh the evidence on pairs of a click and an article passed over in its impression."""
    network.eval()
    draws, clicked, passed, weights = np.random.default_rng(seed), [], [], []
    rows = draws.permutation(rows)[:MOST_IMPRESSIONS]
    for part in np.array_split(rows, -(-len(rows) // 256)):
        batch = Batch(data, part).sample(PAIRS, draws)
        labels = batch.shown.holding(data.examples.clicked.values[batch.shown.values])
        clicks, others, shares = labels.pairs(draws)
        evidence = network.evidence(news, batch)
        clicked.append(evidence[:, data.send(clicks)])
        passed.append(evidence[:, data.send(others)])
        weights.append(shares)
    pairs = torch.cat(clicked, dim=1), torch.cat(passed, dim=1)
    network.heads.solve(*pairs, data.send(np.concatenate(weights)).float(), data.send(priors))
