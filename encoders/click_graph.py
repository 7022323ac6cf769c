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


class ClickGraphEncoder(nn.Module):
    def __init__(self, width: int, hidden: int, output: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, hidden, bias=False)
        self.convolution = GatedGraphConv(hidden, num_layers=1)
        self.output = nn.Linear(hidden, output, bias=False)
        nn.init.normal_(self.output.weight, std=0.1 / output)

    def forward(self, graph: ClickSubgraph) -> Tensor:
        """What the graph adds to each read's vector: [reads, output]."""
        nodes = self.narrow(graph.vectors).float()
        # Like the GRU over the history, this one keeps to float32.
        with torch.autocast("cuda", enabled=False):
            nodes = self.convolution(nodes, graph.edges, graph.weights)
        return self.output(nodes.index_select(0, graph.reads))
