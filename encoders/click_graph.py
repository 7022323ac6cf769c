"""What other readers went on to read after an article (PAD-MPFN, Eq. 8)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from encoders.geometric import GatedGraphConv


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
