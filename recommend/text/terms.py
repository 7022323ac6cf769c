"""Texts as TF-IDF vectors, in which no training has a say."""

import numpy as np
from scipy import sparse

from newsdata.tfidf import apply_idf
from recommend.corpus import Corpus
from recommend.matrices import unit_rows
from recommend.text.tokens import article_words, lengths_of

WORDS = 60


def term_vectors(corpus: Corpus, articles: np.ndarray) -> sparse.csr_array:
    """[articles, words], of unit length, or zero where there is no text.

    Rarity is measured against the commonest word, so an unrelated article moves no cosine.
    """
    if not len(articles):
        return sparse.csr_array((0, 1), dtype=np.float32)
    texts = article_words(corpus, articles, WORDS)
    words = texts.explode()
    columns = words.rank("dense").to_numpy().astype(np.int64)
    places = np.repeat(np.arange(len(texts)), lengths_of(texts)), columns
    counts = sparse.csr_array(((words != "").to_numpy().astype(np.float32), places))
    counts.eliminate_zeros()
    apply_idf(counts, lambda found: np.log1p(found.max(initial=0) / found), min_frequency=1)
    return unit_rows(counts)
