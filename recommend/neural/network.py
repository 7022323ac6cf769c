"""What all networks share: they encode articles, then score candidates from those vectors."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from recommend.neural.batches import ArticleBatch, Batch, Data
from recommend.neural.losses import binary_loss, click_loss, history_loss
from recommend.neural.team import ALONE, Team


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

    def agree(self, batch: Batch, team: Team) -> None:
        """After a team's step, give all what each has kept of its share of the batch."""

    def loss(self, batch: Batch, team: Team = ALONE) -> Tensor:
        """This process's part of the batch's loss."""
        news = self.news_of(batch.articles(self.follows), team)
        loss = self.loss_of_clicks(news, batch, team)
        if self.history_weight and len(batch.read):
            # It sets all readers against each other, so it is not divided: the leader's counts.
            weight = self.history_weight * team.leads
            loss = loss + weight * history_loss(self.content(news), batch)
        return loss

    def news_of(self, articles: ArticleBatch, team: Team) -> Tensor:
        """As `encode`, with each of the team encoding its share."""
        if team.size == 1:
            return self.encode(articles)
        own = articles.articles[team.share(len(articles.articles))[0]]
        return team.joined(self.encode(ArticleBatch(articles.data, own)), len(articles.articles))

    def loss_of_clicks(self, news: Tensor, batch: Batch, team: Team) -> Tensor:
        loss_of = binary_loss if self.binary else click_loss
        if team.size == 1:
            return loss_of(self(news, batch), batch)
        rows, counted = team.share(len(batch.rows))
        # One loss is a mean over candidates, and the other over impressions.
        sizes = batch.shown.lengths if self.binary else np.ones(len(batch.rows))
        own = batch.part(rows)
        return loss_of(self(news, own), own) * float(sizes[rows[:counted]].sum() / sizes.sum())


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

    def loss(self, batch: Batch, team: Team = ALONE) -> Tensor:
        news = self.network.news_of(batch.articles(), team)
        return history_loss(self.network.content(news), batch) * team.leads
