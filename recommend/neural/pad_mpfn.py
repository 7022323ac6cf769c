"""PAD-MPFN: two gates blend a reader's sequence, click graph, neighbours and popular reads."""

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

# The initial bias of the update gate: a read keeps about nine tenths of its own embedding.
UPDATE_GATE_BIAS = 2.0


@dataclass(frozen=True)
class PadMpfnConfig(NrmsConfig):
    followers: int = within(0, 64, default=8)
    """How many of the click graph's heaviest edges are followed from each read."""
    neighbours: int = within(0, 1000, default=5)
    """How many of the most similar readers are used."""
    bank: int = 50_000
    """How many of the latest training readers the memory bank holds, as possible neighbours."""
    popularity: bool = True
    """Whether the mean of the reads, weighted by their popularity, is one of the views."""
    fusion: bool = True
    """If false, there are no views or gates, and a reader is the mean of the reads."""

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
            self.clicks.rnn.bias_ih[width : 2 * width] += UPDATE_GATE_BIAS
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
        """Eq. 13-14 and 19-24. The popularity view weights the reader's own reads: it is `text`."""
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
        """Take each reader's row from the process that scored their first row in the batch."""
        rows, places = _bank_rows(batch)
        own, counted = group.share(len(batch.rows))
        if self.config.remembers and len(rows):
            send, vectors = batch.data.send, self.bank.vectors
            stored = vectors[send(rows)] * send(np.isin(places, own[:counted]))[:, None]
            vectors.index_copy_(0, send(rows), group.summed(stored))

    def _store(self, interest: Tensor, batch: Batch) -> None:
        """Write to the bank. Each training step does so, or a long epoch would leave it stale."""
        rows, places = map(batch.data.send, _bank_rows(batch))
        self.bank.vectors.index_copy_(0, rows, interest.detach()[places].float())


def _bank_rows(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The bank's row for each reader in a batch, and that reader's first row in the batch."""
    rows, places = np.unique(batch.readers.astype(np.int64), return_index=True)
    return rows[rows >= 0], places[rows >= 0]
