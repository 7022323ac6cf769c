"""The sub-attention model: a CNN with word attention; a GRU and self-attention over reads."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.attention import AdditiveAttention, SelfAttention
from encoders.readers import run_rnn
from encoders.words import AttentiveCNN, word_table
from recommend.neural.batches import ArticleBatch, Batch
from recommend.neural.network import Newcomer, Ranker, match
from recommend.neural.nrms import NrmsConfig
from recommend.neural.settings import LONGEST_WINDOW, within

# The initial bias of the update gate: each state keeps about an eighth of the one before.
UPDATE_GATE_BIAS = -2.0


@dataclass(frozen=True)
class SubAttentionConfig(NrmsConfig):
    window: int = within(1, LONGEST_WINDOW, default=3)
    """The width of the convolution, in words."""
    gru: bool = True
    self_attention: bool = True
    """Whether the reads attend to each other."""


class SubAttention(Ranker):
    def __init__(self, config: SubAttentionConfig, words: Tensor) -> None:
        super().__init__(config.history_weight)
        heads, width = (config.heads, config.head_width), config.heads * config.head_width
        self.words, self.gap = word_table(words), config.window // 2
        self.news = AttentiveCNN(config.width, width, config.window, config.hidden, config.dropout)
        self.gru = _near_identity_gru(width) if config.gru else None
        self.context = SelfAttention(width, *heads) if config.self_attention else None
        self.attention = AdditiveAttention(width, config.hidden)
        self.newcomer = Newcomer(width)

    def encode(self, articles: ArticleBatch) -> Tensor:
        """Eq. 1-6."""
        text = articles.text(self.gap)
        return self.news(self.words(text.words), text)

    def parts(self, read: Tensor, candidates: Tensor, news: Tensor, batch: Batch) -> list[Tensor]:
        """Eq. 7-16, with the standard GRU in place of the misprinted one."""
        packed = batch.histories
        states = run_rnn(self.gru, read, batch.reads) if self.gru else read
        states = self.context(states, packed) if self.context else F.embedding(packed.rows, states)
        readers = self.attention.pool(states, packed.owners, packed.sequences)
        return [match(readers, candidates), self.newcomer(candidates, batch)]


@torch.no_grad()
def _near_identity_gru(width: int) -> nn.GRU:
    """A GRU whose state starts close to the latest read, so it can be compared with a candidate."""
    gru = nn.GRU(width, width)
    for weights in gru.parameters():
        weights.mul_(0.1)
    # Torch stacks the reset gate, the update gate and the new state.
    gru.get_parameter("bias_ih_l0")[width : 2 * width] += UPDATE_GATE_BIAS
    gru.get_parameter("weight_ih_l0")[2 * width :] += torch.eye(width)
    return gru
