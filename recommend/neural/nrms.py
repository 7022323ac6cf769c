"""NRMS (Wu et al. 2019): self-attention over an article's words, and again over the reads."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional as F

from encoders.attention import AdditiveAttention, SelfAttention
from encoders.words import AttentionEncoder
from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.network import Newcomer, Ranker, match
from recommend.neural.settings import WIDEST, NetworkConfig, within


@dataclass(frozen=True)
class NrmsConfig(NetworkConfig):
    heads: int = within(1, 32, default=4)
    head_width: int = within(1, 128, default=25)
    """The embeddings of articles and readers are `heads * head_width` wide."""
    hidden: int = within(1, WIDEST, default=32)
    """The width of additive attention's query."""


class Nrms(Ranker):
    def __init__(self, config: NrmsConfig, words: Tensor) -> None:
        super().__init__(config.history_weight)
        heads, width = (config.heads, config.head_width), config.heads * config.head_width
        self.news = AttentionEncoder(words, *heads, config.hidden, config.dropout)
        self.context = SelfAttention(width, *heads)
        self.attention = AdditiveAttention(width, config.hidden)
        self.newcomer = Newcomer(width)

    def encode(self, articles: ArticleBatch) -> Tensor:
        return self.news(articles.wording())

    def parts(self, read: Tensor, candidates: Tensor, news: Tensor, batch: Batch) -> list[Tensor]:
        articles, packed, numbers = batch.distinct_histories
        states = self.context(F.embedding(articles, news), packed)
        readers = F.embedding(numbers, self.attention.pool(states, packed.owners, packed.sequences))
        return [match(readers, candidates), self.newcomer(candidates, batch)]
