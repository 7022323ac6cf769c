"""Articles as words, by which the feed finds like texts whatever model ranks them."""

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tables import TEXT_FIELDS, words_of
from recommend.matrices import unit_rows
from recommend.ragged import spans

# News says what happened first; the end of an article is background.
OPENING_CHARACTERS = 1000
# Cutting words short is a stemmer for any language that inflects at the end.
STEM_LENGTH = 6
# A few shared words are weaker evidence than many, so short texts get vectors shorter than 1.
DOUBT = 6
ARTICLES_AT_ONCE = 10_000


def word_vectors(articles: pl.DataFrame) -> sparse.csr_array:
    """[articles, stems]: TF-IDF, with the title counted twice."""
    text = pl.concat_str("title", *TEXT_FIELDS, separator=" ", ignore_nulls=True)
    numbered = articles.select(*TEXT_FIELDS).with_row_index("row")
    cells = pl.concat(
        numbered.slice(first, ARTICLES_AT_ONCE)
        .select("row", word=words_of(text.str.slice(0, OPENING_CHARACTERS)))
        .explode("word")
        .drop_nulls()
        .group_by("row", stem=pl.col("word").str.slice(0, STEM_LENGTH).hash())
        .agg(weight=1 + pl.len().log())
        for first in range(0, len(articles) + 1, ARTICLES_AT_ONCE)
    )
    stems, columns, holding = np.unique(
        cells["stem"].to_numpy(), return_inverse=True, return_counts=True
    )
    # A word cannot be shared and yet be rarer than two articles; in a small set that matters.
    rarity = np.log((len(articles) + 2) / holding.clip(min=2))
    places = cells["row"].to_numpy().astype(np.int32), columns.astype(np.int32)
    weights = (cells["weight"].to_numpy() * rarity[columns]).astype(np.float32)
    vectors = unit_rows(sparse.csr_array((weights, places), shape=(len(articles), len(stems))))
    counts = np.diff(vectors.indptr)
    vectors.data *= np.sqrt(counts / (counts + DOUBT)).repeat(counts)
    return vectors


def originals(articles: pl.DataFrame) -> np.ndarray:
    """For each article, the first with its text but for case and spacing, or with its body."""
    whole = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    # A short body may be a stock line, such as a notice to subscribers, that many articles share.
    text = pl.when(pl.col("body").str.len_chars() > 400).then("body").otherwise(whole)
    plain = text.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    hashes = articles.select(plain.hash()).to_series().to_numpy()
    _, firsts, back = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[back]


def summed(matrix: sparse.csr_array, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of some rows, dense."""
    starts = matrix.indptr[rows]
    lengths = matrix.indptr[rows + 1] - starts
    cells = spans(starts, lengths)
    values = matrix.data[cells] * weights.repeat(lengths)
    return np.bincount(matrix.indices[cells], values, matrix.shape[1]).astype(np.float32)
