"""Reader encoders (user encoders), which turn a history of reads into one embedding.

A network combines several views of a reader: the sequence of reads, the click graph, and similar
readers. Histories are packed: there is no padding between readers.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import PackedSequence

from encoders.attention import AdditiveAttention, attend
from encoders.scatter import scatter_softmax, scatter_sum


class Reads(NamedTuple):
    """A batch's histories in time-step order: all readers' first reads, then all second reads."""

    readers: Tensor
    """[reads]: the reader of each read."""
    steps: Tensor
    """[longest history], on the CPU: how many reads each step has."""
    grid: Tensor
    """[readers, longest history]: the indices of each reader's reads, padded with 0."""
    present: Tensor
    """[readers, longest history]: which cells of `grid` hold a read."""


class ReadLookup(NamedTuple):
    """The reads as rows of a table that has each of their articles once.

    Readers share articles. So a layer that depends only on the article runs on far fewer rows.
    """

    reads: Reads
    rows: Tensor
    """[reads]: each read's row in the table."""
    by_reader: Tensor
    """[reads]: the indices of the reads, one reader after another."""
    offsets: Tensor
    """[readers]: where each reader starts in `by_reader`."""

    def total(self, table: Tensor, weights: Tensor) -> Tensor:
        """Each reader's weighted sum: [rows, width], [reads, 1] -> [readers, width]."""
        rows, weights = (part.index_select(0, self.by_reader) for part in (self.rows, weights))
        table = table.float().contiguous()
        return F.embedding_bag(
            rows, table, self.offsets, mode="sum", per_sample_weights=weights[:, 0]
        )


class SequenceEncoder(nn.Module):
    """A GRU's state after each read. With `shortcut`, the state is added to the read."""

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
    """An LSTM, then attention over each read and its state (PAD-MPFN, Eq. 5-7).

    Before training, the output is close to the mean of the reads.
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
        # W_2 and W_3 are linear, so they can be applied after the sum, to far fewer rows.
        both = attend(torch.cat([news, states], dim=1), scores, reads.readers, len(reads.grid))
        read, state = both.chunk(2, dim=1)
        return (self.read_value(read) + self.state_value(state)).float()


class AdditivePooling(AdditiveAttention):
    """Attention over the reads that does not depend on the candidate."""

    def forward(self, values: Tensor, reads: Reads) -> Tensor:
        """[reads, width] -> [readers, width]; zero for a reader with no history."""
        return self.pool(values, reads.readers, len(reads.grid))

    def of_table(
        self, table: Tensor, lookup: ReadLookup, added: tuple[Tensor, nn.Linear] | None = None
    ) -> Tensor:
        """`forward` for the values `table[lookup.rows]`, without making them.

        `added` is a narrow state for each read, and a layer with no bias. Its output is added to
        the values. The layer is linear, so it is applied to the readers' sums.
        """
        reads, keys = lookup.reads, self.key(table)
        if added:
            states, layer = added
            keys = F.embedding(lookup.rows, keys) + F.linear(states, self.key.weight @ layer.weight)
        scores = self.scores(keys) if added else F.embedding(lookup.rows, self.scores(keys))
        weights = scatter_softmax(scores, reads.readers, len(reads.grid))
        pooled = lookup.total(table, weights)
        return pooled + layer(total(weights * states, reads)) if added else pooled


class CandidateAttention(nn.Module):
    """Attention in which reads that are similar to the candidate weigh more (ANCNN, Eq. 5-6)."""

    def __init__(self) -> None:
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor(2.0))

    def forward(self, values: Tensor, reads: Reads, candidates: Tensor) -> Tensor:
        """The inner product of each candidate with the attended reads; zero with no history.

        [reads, width], [readers, candidates, width] -> [readers, candidates]
        """
        products = (candidates @ F.embedding(reads.grid, values).mT).float()
        present = reads.present[:, None]
        weights = (self.sharpness.exp() * products).masked_fill(~present, -1e4).softmax(dim=-1)
        return (weights * products * present).sum(dim=-1)


class Gate(nn.Module):
    """PAD-MPFN's gate: each reader gets their own weights for the views. They start equal."""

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
    """The click graph around a batch's reads. A follower is an article that others read next."""

    vectors: Tensor
    """[nodes, width]: embeddings of the articles read, then of their followers."""
    edges: Tensor
    """[(follower, read), edges]"""
    weights: Tensor
    """[edges]"""
    reads: Tensor
    """[reads]: each read's node."""
    heads: int
    """How many of the first nodes were read."""


