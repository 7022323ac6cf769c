"""MERGED: write one docstring.

What all networks share: they encode articles, then score candidates from those vectors.

What training minimises.

Scoring from vectors that are encoded once. It is in float32 on any device, so that all agree.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.readers import total
from recommend.neural.batches import ArticleBatch, Batch, DeviceData
from recommend.neural.distributed import SINGLE_PROCESS, DistributedGroup
from recommend.ragged import spans


class BaseNetwork(nn.Module):
    """Articles are encoded apart from readers, so that each is encoded once."""

    follows = False
    """Whether it also needs the vectors of the reads' followers in the click graph."""

    def __init__(self, history_weight: float = 0.0, binary: bool = False) -> None:
        super().__init__()
        self.history_weight, self.binary = history_weight, binary

    def encode(self, articles: ArticleBatch) -> Tensor:
        """[articles, width]"""
        raise NotImplementedError

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        """Each candidate's score under each head: [heads, candidates]."""
        raise NotImplementedError

    def content(self, news: Tensor) -> Tensor:
        """What in `encode` says what an article is about, at unit length."""
        return F.normalize(news - news.mean(dim=0))

    def remember(self, data: DeviceData, rows: np.ndarray) -> None:
        """Bring up to date whatever it keeps of these training examples."""

    def agree(self, batch: Batch, group: DistributedGroup) -> None:
        """After a group's step, give all what each has kept of its share of the batch."""

    def loss(self, batch: Batch, group: DistributedGroup = SINGLE_PROCESS) -> Tensor:
        """This process's part of the batch's loss."""
        news = self.news_of(batch.articles(self.follows), group)
        loss = self.loss_of_clicks(news, batch, group)
        if self.history_weight and len(batch.read):
            # It sets all readers against each other, so it is not divided: the leader's counts.
            weight = self.history_weight * group.is_leader
            loss = loss + weight * history_loss(self.content(news), batch)
        return loss

    def news_of(self, articles: ArticleBatch, group: DistributedGroup) -> Tensor:
        """As `encode`, with each of the group encoding its share."""
        if group.size == 1:
            return self.encode(articles)
        own = articles.articles[group.share(len(articles.articles))[0]]
        return group.joined(self.encode(ArticleBatch(articles.data, own)), len(articles.articles))

    def loss_of_clicks(self, news: Tensor, batch: Batch, group: DistributedGroup) -> Tensor:
        loss_of = binary_loss if self.binary else click_loss
        if group.size == 1:
            return loss_of(self(news, batch), batch)
        rows, counted = group.share(len(batch.rows))
        # One loss is a mean over candidates, and the other over impressions.
        sizes = batch.shown.lengths if self.binary else np.ones(len(batch.rows))
        own = batch.part(rows)
        return loss_of(self(news, own), own) * float(sizes[rows[:counted]].sum() / sizes.sum())


class Ranker(BaseNetwork):
    """A network with one head, whose score is a sum of signals."""

    signals: tuple[str, ...] = ("text", "appeal")

    def parts(self, read: Tensor, candidates: Tensor, news: Tensor, batch: Batch) -> list[Tensor]:
        """For each signal: [reads, width], [readers, most, width] -> [readers, most]."""
        raise NotImplementedError

    def explain(self, news: Tensor, batch: Batch) -> Tensor:
        """[signals, candidates]"""
        read, candidates = F.embedding(batch.read, news), F.embedding(batch.candidates, news)
        parts = [part.float() for part in self.parts(read, candidates, news, batch)]
        return torch.stack(parts).flatten(1).index_select(1, batch.cells)

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        return self.explain(news, batch).sum(dim=0, keepdim=True)


