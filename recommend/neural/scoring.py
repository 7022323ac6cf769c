"""Scoring from vectors that are encoded once. It is in float32 on any device, so that all agree."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from recommend.neural.batches import ArticleBatch, Batch, Data
from recommend.neural.network import Network
from recommend.ragged import spans

ARTICLES_AT_ONCE = 1024
IMPRESSIONS_AT_ONCE = 128


@torch.no_grad()
def encode(network: Network, data: Data, needed: np.ndarray) -> Tensor:
    """[articles, width], with only the `needed` rows filled."""
    network.eval()
    parts = np.split(needed, range(ARTICLES_AT_ONCE, len(needed), ARTICLES_AT_ONCE))
    encoded = torch.cat([network.encode(ArticleBatch(data, part)) for part in parts])
    news = encoded.new_zeros(len(data.articles.words), encoded.shape[1])
    news[data.send(needed)] = encoded
    return news


def score(network: Network, data: Data, rows: np.ndarray) -> np.ndarray:
    """[heads, candidates of these impressions]"""
    history, shown = data.examples.history, data.examples.shown
    if network.follows:
        needed = np.arange(len(data.articles.words))
    else:
        used = np.zeros(len(data.articles.words), dtype=bool)
        used[history.take(rows).values] = used[shown.take(rows).values] = True
        needed = np.flatnonzero(used)
    news = encode(network, data, needed)
    return rank(lambda batch: network(news, batch), data, rows)


@torch.no_grad()
def rank(scores_of: Callable[[Batch], Tensor], data: Data, rows: np.ndarray) -> np.ndarray:
    """[any, candidates of these impressions], from what `scores_of` gives for a batch's."""
    lengths = data.examples.shown.lengths[rows]
    # Impressions of like size go together, which leaves few empty cells in a batch's grid.
    by_size, starts = np.argsort(lengths, kind="stable"), np.cumsum(lengths) - lengths
    by_size = by_size[lengths[by_size] > 0]
    places, scores = [], []
    for first in range(0, len(by_size), IMPRESSIONS_AT_ONCE):
        part = by_size[first : first + IMPRESSIONS_AT_ONCE]
        batch = Batch(data, rows[part])
        places.append(spans(starts[part[batch.order]], batch.shown.lengths))
        scores.append(scores_of(batch))
    found = torch.cat(scores, dim=1).float().cpu().numpy()
    ordered = np.empty_like(found, order="F")
    ordered[:, np.concatenate(places)] = found
    return ordered
