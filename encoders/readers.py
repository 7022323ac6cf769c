"""MERGED: write one docstring.

Encoders of a history. They work on the reads alone, with no padding between readers.

PAD-MPFN's gate, which lets each reader have their own blend of perspectives.

What other readers went on to read after an article (PAD-MPFN, Eq. 8).

What like-minded readers are interested in (PAD-MPFN, Eq. 13-14).
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import PackedSequence

from encoders.attention import AdditiveAttention, attend
from encoders.geometric import GatedGraphConv, scatter


class Reads(NamedTuple):
    """A batch's histories step by step: every reader's first read, then every second one."""

    readers: Tensor
    """[reads]: whose each is."""
    steps: Tensor
    """[longest history], on the CPU: how many reads each step has."""
    grid: Tensor
    """[readers, longest history]: where each reader's reads lie; 0 past the end."""
    present: Tensor
    """[readers, longest history]: which places of `grid` hold a read."""


def run_rnn(network: nn.RNNBase, news: Tensor, reads: Reads) -> Tensor:
    """A GRU's or an LSTM's state after each read: [reads, width] -> [reads, hidden]."""
    if not len(reads.steps):
        return news.new_zeros(0, network.hidden_size)
    news, learning = news.float(), torch.is_grad_enabled()
    # Autocast would give cuDNN's cells float16, whose gradients underflow without a scaler.
    with torch.autocast("cpu" if news.is_cpu else "cuda", enabled=False):
        # A packed sequence is quickest, but on a CPU its backward pass fills a copy of all reads
        # at every step, and on a GPU cuDNN rounds to TF32, so scores would not be the CPU's.
        if learning != news.is_cpu:
            return network(PackedSequence(news, reads.steps))[0].data
        state = memory = news.new_zeros(len(reads.grid), network.hidden_size)
        weights, states = list(network.parameters()), []
        for read in news.split(reads.steps.tolist()):
            state, memory = state[: len(read)], memory[: len(read)]
            if isinstance(network, nn.LSTM):
                state, memory = torch.lstm_cell(read, (state, memory), *weights)
            else:
                state = torch.gru_cell(read, state, *weights)
            states.append(state)
        return torch.cat(states)


class SequenceEncoder(nn.Module):
    """What a GRU has made of the history up to each read; with `shortcut`, added to the read."""

    def __init__(self, width: int, hidden: int, shortcut: bool = True) -> None:
        super().__init__()
        self.shortcut = shortcut
        self.gru = nn.GRU(width, hidden)
        self.output = nn.Linear(hidden, width, bias=False)
        if shortcut:
            nn.init.normal_(self.output.weight, std=0.1 / width)

    def forward(self, news: Tensor, reads: Reads) -> Tensor:
        """[reads, width] -> [reads, width]"""
        states = self.output(run_rnn(self.gru, news, reads))
        return news + states if self.shortcut else states


class LongTermInterest(nn.Module):
    """An LSTM, and attention over each read beside its state (PAD-MPFN, Eq. 5-7).

    It starts near the mean of the reads.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width)
        self.read_value, self.state_value = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.read_key, self.state_key = (nn.Linear(width, hidden, bias=False) for _ in range(2))
        self.query = nn.Linear(hidden, 1, bias=False)
        nn.init.eye_(self.read_value.weight)
        nn.init.normal_(self.state_value.weight, std=0.1 / width)

    def forward(self, news: Tensor, reads: Reads) -> Tensor:
        """[reads, width] -> [readers, width]"""
        states = run_rnn(self.lstm, news, reads)
        scores = self.query(torch.tanh(self.read_key(news)) + torch.tanh(self.state_key(states)))
        # W_2 and W_3 are linear, so they can follow the sum, where there are far fewer rows.
        both = attend(torch.cat([news, states], dim=1), scores, reads.readers, len(reads.grid))
        read, state = both.chunk(2, dim=1)
        return (self.read_value(read) + self.state_value(state)).float()


class AdditivePooling(AdditiveAttention):
    """Attention that does not depend on the candidate."""

    def forward(self, values: Tensor, reads: Reads) -> Tensor:
        """[reads, width] -> [readers, width]; zero for a reader with no history."""
        return self.pool(values, reads.readers, len(reads.grid))


class CandidateAttention(nn.Module):
    """A reader as each candidate sees them: reads that are like it weigh more (ANCNN, Eq. 5-6)."""

    def __init__(self) -> None:
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor(2.0))

    def forward(self, values: Tensor, reads: Reads, candidates: Tensor) -> Tensor:
        """The attended reader's product with each candidate; zero with no history.

        [reads, width], [readers, candidates, width] -> [readers, candidates]
        """
        products = (candidates @ F.embedding(reads.grid, values).mT).float()
        present = reads.present[:, None]
        weights = (self.sharpness.exp() * products).masked_fill(~present, -1e4).softmax(dim=-1)
        return (weights * products * present).sum(dim=-1)


def total(values: Tensor, reads: Reads) -> Tensor:
    """[reads, width] -> [readers, width]"""
    return scatter(values, reads.readers, dim_size=len(reads.grid))


def mean(values: Tensor, reads: Reads) -> Tensor:
    """[reads, width] -> [readers, width]; zero for a reader with no history."""
    return total(values, reads) / reads.present.sum(dim=1, keepdim=True).clamp(min=1)


def weighted_mean(values: Tensor, weights: Tensor, reads: Reads) -> Tensor:
    """PAD-MPFN's Eq. 19. Weights that are all zero give the plain mean."""
    weights = weights[:, None] + 1e-6
    return total(weights * values, reads) / total(weights, reads).clamp(min=1e-6)


