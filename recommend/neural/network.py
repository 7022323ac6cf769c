"""What all networks share: they encode articles, then score candidates from those vectors."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from recommend.neural.batches import ArticleBatch, Batch, Data
from recommend.neural.losses import binary_loss, click_loss, history_loss


class Network(nn.Module):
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

    def remember(self, data: Data, rows: np.ndarray) -> None:
        """Bring up to date whatever it keeps of these training examples."""

    def loss(self, batch: Batch) -> Tensor:
        news = self.encode(batch.articles(self.follows))
        loss = (binary_loss if self.binary else click_loss)(self(news, batch), batch)
        if self.history_weight and len(batch.read):
            loss = loss + self.history_weight * history_loss(self.content(news), batch)
        return loss


class Ranker(Network):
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


class Histories(Network):
    """A network's news encoder, to be trained on histories alone."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def loss(self, batch: Batch) -> Tensor:
        news = self.network.encode(batch.articles())
        return history_loss(self.network.content(news), batch)