class Newcomer(nn.Module):
    """The one reader vector for all who have no history, which padding gives in the papers."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reader = nn.Parameter(torch.randn(width) / 100)

    def forward(self, candidates: Tensor, batch: Batch) -> Tensor:
        """[readers, most, width] -> [readers, most]; zero for a reader with a history."""
        return (candidates @ self.reader) * ~batch.reads.present.any(dim=1, keepdim=True)


def match(readers: Tensor, candidates: Tensor) -> Tensor:
    """Inner products: [readers, width], [readers, most, width] -> [readers, most].

    As a matrix product it would run in bfloat16 on a GPU, where close scores tie.
    """
    return (readers[:, None] * candidates).sum(dim=-1)


class HistoryPretraining(BaseNetwork):
    """A network's news encoder, to be trained on histories alone."""

    def __init__(self, network: BaseNetwork) -> None:
        super().__init__()
        self.network = network

    def loss(self, batch: Batch, group: DistributedGroup = SINGLE_PROCESS) -> Tensor:
        news = self.network.news_of(batch.articles(), group)
        return history_loss(self.network.content(news), batch) * group.is_leader


HELD_OUT = 512
SHARPNESS = 5.0


def click_loss(scores: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy of each click against the articles passed over; [heads, candidates] -> [].

    An impression counts once however many clicks it has, as it does in the metrics.
    """
    labels = batch.labels
    grid = scores.new_zeros(len(scores), labels.numel()).index_copy(1, batch.cells, scores)
    grid = grid.view(-1, *labels.shape)
    others = grid.masked_fill(labels != 0, -torch.inf).logsumexp(dim=-1, keepdim=True)
    clicks = labels == 1
    return ((F.softplus(others - grid) * clicks).sum(dim=-1) / clicks.sum(dim=-1)).mean()


def binary_loss(scores: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy of each candidate by itself (ANCNN, Eq. 13); [heads, candidates] -> []."""
    labels = batch.labels.flatten()[batch.cells].float()
    return F.binary_cross_entropy_with_logits(scores.float(), labels.expand_as(scores))


def history_loss(news: Tensor, batch: Batch) -> Tensor:
    """Tell a read from other readers' reads, by the rest of its history; [articles, width] -> [].

    Histories hold many times more clicks than impressions do, and their articles are encoded
    already, so this teaches the news encoder much at almost no cost.
    """
    reads, read = batch.reads, F.embedding(batch.read, news)
    chosen = torch.randperm(len(read), device=read.device)[:HELD_OUT]
    held, readers = read.index_select(0, chosen), reads.readers[chosen]
    rest = F.normalize(F.embedding(readers, total(read, reads)) - held)
    logits = SHARPNESS * (rest @ held.T).float()
    own = readers[:, None] == readers
    others = logits.masked_fill(own, -1e4).logsumexp(dim=1)
    usable = reads.present.sum(dim=1)[readers] > 1
    return (F.softplus(others - logits.diagonal()) * usable).sum() / usable.sum().clamp(min=1)


ARTICLES_AT_ONCE = 1024
IMPRESSIONS_AT_ONCE = 128


@torch.no_grad()
def encode(network: BaseNetwork, data: DeviceData, needed: np.ndarray) -> Tensor:
    """[articles, width], with only the `needed` rows filled."""
    network.eval()
    parts = np.split(needed, range(ARTICLES_AT_ONCE, len(needed), ARTICLES_AT_ONCE))
    encoded = torch.cat([network.encode(ArticleBatch(data, part)) for part in parts])
    news = encoded.new_zeros(len(data.articles.words), encoded.shape[1])
    news[data.send(needed)] = encoded
    return news


def score(network: BaseNetwork, data: DeviceData, rows: np.ndarray) -> np.ndarray:
    """[heads, candidates of these impressions]"""
    history, shown = data.examples.history, data.examples.shown
    if network.follows:
        needed = np.arange(len(data.articles.words))
    else:
        used = np.zeros(len(data.articles.words), dtype=bool)
        used[history.take(rows).values] = used[shown.take(rows).values] = True
        needed = np.flatnonzero(used)
    news = encode(network, data, needed)
    return score_in_batches(lambda batch: network(news, batch), data, rows)


@torch.no_grad()
def score_in_batches(
    scores_of: Callable[[Batch], Tensor], data: DeviceData, rows: np.ndarray
) -> np.ndarray:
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
