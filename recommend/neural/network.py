"""What all networks share: their base classes, inference, and the losses.

A network first encodes articles, and then scores candidates from those embeddings, which are called
`news`. Inference runs in float32 on every device, so that all devices give the same scores.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.readers import total
from recommend.metrics import auc, ranks_of
from recommend.neural.batches import ArticleBatch, Batch, DeviceData
from recommend.neural.distributed import SINGLE_PROCESS, DistributedGroup
from recommend.ragged import Ragged, similar_shapes, spans

# The loss on histories: the most reads that a step holds out, and the inverse temperature.
HELD_OUT_READS = 512
SHARPNESS = 5.0
# Batch sizes for inference.
ARTICLES_AT_ONCE = 1024
IMPRESSIONS_AT_ONCE = 128


class BaseNetwork(nn.Module):
    """Encoding is separate from scoring, so that an article is encoded once for all readers."""

    follows = False
    """Whether the network also needs embeddings of the reads' followers in the click graph."""
    anneals = False
    """Whether the learning rate falls to zero over the epochs, along a cosine."""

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
        """The embeddings that the loss on histories compares, at unit length."""
        return F.normalize(news - news.mean(dim=0))

    def quality(self, scores: Ragged, clicked: Ragged) -> np.ndarray:
        """The metric that early stopping raises, for each impression. By default it is the AUC."""
        return auc(ranks_of(scores), clicked)

    def remember(self, data: DeviceData, rows: np.ndarray) -> None:
        """Refill the network's memory bank from these training examples, if it has a bank."""

    def agree(self, batch: Batch, group: DistributedGroup) -> None:
        """After a data-parallel step, make the memory bank the same in all processes."""

    def loss(self, batch: Batch, group: DistributedGroup = SINGLE_PROCESS) -> Tensor:
        """This process's part of the batch's loss."""
        news = self.news_of(batch.articles(self.follows), group)
        loss = self.loss_of_clicks(news, batch, group)
        if self.history_weight and len(batch.read):
            # This loss contrasts all readers of the batch, so it cannot be split between processes.
            # Only the leader's copy counts.
            weight = self.history_weight * group.is_leader
            loss = loss + weight * _history_loss(self.content(news), batch)
        return loss

    def news_of(self, articles: ArticleBatch, group: DistributedGroup) -> Tensor:
        """Like `encode`, but each process of the group encodes only its shard."""
        if group.size == 1:
            return self.encode(articles)
        own = articles.articles[group.share(len(articles.articles))[0]]
        return group.joined(self.encode(ArticleBatch(articles.data, own)), len(articles.articles))

    def loss_of_clicks(self, news: Tensor, batch: Batch, group: DistributedGroup) -> Tensor:
        loss_of = _binary_loss if self.binary else _click_loss
        if group.size == 1:
            return loss_of(self(news, batch), batch)
        rows, counted = group.share(len(batch.rows))
        # The binary loss is a mean over candidates, and the softmax loss over impressions.
        sizes = batch.shown.lengths if self.binary else np.ones(len(batch.rows))
        own = batch.part(rows)
        return loss_of(self(news, own), own) * float(sizes[rows[:counted]].sum() / sizes.sum())


class Ranker(BaseNetwork):
    """A network with one head, whose score is a sum of parts. `signals` names the parts."""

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


class HistoryPretraining(BaseNetwork):
    """Wraps a network so that only its news encoder is trained, by the loss on histories."""

    def __init__(self, network: BaseNetwork) -> None:
        super().__init__()
        self.network = network

    def loss(self, batch: Batch, group: DistributedGroup = SINGLE_PROCESS) -> Tensor:
        news = self.network.news_of(batch.articles(), group)
        return _history_loss(self.network.content(news), batch) * group.is_leader


