"""MERGED: write one docstring.

Attention propagation over the knowledge graph (Lyu and Guan 2025, Eq. 14-17).

Entity and context vectors, from the part of the graph that a batch needs.
"""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.geometric import MessagePassing, scatter, softmax

Aggregator = Literal["gcn", "graphsage"]


class AttentionPropagation(MessagePassing):
    """One hop. It starts near the identity, so that the start vectors count from the first step."""

    def __init__(self, width: int, relations: int, aggregator: Aggregator = "gcn") -> None:
        super().__init__(aggr="sum", node_dim=0)
        self.aggregator = aggregator
        self.projections = nn.Parameter(torch.eye(width).repeat(relations, 1, 1))
        self.combine = nn.Linear(width if aggregator == "gcn" else 2 * width, width, bias=False)
        with torch.no_grad():
            self.combine.weight.mul_(0.1)
            self.combine.weight[:, :width] += torch.eye(width)

    def forward(
        self, nodes: Tensor, edges: Tensor, relations: Tensor, shifts: Tensor, heads: int
    ) -> Tensor:
        """Update the first `heads` of `nodes` [nodes, width]; gives [heads, width].

        `edges` is [(tail, head), edges]. Each has a relation, and that relation's vector e_r in
        `shifts` [edges, width].
        """
        # Relations are few, so each node under every W_r costs less than a matrix for each edge.
        projected = torch.einsum("nw,rvw->nrv", nodes, self.projections).flatten(0, 1)
        tail, head = (
            F.embedding(ends * len(self.projections) + relations, projected) for ends in edges
        )
        scores = (tail * torch.tanh(head + shifts)).sum(dim=-1).float()
        attention = softmax(scores, edges[1], num_nodes=heads)
        around = self.propagate(edges, x=(nodes, None), weight=attention, size=(len(nodes), heads))
        own = nodes[:heads]
        joined = own + around if self.aggregator == "gcn" else torch.cat([own, around], dim=-1)
        return F.leaky_relu(self.combine(joined), 0.2)

    def message(self, x_j: Tensor, weight: Tensor) -> Tensor:
        return weight[:, None] * x_j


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
