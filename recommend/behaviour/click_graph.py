"""PAD-MPFN's click graph: an edge from each article read to the next, weighted by count."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from recommend.behaviour.impressions import HOUR
from recommend.dataset import Corpus
from recommend.neural.arrays import ClickArrays
from recommend.ragged import Ragged, renumbered

# The graph as a model keeps it, by articles' ids.
CLICKS = pl.Schema({"article": pl.String(), "follower": pl.String(), "count": pl.Int64()})
# The click graph is drawn afresh this often in training, each time from earlier reads only. One
# graph would hold the edge to the very click that is being predicted.
CLICK_GRAPHS = 6


def click_edges(reads: pl.DataFrame, before: float, followers: int) -> np.ndarray:
    """[(article, follower, count), edges]: each article's heaviest, from reads before a time."""
    readers, times, articles = (reads[name].to_numpy() for name in ("reader", "time", "article"))
    # Reads stand by reader and time, so an edge joins two neighbours, and the later one dates it.
    joined = (readers[1:] == readers[:-1]) & (times[1:] < before)
    pairs = (articles[:-1][joined].astype(np.int64) << 32) + articles[1:][joined]
    pairs, counts = np.unique(pairs, return_counts=True)
    sources = pairs >> 32
    order = np.argsort((sources << 32) - counts, kind="stable")
    kept = Ragged(order, np.bincount(sources)).head(followers).values
    return np.stack([sources[kept], pairs[kept] & 0xFFFFFFFF, counts[kept]])


def training_graphs(
    reads: pl.DataFrame, hours: np.ndarray, followers: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Graphs for impressions at these hours, and which of them each impression may know."""
    drawn = np.unique(np.sort(hours)[np.arange(CLICK_GRAPHS) * len(hours) // CLICK_GRAPHS])
    graphs = [click_edges(reads, hour * HOUR, followers) for hour in drawn]
    return graphs, np.searchsorted(drawn, hours, side="right") - 1


def clicks_to_keep(corpus: Corpus, reads: pl.DataFrame, followers: int) -> pl.DataFrame:
    """The graph of all the reads, as `CLICKS`."""
    article, follower, count = click_edges(reads, np.inf, followers)
    ends = {"article": corpus.ids.gather(article), "follower": corpus.ids.gather(follower)}
    return pl.DataFrame({**ends, "count": count}, CLICKS)


def edges_in(corpus: Corpus, clicks: pl.DataFrame) -> np.ndarray:
    """`CLICKS` as `click_edges` gives them, less the articles that this corpus lacks."""
    ends = [corpus.positions(clicks[name]) for name in ("article", "follower")]
    edges = np.stack([*ends, clicks["count"].to_numpy()])
    return edges[:, (edges >= 0).all(axis=0)]


def clicks_without(clicks: pl.DataFrame, articles: set[str]) -> pl.DataFrame:
    return clicks.filter(~pl.any_horizontal(pl.col("article", "follower").is_in(list(articles))))


def around_reads(
    graphs: Sequence[np.ndarray],
    graph_of: np.ndarray,
    history: Ragged,
    vectors_of: Callable[[np.ndarray], np.ndarray],
) -> ClickArrays:
    """What lies one edge from the histories, each in the graph that `graph_of` gives it."""
    graph_of_read = graph_of.astype(np.int32).repeat(history.lengths)
    keys, reads = renumbered(history.values * len(graphs) + graph_of_read)
    sources = np.concatenate([edges[0] * len(graphs) + i for i, edges in enumerate(graphs)])
    used = np.isin(sources, keys)
    _, followers, counts = np.hstack(graphs)[:, used]
    articles, rows = np.unique(np.append(keys // len(graphs), followers), return_inverse=True)
    edges = Ragged.grouped(np.searchsorted(keys, sources[used]), np.arange(used.sum()), len(keys))
    weights = counts[edges.values] / edges.with_values(counts[edges.values]).sums()[edges.rows]
    # After the nodes that were read comes one node for each article, for it to be a follower.
    nodes = np.append(rows[: len(keys)], np.arange(len(articles)))
    following = edges.with_values(len(keys) + rows[len(keys) :][edges.values])
    return ClickArrays(reads, following, weights.astype(np.float32), nodes, vectors_of(articles))
