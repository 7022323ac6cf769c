"""Attention propagation over the knowledge graph (Lyu and Guan 2025, Eq. 14-17)."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from encoders.geometric import MessagePassing, softmax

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