class Newcomer(nn.Module):
    """Cold start: one learned embedding for all readers who have no history.

    In the papers, the padding of an empty history gives this embedding.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reader = nn.Parameter(torch.randn(width) / 100)

    def forward(self, candidates: Tensor, batch: Batch) -> Tensor:
        """[readers, most, width] -> [readers, most]; zero for a reader with a history."""
        return (candidates @ self.reader) * ~batch.reads.present.any(dim=1, keepdim=True)


def match(readers: Tensor, candidates: Tensor) -> Tensor:
    """Inner products: [readers, width], [readers, most, width] -> [readers, most].

    This avoids a matrix product, which a GPU would run in bfloat16, making close scores equal.
    """
    return (readers[:, None] * candidates).sum(dim=-1)


@torch.no_grad()
def encode(network: BaseNetwork, data: DeviceData, needed: np.ndarray) -> Tensor:
    """The articles' embeddings, [articles, width]. Only the `needed` rows are filled."""
    network.eval()
    parts = np.split(needed, range(ARTICLES_AT_ONCE, len(needed), ARTICLES_AT_ONCE))
    encoded = torch.cat([network.encode(ArticleBatch(data, part)) for part in parts])
    news = encoded.new_zeros(len(data.articles.words), encoded.shape[1])
    news[data.send(needed)] = encoded
    return news


def score(network: BaseNetwork, data: DeviceData, rows: np.ndarray) -> np.ndarray:
    """Encode and score the impressions `rows`: [heads, candidates]."""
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
    """Run `scores_of` on batches of the impressions `rows`: [outputs, candidates], in order."""
    lengths = data.examples.shown.lengths[rows]
    starts, places, scores = np.cumsum(lengths) - lengths, [], []
    for part in similar_shapes(data.examples.history.lengths[rows], lengths, IMPRESSIONS_AT_ONCE):
        batch = Batch(data, rows[part])
        places.append(spans(starts[part[batch.order]], batch.shown.lengths))
        scores.append(scores_of(batch))
    found = torch.cat(scores, dim=1).float().cpu().numpy()
    ordered = np.empty_like(found, order="F")
    ordered[:, np.concatenate(places)] = found
    return ordered


def _click_loss(scores: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy of each click against its row's non-clicks; [heads, candidates] -> [].

    An impression counts once however many clicks it has, as it does in the metrics.
    """
    labels = batch.labels
    grid = scores.new_zeros(len(scores), labels.numel()).index_copy(1, batch.cells, scores)
    grid = grid.view(-1, *labels.shape)
    others = grid.masked_fill(labels != 0, -torch.inf).logsumexp(dim=-1, keepdim=True)
    clicks = labels == 1
    return ((F.softplus(others - grid) * clicks).sum(dim=-1) / clicks.sum(dim=-1)).mean()


def _binary_loss(scores: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy of each candidate by itself (ANCNN, Eq. 13); [heads, candidates] -> []."""
    labels = batch.labels.flatten()[batch.cells].float()
    return F.binary_cross_entropy_with_logits(scores.float(), labels.expand_as(scores))


def _history_loss(news: Tensor, batch: Batch) -> Tensor:
    """A self-supervised contrastive loss on histories; [articles, width] -> [].

    A held-out read must be closer to the rest of its history than other readers' reads are.
    Histories hold many times more clicks than impressions do, and their articles are already
    encoded. So this loss teaches the news encoder a lot at almost no cost.
    """
    reads, read = batch.reads, F.embedding(batch.read, news)
    chosen = torch.randperm(len(read), device=read.device)[:HELD_OUT_READS]
    held, readers = read.index_select(0, chosen), reads.readers[chosen]
    rest = F.normalize(F.embedding(readers, total(read, reads)) - held)
    logits = SHARPNESS * (rest @ held.T).float()
    own = readers[:, None] == readers
    others = logits.masked_fill(own, -1e4).logsumexp(dim=1)
    usable = reads.present.sum(dim=1)[readers] > 1
    return (F.softplus(others - logits.diagonal()) * usable).sum() / usable.sum().clamp(min=1)
