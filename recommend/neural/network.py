"""What all networks share: their settings, their start vectors and their two steps."""

from dataclasses import dataclass, fields

import numpy as np
from torch import Tensor, nn

from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.losses import click_loss, history_loss


@dataclass(frozen=True)
class NetworkConfig:
    history: int = 50
    """The latest reads that are used."""
    words: int = 60
    """The first words of the title and abstract that are used."""
    width: int = 100
    """Of a word vector and of an article's."""
    word_vectors: str | None = None
    """A GloVe text file of that width, from which Word2Vec starts."""
    epochs: int = 8
    """At most; training stops early."""
    patience: int = 2
    """Epochs without a better AUC on the end of the log, after which it stops."""
    batch_size: int = 64
    """Impressions in a step."""
    negatives: int = 16
    """Articles passed over that are drawn from each impression, at most."""
    learning_rate: float = 0.002
    weight_decay: float = 0.01
    """AdamW's."""
    dropout: float = 0.3
    history_weight: float = 1.0
    """Of the loss that learns from the histories themselves; 0 turns it off."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if type(value) is int and value < 1:
                raise ValueError(f"{field.name} must be at least 1, not {value}.")
            if type(value) is float and not 0 <= value < np.inf:
                raise ValueError(f"{field.name} must be a number from 0 up, not {value}.")
        if self.dropout >= 1:
            raise ValueError(f"dropout must be below 1, not {self.dropout}.")


class Network(nn.Module):
    """Articles are encoded apart from readers, so that each is encoded once."""

    def __init__(self, history_weight: float = 0.0) -> None:
        super().__init__()
        self.history_weight = history_weight

    def encode(self, articles: ArticleBatch) -> Tensor:
        """[articles, width]"""
        raise NotImplementedError

    def forward(self, news: Tensor, batch: Batch) -> Tensor:
        """Each candidate's score under each head: [heads, candidates]."""
        raise NotImplementedError

    def content(self, news: Tensor) -> Tensor:
        """The columns of `encode` that say what an article is about."""
        return news

    def loss(self, batch: Batch) -> Tensor:
        news = self.encode(batch.articles())
        loss = click_loss(self(news, batch), batch)
        if self.history_weight and len(batch.read):
            loss = loss + self.history_weight * history_loss(self.content(news), batch)
        return loss
