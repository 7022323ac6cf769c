"""Entity embeddings from a graph neural network over the knowledge graph.

Equation numbers are those of ANCNN (Lyu and Guan 2025).
"""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.attention import attend
from encoders.scatter import scatter_mean

Aggregator = Literal["gcn", "graphsage"]


class Subgraph(NamedTuple):
    """The part of the graph that a batch needs.

    The first nodes are the targets: the entities to embed. Then come their neighbours, hop by hop.
    """

    vectors: Tensor
    """[nodes, width + side]: the TransE embedding, then side information such as the name's."""
    edges: Tensor
    """[(tail, head), edges], sorted by head."""
    relations: Tensor
    """[edges]: twice the relation's number, plus one if the edge is read backwards."""
    hops: list[tuple[int, int]]
    """For each hop outwards: how many of the first nodes are heads, and their number of edges."""


class EntityEncoder(nn.Module):
    """Embeds each target entity, and its context: the mean of its neighbours.

    The pretrained entity embeddings are frozen, so an entity that first appears after training is
    treated like any other.
    """

    def __init__(
        self, shifts: Tensor, side: int, hops: int = 1, aggregator: Aggregator = "gcn"
    ) -> None:
        """`shifts` [2 * relations, width] are the pretrained relation embeddings, both ways.

        With `hops=0` nothing propagates, but the context still needs a subgraph of one hop.
        """
        super().__init__()
        self.width = shifts.shape[1]
        self.shifts = nn.Embedding.from_pretrained(shifts.clone(), freeze=not hops)
        self.side = nn.Linear(side, self.width, bias=False)
        self.layers = nn.ModuleList(
            AttentionPropagation(self.width, len(shifts) // 2, aggregator) for _ in range(hops)
        )

    def forward(self, graph: Subgraph) -> tuple[Tensor, Tensor]:
        """The propagated embedding and the context embedding (Eq. 8), both [targets, width]."""
        nodes = graph.vectors[:, : self.width] + self.side(graph.vectors[:, self.width :])
        targets, own_edges = graph.hops[0]
        tails, heads = graph.edges[:, :own_edges]
        context = scatter_mean(nodes.index_select(0, tails), heads, targets)
        shifts, relations = self.shifts(graph.relations), torch.floor_divide(graph.relations, 2)
        for layer, (count, edges) in zip(self.layers, reversed(graph.hops), strict=False):
            nodes = layer(nodes, graph.edges[:, :edges], relations[:edges], shifts[:edges], count)
        return nodes[:targets].float(), context


class AttentionPropagation(nn.Module):
    """One hop of graph attention (Eq. 14-17).

    It starts near the identity, so the pretrained embeddings are useful from the first step.
    """

    def __init__(self, width: int, relations: int, aggregator: Aggregator = "gcn") -> None:
        super().__init__()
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

        `edges` is [(tail, head), edges]. For each edge, `relations` has its relation's number, and
        `shifts` [edges, width] has that relation's embedding e_r.
        """
        # There are few relations, so projecting every node by every W_r is cheaper than looking up
        # a matrix for each edge.
        projected = torch.einsum("nw,rvw->nrv", nodes, self.projections).flatten(0, 1)
        tail, head = (
            F.embedding(ends * len(self.projections) + relations, projected) for ends in edges
        )
        scores = (tail * torch.tanh(head + shifts)).sum(dim=-1, keepdim=True)
        neighbourhood = attend(nodes.index_select(0, edges[0]), scores, edges[1], heads)
        own = nodes[:heads]
        if self.aggregator == "gcn":
            joined = own + neighbourhood
        else:
            joined = torch.cat([own, neighbourhood], dim=-1)
        return F.leaky_relu(self.combine(joined), 0.2)
