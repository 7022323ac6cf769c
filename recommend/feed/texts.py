"""Articles as words, by which the feed finds like texts whatever model ranks them."""

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tables import TEXT_FIELDS
from newsdata.tfidf import apply_idf, short_text_discount, term_frequencies
from recommend.matrices import normalize_rows
from recommend.ragged import spans

# News says what happened first; the end of an article is background.
OPENING_CHARACTERS = 1000
ARTICLES_AT_ONCE = 10_000


def word_vectors(articles: pl.DataFrame) -> sparse.csr_array:
    """[articles, stems]: TF-IDF, with the title counted twice."""
    text = pl.concat_str("title", *TEXT_FIELDS, separator=" ", ignore_nulls=True)
    opening = text.str.slice(0, OPENING_CHARACTERS)
    cells = pl.concat(
        term_frequencies(articles.slice(first, ARTICLES_AT_ONCE), opening, first_row=first)
        for first in range(0, len(articles) + 1, ARTICLES_AT_ONCE)
    )
    stems, columns = np.unique(cells["term"].to_numpy(), return_inverse=True)
    places = cells["row"].to_numpy().astype(np.int32), columns.astype(np.int32)
    weights = sparse.csr_array((cells["weight"].to_numpy(), places), (len(articles), len(stems)))
    apply_idf(weights, lambda frequency: np.log((len(articles) + 2) / frequency))
    vectors = normalize_rows(weights.astype(np.float32))
    vectors.data *= short_text_discount(vectors)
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
