"""An article as a sparse TF-IDF vector of its words and its entities."""

import numpy as np
import polars as pl
from scipy import sparse

from kg_build.analytics.columns import ARTICLES_AT_ONCE, joined
from newsdata.tfidf import apply_idf, short_text_discount, term_frequencies

# News says what happened first; the end of an article is background.
OPENING_CHARACTERS = 2_000
TITLE_COUNT = 2
WORD_COLUMNS = 2**22
ENTITY_WEIGHT = 1.5


def term_vectors(articles: pl.DataFrame, mentions: pl.DataFrame) -> sparse.csr_array:
    """[articles, terms]. The product of two rows is the similarity of two articles, up to 1."""
    parts = [_word_weights(part) for part in articles.iter_slices(ARTICLES_AT_ONCE)]
    vectors = sparse.hstack([sparse.vstack(parts), _entity_weights(articles, mentions)], "csr")
    apply_idf(vectors, lambda frequency: np.log1p(len(articles) / frequency))
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    vectors.data *= short_text_discount(vectors) / lengths.repeat(np.diff(vectors.indptr))
    return vectors


def _word_weights(articles: pl.DataFrame) -> sparse.csr_array:
    title = [pl.col("title")] * TITLE_COUNT
    opening = joined("abstract", "body").str.slice(0, OPENING_CHARACTERS)
    counts = term_frequencies(articles, joined(*title, opening), WORD_COLUMNS)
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