class FollowerConvolution(nn.Module):
    """One gated graph convolution (PAD-MPFN, Eq. 8), computed only for the articles read.

    It has the parameters of torch-geometric's `GatedGraphConv`, and draws them as that does.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rnn = nn.GRUCell(width, width)
        bound = width**-0.5
        self.weight = nn.Parameter(torch.empty(1, width, width).uniform_(-bound, bound))
        self.rnn.reset_parameters()

    def forward(self, nodes: Tensor, graph: ClickSubgraph) -> Tensor:
        """[nodes, width] -> [reads, width]"""
        # The GRU cell runs in float32, as in `run_rnn`.
        with torch.autocast("cuda", enabled=False):
            nodes, (followers, read) = nodes.float(), graph.edges
            messages = graph.weights[:, None] * nodes.index_select(0, followers)
            received = scatter_sum(messages, read, graph.heads)
            updated = self.rnn(received @ self.weight[0], nodes[: graph.heads])
            return updated.index_select(0, graph.reads)


class ClickGraphEncoder(nn.Module):
    """`fusion`'s view of the click graph: a `FollowerConvolution` at a smaller width."""

    def __init__(self, width: int, hidden: int, output: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, hidden, bias=False)
        self.convolution = FollowerConvolution(hidden)
        self.output = nn.Linear(hidden, output, bias=False)
        nn.init.normal_(self.output.weight, std=0.1 / output)

    def forward(self, graph: ClickSubgraph) -> Tensor:
        """The term that the click graph adds to each read's embedding: [reads, output]."""
        return self.output(self.states(graph))

    def states(self, graph: ClickSubgraph) -> Tensor:
        """[reads, hidden]"""
        return self.convolution(self.narrow(graph.vectors), graph)


class NeighbourBank(nn.Module):
    """A memory bank of the training readers' embeddings (PAD-MPFN, Eq. 13-14).

    It has no gradient. A row of zeros never counts as a neighbour.
    """

    vectors: Tensor

    def __init__(self, readers: int, width: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.register_buffer("vectors", torch.zeros(readers, width))

    def forward(self, readers: Tensor, own: Tensor) -> Tensor:
        """The cosine-weighted mean of each reader's nearest neighbours: [readers, width].

        `own` is each reader's own row in the bank, which is skipped, or -1.
        """
        with torch.no_grad(), torch.autocast("cuda", enabled=False):
            itself = own[:, None] == torch.arange(len(self.vectors), device=own.device)
            similarity = readers @ self.vectors.T / self.vectors.norm(dim=1).clamp(min=1e-9)
            count = min(self.neighbours, len(self.vectors))
            rows = similarity.masked_fill_(itself, -torch.inf).topk(count).indices
            nearest = self.vectors[rows] * (rows != own[:, None])[..., None]
        # A negative cosine could bring Eq. 14's denominator to zero.
        cosines = F.cosine_similarity(readers[:, None], nearest, dim=-1).clamp(min=0)[..., None]
        return (cosines * nearest).sum(dim=1) / cosines.sum(dim=1).clamp(min=1e-6)


def run_rnn(network: nn.RNNBase, news: Tensor, reads: Reads, rows: Tensor | None = None) -> Tensor:
    """A GRU's or an LSTM's state after each read: [reads, width] -> [reads, hidden].

    With `rows`, `news` is a table, and those are the reads' rows in it.
    """

    def by_read(values: Tensor) -> Tensor:
        return values if rows is None else F.embedding(rows, values)

    if not len(reads.steps):
        return news.new_zeros(0, network.hidden_size)
    news, with_gradients = news.float(), torch.is_grad_enabled()
    # Autocast would give cuDNN's cells float16, whose gradients underflow without a scaler.
    with torch.autocast("cpu" if news.is_cpu else "cuda", enabled=False):
        # A PackedSequence is fastest, but three cases use the loop below. In training on a CPU, its
        # backward pass fills a copy of all reads at every step. In scoring on a GPU, cuDNN rounds
        # to TF32, so the scores would differ from the CPU's. And a CPU projects a table only once.
        if (not with_gradients and rows is None) if news.is_cpu else with_gradients:
            return network(PackedSequence(by_read(news), reads.steps))[0].data
        state = memory = news.new_zeros(len(reads.grid), network.hidden_size)
        weights, states = list(network.parameters()), []
        is_gru = isinstance(network, nn.GRU)
        inputs = by_read(F.linear(news, weights[0], weights[2]) if is_gru else news)
        for read in inputs.split(reads.steps.tolist()):
            state, memory = state[: len(read)], memory[: len(read)]
            if is_gru:
                state = _gru_step(read, F.linear(state, weights[1], weights[3]), state)
            else:
                state, memory = torch.lstm_cell(read, (state, memory), *weights)
            states.append(state)
        return torch.cat(states)


def _gru_step(of_read: Tensor, of_state: Tensor, state: Tensor) -> Tensor:
    """`nn.GRUCell` after its two linear layers, so that the first can run before the loop."""
    hidden = state.shape[1]
    (read_gates, read), (state_gates, old) = (x.split(2 * hidden, 1) for x in (of_read, of_state))
    reset, update = (read_gates + state_gates).sigmoid().chunk(2, dim=1)
    return torch.lerp(torch.addcmul(read, reset, old).tanh(), state, update)


def total(values: Tensor, reads: Reads) -> Tensor:
    """The sum of each reader's reads: [reads, width] -> [readers, width]."""
    return scatter_sum(values, reads.readers, len(reads.grid))


def mean(values: Tensor, reads: Reads) -> Tensor:
    """[reads, width] -> [readers, width]; zero for a reader with no history."""
    return total(values, reads) / reads.present.sum(dim=1, keepdim=True).clamp(min=1)


def shares(weights: Tensor, reads: Reads) -> Tensor:
    """[reads] -> [reads, 1], summing to 1 for each reader. Weights that are all zero are equal."""
    weights = weights[:, None] + 1e-6
    return weights / total(weights, reads).index_select(0, reads.readers)


def weighted_mean(values: Tensor, weights: Tensor, reads: Reads) -> Tensor:
    """PAD-MPFN's Eq. 19."""
    return total(shares(weights, reads) * values, reads)
