"""PageRank and community detection on the graph of entities, with networkx."""

import networkx as nx
import numpy as np
import polars as pl

from kg_build.tables import GraphTables

DAMPING = 0.85


def entity_network(graph: GraphTables, ids: pl.Series) -> nx.Graph:
    """The undirected graph of entities, each numbered by its place in `ids`.

    An edge's weight is the number of sentences that name both entities, plus the number of articles
    that state their relations. An imported relation adds 1. An inferred relation adds nothing,
    because it only repeats its premises.
    """
    relations = graph.relations.filter(pl.col("origin") != "inferred").select(
        source_id="subject_id",
        target_id="object_id",
        count=pl.col("support").fill_null(1).clip(lower_bound=1),
    )
    ends = [
        pl.col(end).cast(pl.Enum(ids)).to_physical().cast(pl.Int64)
        for end in ("source_id", "target_id")
    ]
    edges = (
        pl.concat([graph.co_occurrences.select(relations.columns), relations])
        .filter(pl.col("source_id") != pl.col("target_id"))
        .group_by(low=pl.min_horizontal(ends), high=pl.max_horizontal(ends))
        .agg(pl.col("count").sum())
        .sort("low", "high")
    )
    network = nx.empty_graph(len(ids))
    network.add_weighted_edges_from(edges.iter_rows())
    return network


def pagerank(network: nx.Graph) -> np.ndarray:
    """The solution of x = (1 - d) + d P x, as Brin and Page wrote it.

    The ranks are not scaled to sum to 1, so they do not change when unrelated entities are added.
    """
    ranks = np.full(len(network), 1 - DAMPING)
    linked = {node: 1 for node, degree in network.degree if degree}
    if linked:
        shares = nx.pagerank(
            network, DAMPING, personalization=linked, max_iter=500, tol=1e-10 / len(network)
        )
        ranks[list(linked)] = [shares[node] * len(linked) for node in linked]
    return ranks


def communities(network: nx.Graph) -> np.ndarray:
    """Each entity's Louvain community, numbered from 0 for the largest."""
    numbers = np.zeros(len(network), dtype=np.int64)
    found = nx.community.louvain_communities(network, seed=0)
    for number, members in enumerate(sorted(found, key=lambda nodes: (-len(nodes), min(nodes)))):
        numbers[list(members)] = number
    return numbers
