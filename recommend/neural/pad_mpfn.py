"""PAD-MPFN: a reader by sequence, click graph, neighbours and popularity, under two gates."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from encoders.readers import (
    AdditivePooling,
    FollowerConvolution,
    Gate,
    LongTermInterest,
    NeighbourBank,
    mean,
    weighted_mean,
)
from encoders.words import AttentionEncoder
from recommend.neural.batches import ArticleBatch, Batch, DeviceData
from recommend.neural.distributed import DistributedGroup
from recommend.neural.network import IMPRESSIONS_AT_ONCE, Newcomer, Ranker, encode, match
from recommend.neural.nrms import NrmsConfig
from recommend.neural.settings import within

# The update gate's bias at the start: a read keeps about nine tenths of its own vector.
RETENTIVE = 2.0


@dataclass(frozen=True)
class PadMpfnConfig(NrmsConfig):
    followers: int = within(0, 64, default=8)
    """The heaviest edges of the click graph that are followed from each read."""
    neighbours: int = within(0, 1000, default=5)
    """The most similar readers whose interests count."""
    bank: int = 50_000
    """The latest training readers among whom neighbours are sought."""
    popularity: bool = True
    """Whether the reads weighted by their popularity are a perspective."""
    fusion: bool = True
    """With false there are no perspectives, and a reader is the mean of the reads."""

    @property
    def follows(self) -> bool:
        return self.fusion and self.followers > 0

    @property
    def remembers(self) -> bool:
        return self.fusion and self.neighbours > 0


class PadMpfn(Ranker):
    signals = ("text", "readers", "appeal")

    def __init__(self, config: PadMpfnConfig, words: Tensor, readers: int = 0) -> None:
        super().__init__(config.history_weight)
        self.config, self.follows = config, config.follows
        width, hidden = config.heads * config.head_width, config.hidden
        self.news = AttentionEncoder(words, config.heads, config.head_width, hidden, config.dropout)
        self.sequence = LongTermInterest(width, hidden)
        self.clicks = FollowerConvolution(width)
        with torch.no_grad():
            self.clicks.rnn.bias_ih[width : 2 * width] += RETENTIVE
        self.click_attention = AdditivePooling(width, hidden)
        self.interest_gate = Gate(width, 2)
        self.bank = NeighbourBank(readers, width, config.neighbours)
        self.perspective_gate = Gate(width, 1 + config.remembers + config.popularity)
        self.newcomer = Newcomer(width)

    def encode(self, articles: ArticleBatch) -> Tensor:
        """Eq. 1-2."""
        return self.news(articles.wording())

    def interest(self, read: Tensor, news: Tensor, batch: Batch) -> Tensor:
        """Eq. 5-12: [readers, width]."""
        sequence = self.sequence(read, batch.reads)
        if not self.follows:
            return sequence
        graph = batch.click_graph_of(news)
        potential = self.click_attention(self.clicks(graph.vectors, graph), batch.reads)
        return self.interest_gate(sequence, potential)

    def parts(self, read: Tensor, candidates: Tensor, news: Tensor, batch: Batch) -> list[Tensor]:
        """Eq. 13-14 and 19-24. The popular reads are the reader's own, so they count as text."""
        appeal = self.newcomer(candidates, batch)
        social = torch.zeros_like(appeal)
        if not self.config.fusion:
            return [match(mean(read, batch.reads), candidates), social, appeal]
        views = [interest := self.interest(read, news, batch)]
        if self.config.popularity:
            views.append(weighted_mean(read, batch.popularity, batch.reads))
        if self.config.remembers:
            views.append(self.bank(interest, batch.data.send(batch.readers)))
            if self.training:
                self._store(interest, batch)
        weighted = self.perspective_gate.weighted(*views)
        if self.config.remembers:
            weighted, social = weighted[:, :-1], match(weighted[:, -1], candidates)
        return [match(weighted.sum(dim=1), candidates), social, appeal]

    @torch.no_grad()
    def remember(self, data: DeviceData, rows: np.ndarray) -> None:
        """Fill the bank from each reader's latest history among these examples."""
        readers, times = data.examples.readers, data.examples.times
        assert readers is not None
        assert times is not None
        rows = rows[readers[rows] >= 0]
        newest_first = rows[np.argsort(-times[rows], kind="stable")]
        latest = newest_first[np.unique(readers[newest_first], return_index=True)[1]]
        if not len(latest):
            return
        news = encode(self, data, np.arange(len(data.articles.words)))
        for first in range(0, len(latest), IMPRESSIONS_AT_ONCE):
            batch = Batch(data, latest[first : first + IMPRESSIONS_AT_ONCE])
            self._store(self.interest(F.embedding(batch.read, news), news, batch), batch)

    def agree(self, batch: Batch, group: DistributedGroup) -> None:
        """A reader's row in the bank comes from whoever had their first place in the batch."""
        rows, places = _first_places(batch)
        own, counted = group.share(len(batch.rows))
        if self.config.remembers and len(rows):
            send, vectors = batch.data.send, self.bank.vectors
            stored = vectors[send(rows)] * send(np.isin(places, own[:counted]))[:, None]
            vectors.index_copy_(0, send(rows), group.summed(stored))

    def _store(self, interest: Tensor, batch: Batch) -> None:
        """Steps do this too: over a long epoch, the bank would fall far behind the encoder."""
        rows, places = map(batch.data.send, _first_places(batch))
        self.bank.vectors.index_copy_(0, rows, interest.detach()[places].float())


def _first_places(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The bank's rows of a batch's readers, and where in the batch each first stands."""
    rows, places = np.unique(batch.readers.astype(np.int64), return_index=True)
    return rows[rows >= 0], places[rows >= 0]
