"""The articles of one story, by average-link clustering of likely pairs."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from kg_build.analytics.columns import published_days
from kg_build.analytics.terms import WORD_COLUMNS, term_vectors

LEAST_SIMILARITY = 0.38
HALVED_AFTER_DAYS = 10

# Articles are compared if two of their heaviest terms are the same, each with the next few such
# articles in time. That bounds the work for an article, however large the archive.
KEY_TERMS = 10
NEXT_COMPARED = 5
PAIRS_AT_ONCE = 50_000


@dataclass
class _Story:
    rows: list[int]
    terms: dict[int, float]
    """The sum of its articles' vectors."""
    days: list[float]

    def similarity(self, other: "_Story") -> float:
        """The mean over all pairs of their articles, lowered by the time between the stories."""
        shared = sorted(self.terms.keys() & other.terms.keys())
        total = sum(self.terms[term] * other.terms[term] for term in shared)
        gap = np.mean(self.days) - np.mean(other.days) if self.days and other.days else 0
        return float(total / (len(self.rows) * len(other.rows)) * _closeness(np.asarray(gap)))

    def absorb(self, other: "_Story") -> None:
        self.rows += other.rows
        self.days += other.days
        for term, weight in other.terms.items():
            self.terms[term] = self.terms.get(term, 0) + weight


def find_stories(articles: pl.DataFrame, mentions: pl.DataFrame) -> np.ndarray:
    """For each article, the first row of its story. Rows are earliest first.

    The most alike pairs are taken first, and two stories join only if their articles are alike
    on average, so an article about two things does not chain them together.
    """
    firsts = np.arange(len(articles))
    if articles.is_empty():
        return firsts
    vectors, days = term_vectors(articles, mentions), published_days(articles)
    pairs = _alike_pairs(vectors, days)
    stories = {}
    for row in np.unique(pairs).tolist():
        cells = slice(*vectors.indptr[row : row + 2])
        terms = zip(vectors.indices[cells].tolist(), vectors.data[cells].tolist(), strict=True)
        stories[row] = _Story([row], dict(terms), [] if np.isnan(days[row]) else [days[row]])
    for pair in pairs:
        early, late = sorted(firsts[pair])
        if early != late and stories[early].similarity(stories[late]) >= LEAST_SIMILARITY:
            firsts[stories[late].rows] = early
            stories[early].absorb(stories.pop(late))
    return firsts


def _closeness(days_apart: np.ndarray) -> np.ndarray:
    """Near 1 for a few days, then falling fast. An unknown gap counts as none."""
    return 0.5 ** (np.nan_to_num(days_apart) / HALVED_AFTER_DAYS) ** 2


def _alike_pairs(vectors: sparse.csr_array, days: np.ndarray) -> np.ndarray:
    """Pairs of rows that are alike enough, the most alike first. [pairs, 2]"""
    pairs, named = _candidates(vectors), _has_entities(vectors)
    similarity = _closeness(days[pairs[:, 0]] - days[pairs[:, 1]])
    for start in range(0, len(pairs), PAIRS_AT_ONCE):
        part = slice(start, start + PAIRS_AT_ONCE)
        early, late = pairs[part].T
        shared = vectors[early] * vectors[late]
        # One template filled with other names, such as two towns' forecasts, is not one story.
        strangers = named[early] & named[late] & ~_has_entities(shared)
        similarity[part] *= shared.sum(axis=1) * ~strangers
    order = np.argsort(-similarity, kind="stable")
    return pairs[order[similarity[order] >= LEAST_SIMILARITY]]


def _has_entities(vectors: sparse.csr_array) -> np.ndarray:
    return np.diff(vectors[:, WORD_COLUMNS:].indptr) > 0


def _candidates(vectors: sparse.csr_array) -> np.ndarray:
    repeated = np.bincount(vectors.indices)[vectors.indices] > 1
    rows = np.arange(vectors.shape[0], dtype=np.int32).repeat(np.diff(vectors.indptr))
    keys = (
        pl.DataFrame({"row": rows, "term": vectors.indices, "weight": vectors.data})
        .filter(repeated)
        .filter(pl.col("weight").rank("ordinal", descending=True).over("row") <= KEY_TERMS)
        .drop("weight")
    )
    blocks = (
        keys.join(keys, on="row")
        .filter(pl.col("term") < pl.col("term_right"))
        .select(
            "row", block=pl.col("term").cast(pl.Int64) * vectors.shape[1] + pl.col("term_right")
        )
        .sort("block", "row")
    )
    pairs = [
        blocks.with_columns(later=pl.col("row").shift(-step))
        .filter(pl.col("block") == pl.col("block").shift(-step))
        .select("row", "later")
        .unique()
        for step in range(1, NEXT_COMPARED + 1)
    ]
    return pl.concat(pairs).unique().sort("row", "later").to_numpy()
