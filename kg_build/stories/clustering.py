"""Average-link agglomerative clustering of articles, in time that grows about linearly.

Blocking picks the pairs of articles that are worth comparing. Clusters that such a pair connects
are then merged in rounds: in each, all that are each other's nearest neighbours.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kg_build.stories.vectors import ArticleVectors, heaviest_terms

# Blocking: a block holds the articles that share one or two of their heaviest terms. Each article
# is compared with the next few of its block in time, so its cost does not grow with the archive.
KEY_TERMS = 6
NEXT_COMPARED = 3
# A cluster's mean vector keeps this many terms, so a large one costs no more to compare.
CENTROID_TERMS = 128
# A cluster joins its nearest neighbour at once if that is this many times larger, since it hardly
# changes the neighbour's mean. Otherwise a large cluster would need a round for each article.
MUCH_LARGER = 8

BATCH_ARTICLES = 50_000
BATCH_PAIRS = 50_000


@dataclass(frozen=True)
class Linkage:
    """When two clusters merge."""

    min_similarity: float
    """The least mean similarity between their articles, after the decay with time."""
    halved_after_days: float
    """The time between them that halves their similarity. Twice as long leaves a sixteenth."""
    running: bool
    """If true, that time runs from the end of one to the start of the other, so a cluster can last
    for any time. If false, it runs from the start of one to the end of the other."""
    margin: float = 0
    """Added to `min_similarity`, divided by the number of pairs of articles that the mean is over.
    One pair can be similar by chance, while the mean of many pairs seldom is."""


@dataclass(frozen=True)
class _Clusters:
    centroids: sparse.csr_array
    """[clusters, terms]. The dot product of two is the mean similarity between their articles."""
    sizes: np.ndarray
    first_day: np.ndarray
    last_day: np.ndarray

    def similarity(self, pairs: np.ndarray, linkage: Linkage) -> np.ndarray:
        first, last = self.first_day[pairs], self.last_day[pairs]
        if linkage.running:
            days = (first.max(axis=1) - last.min(axis=1)).clip(min=0)
        else:
            days = last.max(axis=1) - first.min(axis=1)
        # A Gaussian decay: near 1 at first, then falling fast. An unknown time gives 1.
        decay = 0.5 ** (np.nan_to_num(days) / linkage.halved_after_days) ** 2
        return np.asarray(decay * _dot_products(self.centroids, pairs))

    def merged(self, labels: np.ndarray) -> "_Clusters":
        """New clusters, numbered by these labels. A cluster with the label -1 is left out."""
        kept = np.flatnonzero(labels >= 0)
        into = labels[kept]
        sizes = np.bincount(into, self.sizes[kept])
        shares = (self.sizes[kept] / sizes[into]).astype(np.float32)
        means = sparse.csr_array((shares, (into, kept)), (len(sizes), len(labels))) @ self.centroids
        first_day, last_day = np.full((2, len(sizes)), np.nan)
        np.fmin.at(first_day, into, self.first_day[kept])
        np.fmax.at(last_day, into, self.last_day[kept])
        return _Clusters(heaviest_terms(means, CENTROID_TERMS), sizes, first_day, last_day)


def publication_days(articles: pl.DataFrame) -> np.ndarray:
    """Each article's time of publication in days, or NaN if it is unknown."""
    return (articles["published_at"].dt.epoch("s") / 86_400).to_numpy()


def cluster(vectors: ArticleVectors, days: np.ndarray, linkage: Linkage) -> np.ndarray:
    """For each article, a number that it shares with the others of its cluster.

    Rows are in order of `days`. Two clusters merge only if their articles are similar on average,
    so an article about both does not join them.
    """
    result = np.arange(len(days))
    clusters = _Clusters(vectors.terms, np.ones(len(days)), days, days)
    pairs = np.concatenate(
        [
            _sharing_an_entity(some[_is_similar(clusters, some, linkage)], vectors.entities)
            for some in _candidate_pairs(vectors.terms)
        ]
    )
    # The articles of the clusters that may still merge, and the number of each one's cluster.
    rows, places = result.copy(), result.copy()
    unused = len(days)
    while len(pairs := _distinct(pairs)):
        similarity = clusters.similarity(pairs, linkage)
        excess = similarity - linkage.min_similarity
        ready = excess >= linkage.margin / clusters.sizes[pairs].prod(axis=1)
        if not ready.any():
            break
        links = _nearest_neighbours(pairs[ready], similarity[ready], clusters.sizes)
        # A pair that lacks only the margin is kept: its clusters may grow.
        pairs = pairs[excess >= 0]
        labels = _components(links, np.unique(pairs), len(clusters.sizes))
        clusters, pairs, places = clusters.merged(labels), labels[pairs], labels[places]
        rows, places = rows[places >= 0], places[places >= 0]
        result[rows] = unused + places
        unused += len(clusters.sizes)
    return result


