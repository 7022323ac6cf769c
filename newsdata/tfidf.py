"""TF-IDF, for story clustering, the feed's text similarity and the ranking features.

Each of them gives its own IDF formula, because graphs and saved models depend on the results.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tables import words_of

# Truncating words is a simple stemmer for any language that inflects the ends of words.
STEM_LENGTH = 6
# A text with this many terms has a similarity of 0.5 with itself. See `short_text_discount`.
HALF_WEIGHT_TERMS = 6
# See `apply_idf`.
MIN_FREQUENCY = 2


def term_frequencies(
    articles: pl.DataFrame, text: pl.Expr, buckets: int | None = None, first_row: int = 0
) -> pl.DataFrame:
    """`row`, `term` and `weight`, which is 1 + log(count), for each stem in each article's text.

    A term is the hash of a stem, or else that hash modulo `buckets`.
    """
    term = pl.col("word").str.slice(0, STEM_LENGTH).hash()
    return (
        articles.select(word=words_of(text))
        .with_row_index("row", first_row)
        .explode("word")
        .drop_nulls()
        .group_by("row", term=term % buckets if buckets else term)
        .agg(weight=1 + pl.len().log())
    )


def apply_idf(
    vectors: sparse.csr_array,
    idf: Callable[[np.ndarray], np.ndarray],
    min_frequency: int = MIN_FREQUENCY,
) -> None:
    """Multiply [texts, terms], in place, by `idf` of each term's document frequency.

    A shared term is in at least two texts, so by default no term counts as rarer than that. In a
    small set, the terms of a single text would otherwise outweigh all of the shared ones.
    """
    vectors.data *= idf(np.bincount(vectors.indices)[vectors.indices].clip(min=min_frequency))


def short_text_discount(vectors: sparse.csr_array) -> np.ndarray:
    """A factor below 1 for each stored value: a few shared words are weaker evidence than many."""
    terms = np.diff(vectors.indptr)
    return length_discount(terms).repeat(terms)


def length_discount(terms: np.ndarray) -> np.ndarray:
    """That factor for each text, from its number of terms."""
    return np.sqrt(terms / (terms + HALF_WEIGHT_TERMS))
