"""How near each candidate is to what its reader has read, by measures that need no training."""

import numpy as np
from scipy import sparse

from recommend.corpus import Corpus
from recommend.ragged import Ragged

READERS_AT_ONCE = 256
RECENT_READS = 5
NEAREST_READS = 3


def interest_features(
    corpus: Corpus,
    articles: np.ndarray,
    vectors: dict[str, np.ndarray],
    terms: sparse.csr_array,
    history: Ragged,
    shown: Ragged,
) -> dict[str, np.ndarray]:
    """`vectors`, `terms`, `history` and `shown` number articles by their place in `articles`."""
    graph, categories = corpus.graph, corpus.categories[articles]
    subjects = graph.subjects[articles]
    filed = Ragged(categories[categories > 0], (categories > 0).astype(np.int64))
    filed_under = counts_of(filed, categories.max() + 1)
    reads = history.lengths[shown.rows]
    sums = {
        "terms": overlap(terms, history, shown),
        "entities": overlap(subjects, history, shown),
        "paths": overlap(subjects, history, shown, through=unit_rows(graph.adjacency)),
        "category": overlap(filed_under, history, shown),
    }
    columns = {name: np.sqrt(values / (reads + 2)) for name, values in sums.items()}
    columns["history"] = np.log1p(reads)
    columns["read_before"] = overlap(sparse.eye_array(len(articles), format="csr"), history, shown)
    for name, table in vectors.items():
        columns |= vector_features(name, table, history, shown)
    return columns


def vector_features(
    name: str, vectors: np.ndarray, history: Ragged, shown: Ragged
) -> dict[str, np.ndarray]:
    """Cosines with the history: to its centre, its latest reads and its nearest ones."""
    columns = np.zeros((5, len(shown.values)), dtype=np.float32)
    for row in np.flatnonzero(history.lengths).tolist():
        read = vectors[history[row]]
        cosines = vectors[shown[row]] @ read.T
        nearest = np.sort(cosines, axis=1)[:, -NEAREST_READS:]
        mean = cosines.mean(axis=1)
        columns[:, shown.starts[row] : shown.starts[row] + shown.lengths[row]] = (
            mean,
            mean / (np.linalg.norm(read.mean(axis=0)) + 1e-6),
            cosines[:, -RECENT_READS:].mean(axis=1),
            nearest[:, -1],
            nearest.mean(axis=1),
        )
    kinds = "mean", "centre", "recent", "nearest", "near"
    return {f"{name}_{kind}": column for kind, column in zip(kinds, columns, strict=True)}


def overlap(
    offered: sparse.csr_array,
    history: Ragged,
    shown: Ragged,
    through: sparse.csr_array | None = None,
) -> np.ndarray:
    """For each candidate, the sum over the history of the products of their rows of `offered`.

    With `through`, the history's terms first take one step along those links.
    """
    sums = np.zeros(len(shown.values), dtype=np.float32)
    for first in range(0, len(shown), READERS_AT_ONCE):
        rows = np.arange(first, min(first + READERS_AT_ONCE, len(shown)))
        read, candidates = history.take(rows), shown.take(rows)
        profiles = counts_of(read, offered.shape[0]) @ offered
        if through is not None:
            profiles = profiles @ through
        distinct, back = np.unique(candidates.values, return_inverse=True)
        products = (profiles @ offered[distinct].T).toarray()
        sums[shown.places(rows)] = products[candidates.rows, back]
    return sums


def counts_of(items: Ragged, width: int) -> sparse.csr_array:
    """[rows, width]: how often each row holds each item."""
    ones = np.ones(len(items.values), dtype=np.float32)
    return sparse.csr_array((ones, (items.rows, items.values)), shape=(len(items), width))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return sparse.csr_array(matrix * (1 / np.maximum(lengths, 1e-9))[:, None])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
