"""Entity and context vectors, from the part of the graph that a batch needs."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from encoders.geometric import scatter
from encoders.propagation import Aggregator, AttentionPropagation


class Subgraph(NamedTuple):
    """The entities asked for, then those one hop from them, and so on."""

    vectors: Tensor
    """[nodes, width + side]: the TransE vector, then whatever else is known of the entity."""
    edges: Tensor
    """[(tail, head), edges], in the order of their heads."""
    relations: Tensor
    """[edges]: twice the relation's number, plus one if the edge is read backwards."""
    hops: list[tuple[int, int]]
    """For each hop outwards, how many of the first nodes are heads, and of the edges theirs."""


class EntityEncoder(nn.Module):
    """The start vectors stay fixed, so an entity first seen later is treated like any other."""

    def __init__(
        self, shifts: Tensor, side: int, hops: int = 1, aggregator: Aggregator = "gcn"
    ) -> None:
        """`shifts` [2 * relations, width] are the start vectors of the relations, both ways.

        With no hops nothing propagates, but the context still needs a subgraph of one.
        """
        super().__init__()
        self.width = shifts.shape[1]
        self.shifts = nn.Embedding.from_pretrained(shifts.clone(), freeze=not hops)
        self.side = nn.Linear(side, self.width, bias=False)
        self.layers = nn.ModuleList(
            AttentionPropagation(self.width, len(shifts) // 2, aggregator) for _ in range(hops)
        )

    def forward(self, graph: Subgraph) -> tuple[Tensor, Tensor]:
        """The propagated vector and the context vector (Eq. 8). Both are [asked, width]."""
        nodes = graph.vectors[:, : self.width] + self.side(graph.vectors[:, self.width :])
        asked, own_edges = graph.hops[0]
        tails, heads = graph.edges[:, :own_edges]
        context = scatter(nodes.index_select(0, tails), heads, dim_size=asked, reduce="mean")
        shifts, relations = self.shifts(graph.relations), torch.floor_divide(graph.relations, 2)
        for layer, (count, edges) in zip(self.layers, reversed(graph.hops), strict=False):
            nodes = layer(nodes, graph.edges[:, :edges], relations[:edges], shifts[:edges], count)
        return nodes[:asked].float(), context