def _is_similar(clusters: _Clusters, pairs: np.ndarray, linkage: Linkage) -> np.ndarray:
    return clusters.similarity(pairs, linkage) >= linkage.min_similarity


def _nearest_neighbours(pairs: np.ndarray, similarity: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Those of the pairs of clusters that merge in this round."""
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    # Ties go to the least XOR. It is symmetric, so a run of copies merges in pairs, all at once.
    order = np.lexsort((one ^ other, -np.tile(similarity, 2), one))
    best = order[np.unique(one[order], return_index=True)[1]]
    one, other = one[best], other[best]
    mutual = other[np.searchsorted(one, other)] == one
    return np.stack([one, other], axis=1)[mutual | (sizes[other] >= MUCH_LARGER * sizes[one])]


def _components(links: np.ndarray, kept: np.ndarray, count: int) -> np.ndarray:
    """Of `count` clusters, number those `kept` so that linked ones are equal. The others get -1."""
    ends = np.searchsorted(kept, links).T
    graph = sparse.csr_array((np.ones(len(links)), tuple(ends)), (len(kept), len(kept)))
    labels = np.full(count, -1)
    labels[kept] = connected_components(graph, directed=False)[1]
    return labels


def _sharing_an_entity(pairs: np.ndarray, entities: sparse.csr_array) -> np.ndarray:
    """Two articles that both name entities must share one.

    Otherwise texts from one template, such as two towns' weather forecasts, would be one story.
    """
    both_have = (np.diff(entities.indptr)[pairs] > 0).all(axis=1)
    return pairs[~both_have | (_dot_products(entities, pairs) > 0)]


def _dot_products(vectors: sparse.csr_array, pairs: np.ndarray) -> np.ndarray:
    batches = np.split(pairs, range(BATCH_PAIRS, len(pairs), BATCH_PAIRS))
    return np.concatenate([(vectors[p[:, 0]] * vectors[p[:, 1]]).sum(axis=1) for p in batches])


def _distinct(pairs: np.ndarray) -> np.ndarray:
    """Each pair of two different numbers once, the smaller first. [pairs, 2]"""
    ends = pl.DataFrame({"low": pairs.min(axis=1), "high": pairs.max(axis=1)})
    return ends.filter(pl.col("low") != pl.col("high")).unique().sort(pl.all()).to_numpy()


def _candidate_pairs(vectors: sparse.csr_array) -> Iterator[np.ndarray]:
    """The pairs of rows that blocking proposes, for some of the blocks at a time. [pairs, 2]"""
    cells = heaviest_terms(vectors, KEY_TERMS).tocoo()
    keys = pl.DataFrame({"row": cells.row, "term": cells.col})
    batches = 1 + vectors.shape[0] // BATCH_ARTICLES
    for batch in range(batches):
        blocks = (
            keys.filter(pl.col("term") % batches == batch)
            .join(keys, on="row")
            .filter(pl.col("term") <= pl.col("term_right"))
            .sort("term", "term_right", "row")
        )
        same_block = pl.struct("term", "term_right").rle_id()
        blocks = blocks.select("row", block=same_block)
        pairs = (
            blocks.with_columns(later=pl.col("row").shift(-step))
            .filter(pl.col("block") == pl.col("block").shift(-step))
            .select("row", "later")
            for step in range(1, NEXT_COMPARED + 1)
        )
        yield pl.concat(pairs).unique().to_numpy()