class Gate(nn.Module):
    """It starts even."""

    def __init__(self, width: int, views: int) -> None:
        super().__init__()
        self.weigh = nn.Linear(views * width, views)
        nn.init.zeros_(self.weigh.weight)
        nn.init.zeros_(self.weigh.bias)

    def forward(self, *views: Tensor) -> Tensor:
        """Blend views of a reader (Eq. 11-12). All are [readers, width].

        Scores are inner products, so blending the views also blends their scores (Eq. 20-24).
        """
        return self.weighted(*views).sum(dim=1)

    def weighted(self, *views: Tensor) -> Tensor:
        """Each view times its weight: [readers, views, width]."""
        weights = self.weigh(torch.cat(views, dim=-1)).float().softmax(dim=-1)
        return weights[:, :, None] * torch.stack(views, dim=1)


class ClickSubgraph(NamedTuple):
    vectors: Tensor
    """[nodes, width]: the articles read, then those that followed them."""
    edges: Tensor
    """[(follower, read), edges]"""
    weights: Tensor
    """[edges]"""
    reads: Tensor
    """[reads]: each read's node."""
    heads: int
    """How many of the first nodes were read."""


class FollowerConvolution(GatedGraphConv):
    """One layer of `GatedGraphConv`, worked out only for the nodes that were read."""

    def __init__(self, width: int) -> None:
        super().__init__(width, num_layers=1)

    def forward(self, nodes: Tensor, graph: ClickSubgraph) -> Tensor:
        """[nodes, width] -> [reads, width]"""
        # Like the GRU over the history, this one keeps to float32.
        with torch.autocast("cuda", enabled=False):
            nodes = nodes.float()
            heard = self.propagate(graph.edges, x=nodes, edge_weight=graph.weights)[: graph.heads]
            return self.rnn(heard @ self.weight[0], nodes[: graph.heads]).index_select(
                0, graph.reads
            )


class ClickGraphEncoder(nn.Module):
    def __init__(self, width: int, hidden: int, output: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, hidden, bias=False)
        self.convolution = FollowerConvolution(hidden)
        self.output = nn.Linear(hidden, output, bias=False)
        nn.init.normal_(self.output.weight, std=0.1 / output)

    def forward(self, graph: ClickSubgraph) -> Tensor:
        """What the graph adds to each read's vector: [reads, output]."""
        return self.output(self.convolution(self.narrow(graph.vectors), graph))


class NeighbourBank(nn.Module):
    """Training readers' vectors, with no gradient. A row of zeros is nobody's neighbour."""

    vectors: Tensor

    def __init__(self, readers: int, width: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.register_buffer("vectors", torch.zeros(readers, width))

    def forward(self, readers: Tensor, own: Tensor) -> Tensor:
        """[readers, width] -> [readers, width]. `own` is each one's row, or -1."""
        with torch.no_grad(), torch.autocast("cuda", enabled=False):
            itself = own[:, None] == torch.arange(len(self.vectors), device=own.device)
            alike = readers @ self.vectors.T / self.vectors.norm(dim=1).clamp(min=1e-9)
            count = min(self.neighbours, len(self.vectors))
            rows = alike.masked_fill_(itself, -torch.inf).topk(count).indices
            nearest = self.vectors[rows] * (rows != own[:, None])[..., None]
        # A negative cosine could bring Eq. 14's denominator to zero.
        cosines = F.cosine_similarity(readers[:, None], nearest, dim=-1).clamp(min=0)[..., None]
        return (cosines * nearest).sum(dim=1) / cosines.sum(dim=1).clamp(min=1e-6)
