"""Training with early stopping, and scoring from vectors that are encoded once."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from recommend.metrics import auc, ranks_of
from recommend.neural.batches import ArticleBatch, Batch, Data
from recommend.neural.network import Network, NetworkConfig

ARTICLES_AT_ONCE = 1024
IMPRESSIONS_AT_ONCE = 128


@dataclass(frozen=True)
class Split:
    """Rows of the examples."""

    learn: np.ndarray
    check: np.ndarray
    """The end of the log. Empty if the log is too short to spare any."""


@dataclass(frozen=True)
class Fitted:
    epochs: int
    """Those that were kept. 0 means that the network was best as it started."""
    auc: float | None
    """On the end of the log, in percent, before the network learnt from that too."""


def precision(device: torch.device) -> torch.autocast:
    """bfloat16 on a GPU that has it in hardware; otherwise float32."""
    mixed = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed)


@torch.no_grad()
def encode(network: Network, data: Data, needed: np.ndarray) -> torch.Tensor:
    """[articles, width], with only the `needed` rows filled."""
    network.eval()
    parts = np.split(needed, range(ARTICLES_AT_ONCE, len(needed), ARTICLES_AT_ONCE))
    encoded = torch.cat([network.encode(ArticleBatch(data, part)) for part in parts])
    news = encoded.new_zeros(len(data.articles.words), encoded.shape[1])
    news[data.send(needed)] = encoded
    return news


@torch.no_grad()
def score(network: Network, data: Data, rows: np.ndarray) -> np.ndarray:
    """[heads, candidates of these impressions], in float32 on any device, so that all agree."""
    history, shown = data.examples.history, data.examples.shown
    news = encode(network, data, np.union1d(history.take(rows).values, shown.take(rows).values))
    # Impressions of like size go together, which leaves few empty cells in a batch's grid.
    by_size = rows[np.argsort(shown.lengths[rows], kind="stable")]
    places, scores = [], []
    for first in range(0, len(rows), IMPRESSIONS_AT_ONCE):
        batch = Batch(data, by_size[first : first + IMPRESSIONS_AT_ONCE])
        places.append(batch.shown.values)
        scores.append(network(news, batch))
    everything = np.zeros((len(scores[0]), len(shown.values)), dtype=np.float32)
    everything[:, np.concatenate(places)] = torch.cat(scores, dim=1).cpu().numpy()
    return everything[:, shown.places(rows)]


def fit(
    network: Network,
    data: Data,
    split: Split,
    config: NetworkConfig,
    seed: int,
    advance: Callable[[int], None] = lambda impressions: None,
) -> Fitted:
    """Learn for as long as it helps on the end of the log, and keep the best epoch."""
    if not len(split.check):
        return Fitted(0, None)
    trainer = Trainer(network, data, config, seed, advance)
    best = Fitted(0, _auc(network, data, split.check))
    state = copy.deepcopy(network.state_dict())
    for epoch in range(1, config.epochs + 1):
        trainer.epoch(split.learn)
        reached = _auc(network, data, split.check)
        if reached > (best.auc or 0):
            best, state = Fitted(epoch, reached), copy.deepcopy(network.state_dict())
        elif epoch - best.epochs >= config.patience:
            break
    network.load_state_dict(state)
    return best


class Trainer:
    def __init__(
        self,
        network: Network,
        data: Data,
        config: NetworkConfig,
        seed: int,
        advance: Callable[[int], None] = lambda impressions: None,
    ) -> None:
        self.network, self.data, self.config, self.advance = network, data, config, advance
        self.draws = np.random.default_rng(seed)
        self.optimizer = torch.optim.AdamW(
            network.parameters(), config.learning_rate, weight_decay=config.weight_decay, fused=True
        )

    def epoch(self, rows: np.ndarray) -> None:
        self.network.train()
        steps = -(-len(rows) // self.config.batch_size)
        for part in np.array_split(self.draws.permutation(rows), steps) if steps else []:
            self.step(Batch(self.data, part).sample(self.config.negatives, self.draws))
            self.advance(len(part))

    def step(self, batch: Batch) -> None:
        with precision(self.data.device):
            loss = self.network.loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()


def _auc(network: Network, data: Data, rows: np.ndarray) -> float:
    """The mean over the heads."""
    clicked = data.examples.clicked.take(rows)
    heads = [auc(ranks_of(clicked.holding(head)), clicked) for head in score(network, data, rows)]
    return round(100 * float(np.mean(heads)), 2)
