"""Story clustering: groups the articles that report the same news.

Each article becomes a sparse TF-IDF vector of its words and its entities. Blocking picks the pairs
that are worth comparing, and average-link agglomerative clustering joins them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tfidf import apply_idf, short_text_discount, term_frequencies

MIN_SIMILARITY = 0.38
HALVED_AFTER_DAYS = 10

# Only the opening of an article is used: it says what happened, and the rest is background.
OPENING_CHARACTERS = 2_000
TITLE_COUNT = 2
ENTITY_WEIGHT = 1.5
# Words are hashed into this many columns of a vector. The entities' columns come after them.
WORD_COLUMNS = 2**22

# Blocking: a block holds the articles that share two of their heaviest terms. Each article is
# compared with the next few of its block in time, so its cost does not grow with the archive.
KEY_TERMS = 10
NEXT_COMPARED = 5

BATCH_ARTICLES = 5_000
BATCH_PAIRS = 50_000


def find_stories(articles: pl.DataFrame, days: np.ndarray, mentions: pl.DataFrame) -> np.ndarray:
    """For each article, the first row of its story. Rows are earliest first.

    `days` are the times of publication. The most similar pairs are taken first. Two stories join
    only if their articles are similar on average, so an article about both does not join them.
    """
    first_rows = np.arange(len(articles))
    if articles.is_empty():
        return first_rows
    vectors = _tfidf_vectors(articles, mentions)
    pairs = _similar_pairs(vectors, days)
    stories = {}
    for row in np.unique(pairs).tolist():
        cells = slice(*vectors.indptr[row : row + 2])
        terms = zip(vectors.indices[cells].tolist(), vectors.data[cells].tolist(), strict=True)
        stories[row] = _Story([row], dict(terms), [] if np.isnan(days[row]) else [days[row]])
    for pair in pairs:
        early, late = sorted(first_rows[pair])
        if early != late and stories[early].similarity(stories[late]) >= MIN_SIMILARITY:
            first_rows[stories[late].rows] = early
            stories[early].merge(stories.pop(late))
    return first_rows


@dataclass
class _Story:
    rows: list[int]
    terms: dict[int, float]
    """The sum of its articles' vectors."""
    days: list[float]

    def similarity(self, other: "_Story") -> float:
        """The mean similarity of the two stories' articles, lowered by the time between them."""
        shared = sorted(self.terms.keys() & other.terms.keys())
        total = sum(self.terms[term] * other.terms[term] for term in shared)
        gap = np.mean(self.days) - np.mean(other.days) if self.days and other.days else 0
        return float(total / (len(self.rows) * len(other.rows)) * _time_decay(np.asarray(gap)))

    def merge(self, other: "_Story") -> None:
        self.rows += other.rows
        self.days += other.days
        for term, weight in other.terms.items():
            self.terms[term] = self.terms.get(term, 0) + weight


def _time_decay(days_apart: np.ndarray) -> np.ndarray:
    """A Gaussian decay: near 1 for a few days, then falling fast. An unknown gap gives 1."""
    return 0.5 ** (np.nan_to_num(days_apart) / HALVED_AFTER_DAYS) ** 2


def _tfidf_vectors(articles: pl.DataFrame, mentions: pl.DataFrame) -> sparse.csr_array:
    """[articles, terms]. The dot product of two rows is the similarity of two articles, up to 1."""
    parts = [_word_weights(part) for part in articles.iter_slices(BATCH_ARTICLES)]
    vectors = sparse.hstack([sparse.vstack(parts), _entity_weights(articles, mentions)], "csr")
    apply_idf(vectors, lambda frequency: np.log1p(len(articles) / frequency))
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    vectors.data *= short_text_discount(vectors) / lengths.repeat(np.diff(vectors.indptr))
    return vectors


def _word_weights(articles: pl.DataFrame) -> sparse.csr_array:
    title = [pl.col("title")] * TITLE_COUNT
    text = pl.concat_str("abstract", "body", separator=" ", ignore_nulls=True)
    opening = text.str.slice(0, OPENING_CHARACTERS)
    words = pl.concat_str(*title, opening, separator=" ", ignore_nulls=True)
    counts = term_frequencies(articles, words, WORD_COLUMNS)
    return _matrix(counts, (len(articles), WORD_COLUMNS))


def _entity_weights(articles: pl.DataFrame, mentions: pl.DataFrame) -> sparse.csr_array:
    rows = articles.select(article_id="id").with_row_index("row")
    weights = mentions.join(rows, on="article_id").select(
        "row",
        term=pl.col("entity_id").rank("dense") - 1,
        weight=ENTITY_WEIGHT * pl.col("salience") * (1 + pl.col("count").log()),
    )
    return _matrix(weights, (len(articles), weights["term"].n_unique()))


def _matrix(cells: pl.DataFrame, shape: tuple[int, int]) -> sparse.csr_array:
    rows, terms = (cells[name].cast(pl.Int32).to_numpy() for name in ("row", "term"))
    return sparse.csr_array((cells["weight"].to_numpy(), (rows, terms)), shape, dtype=np.float32)


def _similar_pairs(vectors: sparse.csr_array, days: np.ndarray) -> np.ndarray:
    """Pairs of rows that are similar enough, the most similar first. [pairs, 2]"""
    pairs, has_entities = _candidate_pairs(vectors), _has_entities(vectors)
    similarity = _time_decay(days[pairs[:, 0]] - days[pairs[:, 1]])
    for start in range(0, len(pairs), BATCH_PAIRS):
        part = slice(start, start + BATCH_PAIRS)
        early, late = pairs[part].T
        shared = vectors[early] * vectors[late]
        # Two articles that both name entities must share one. Otherwise texts from one template,
        # such as two towns' weather forecasts, would become one story.
        no_shared_entity = has_entities[early] & has_entities[late] & ~_has_entities(shared)
        similarity[part] *= shared.sum(axis=1) * ~no_shared_entity
    order = np.argsort(-similarity, kind="stable")
    return pairs[order[similarity[order] >= MIN_SIMILARITY]]


def _has_entities(vectors: sparse.csr_array) -> np.ndarray:
    return np.diff(vectors[:, WORD_COLUMNS:].indptr) > 0


def _candidate_pairs(vectors: sparse.csr_array) -> np.ndarray:
    """The pairs of rows that blocking proposes, the earlier row first. [pairs, 2]"""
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
