"""An article as a sparse TF-IDF vector of its words and its entities."""

import numpy as np
import polars as pl
from scipy import sparse

from kg_build.analytics.columns import ARTICLES_AT_ONCE, joined
from newsdata.tables import words_of

# News says what happened first; the end of an article is background.
OPENING_CHARACTERS = 2_000
TITLE_COUNT = 2
# Cutting words short is a stemmer for any language that inflects at the end.
STEM_LENGTH = 6
WORD_COLUMNS = 2**22
ENTITY_WEIGHT = 1.5
# A few shared words are weaker evidence than many, so short texts get vectors shorter than 1.
DOUBT = 6


def term_vectors(articles: pl.DataFrame, mentions: pl.DataFrame) -> sparse.csr_array:
    """[articles, terms]. The product of two rows is the similarity of two articles, up to 1."""
    parts = [_word_weights(part) for part in articles.iter_slices(ARTICLES_AT_ONCE)]
    vectors = sparse.hstack([sparse.vstack(parts), _entity_weights(articles, mentions)], "csr")
    # A term cannot be shared and yet be rarer than two articles; in a small set that matters.
    articles_with = np.bincount(vectors.indices)[vectors.indices].clip(min=2)
    vectors.data *= np.log1p(len(articles) / articles_with)
    terms = np.diff(vectors.indptr)
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    vectors.data *= np.sqrt(terms / (terms + DOUBT)).repeat(terms) / lengths.repeat(terms)
    return vectors


def _word_weights(articles: pl.DataFrame) -> sparse.csr_array:
    title = [pl.col("title")] * TITLE_COUNT
    opening = joined("abstract", "body").str.slice(0, OPENING_CHARACTERS)
    counts = (
        articles.select(word=words_of(joined(*title, opening)))
        .with_row_index("row")
        .explode("word")
        .drop_nulls()
        .group_by("row", term=pl.col("word").str.slice(0, STEM_LENGTH).hash() % WORD_COLUMNS)
        .agg(weight=1 + pl.len().log())
    )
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
