"""PAD-MPFN's click graph: an edge from each article read to the next, weighted by count."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from recommend.neural.arrays import ClickArrays
from recommend.ragged import Ragged


def click_edges(reads: pl.DataFrame, before: float, followers: int) -> np.ndarray:
    """[(article, follower, count), edges]: each article's heaviest, from reads before a time."""
    return (
        reads.filter(pl.col("time") < before)
        .select("article", follower=pl.col("article").shift(-1).over("reader"))
        .drop_nulls()
        .group_by("article", "follower")
        .len()
        .sort("article", "len", "follower", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("article") < followers)
        .cast(pl.Int64)
        .to_numpy()
        .T
    )


def around_reads(
    graphs: Sequence[np.ndarray],
    graph_of: np.ndarray,
    history: Ragged,
    vectors_of: Callable[[np.ndarray], np.ndarray],
) -> ClickArrays:
    """What lies one edge from the histories, each in the graph that `graph_of` gives it."""
    keys, reads = np.unique(
        history.values * len(graphs) + graph_of[history.rows], return_inverse=True
    )
    sources = np.concatenate([edges[0] * len(graphs) + i for i, edges in enumerate(graphs)])
    used = np.isin(sources, keys)
    _, followers, counts = np.hstack(graphs)[:, used]
    articles, rows = np.unique(np.append(keys // len(graphs), followers), return_inverse=True)
    edges = Ragged.grouped(np.searchsorted(keys, sources[used]), np.arange(used.sum()), len(keys))
    weights = counts[edges.values] / edges.holding(counts[edges.values]).sums()[edges.rows]
    # After the nodes that were read comes one node for each article, for it to be a follower.
    nodes = np.append(rows[: len(keys)], np.arange(len(articles)))
    following = edges.holding(len(keys) + rows[len(keys) :][edges.values])
    return ClickArrays(reads, following, weights.astype(np.float32), nodes, vectors_of(articles))
