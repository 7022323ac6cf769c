"""The articles' TF-IDF vectors. An article is tokenised once, however often the others change."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tables import TEXT_FIELDS
from newsdata.tfidf import MIN_FREQUENCY, length_discount, term_frequencies

# News says what happened first; the end of an article is background.
OPENING_CHARACTERS = 1000
ARTICLES_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class TermCounts:
    stems: np.ndarray
    """The hash of each column's stem, in order. After an edit, some may be in no article."""
    weights: sparse.csr_array
    """[articles, stems]: the term frequencies, with the title counted twice."""
    frequencies: np.ndarray
    """How many articles have each stem."""

    @classmethod
    def of(cls, articles: pl.DataFrame) -> Self:
        text = pl.concat_str("title", *TEXT_FIELDS, separator=" ", ignore_nulls=True)
        opening = text.str.slice(0, OPENING_CHARACTERS)
        cells = pl.concat(
            term_frequencies(articles.slice(first, ARTICLES_AT_ONCE), opening, first_row=first)
            for first in range(0, len(articles) + 1, ARTICLES_AT_ONCE)
        )
        stems = cells["term"].unique().sort()
        columns = cells["term"].replace_strict(stems, np.arange(len(stems)), return_dtype=pl.Int32)
        places = cells["row"].to_numpy().astype(np.int32), columns.cast(pl.Int32).to_numpy()
        values = cells["weight"].cast(pl.Float32).to_numpy()
        weights = sparse.csr_array((values, places), (len(articles), len(stems)))
        return cls(stems.to_numpy(), weights, np.bincount(weights.indices, minlength=len(stems)))

    def changed(self, articles: pl.DataFrame, origins: np.ndarray) -> "TermCounts":
        """The counts of `articles`. `origins` has each one's row here, or -1 if its text is new."""
        fresh, count = np.flatnonzero(origins < 0), self.weights.shape[0]
        if not len(fresh) and len(origins) == count:
            return self
        added = TermCounts.of(articles[fresh])
        stems = np.sort(np.append(self.stems, np.setdiff1d(added.stems, self.stems, True)))
        old, new = self._with_stems(stems), added._with_stems(stems)
        dropped = old.weights[np.delete(np.arange(count), origins[origins >= 0])]
        lost = np.bincount(dropped.indices, minlength=len(stems))
        weights = _spliced(old.weights, new.weights, origins)
        return TermCounts(stems, weights, old.frequencies - lost + new.frequencies)

    def tfidf(self) -> sparse.csr_array:
        """[articles, stems], in rows of unit length, or less for a short text."""
        counts, terms = self.weights, np.diff(self.weights.indptr)
        idf = np.log((len(terms) + 2) / self.frequencies.clip(min=MIN_FREQUENCY))
        values = idf.astype(np.float32)[counts.indices]
        values *= counts.data
        lengths = np.ones(len(terms), dtype=np.float32)
        lengths[terms > 0] = np.sqrt(np.add.reduceat(values**2, counts.indptr[:-1][terms > 0]))
        scales = length_discount(terms) / np.maximum(lengths, 1e-9)
        values *= scales.astype(np.float32).repeat(terms)
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)

    def _with_stems(self, stems: np.ndarray) -> "TermCounts":
        if len(stems) == len(self.stems):
            return self
        columns, own = stems.searchsorted(self.stems).astype(np.int32), self.weights
        frequencies = np.zeros(len(stems), dtype=np.int64)
        frequencies[columns] = self.frequencies
        cells = own.data, columns[own.indices], own.indptr
        return TermCounts(stems, sparse.csr_array(cells, (own.shape[0], len(stems))), frequencies)


def _spliced(old: sparse.csr_array, new: sparse.csr_array, origins: np.ndarray) -> sparse.csr_array:
    """The rows `origins` of `old`, with the next row of `new` for each -1.

    Rows come in long runs, and copying those is several times quicker than scipy's indexing.
    """
    is_new = origins < 0
    rows = np.where(is_new, np.cumsum(is_new) - 1, origins)
    starts = np.flatnonzero((np.diff(rows, prepend=-2) != 1) | np.diff(is_new, prepend=False))
    values, columns, lengths = [old.data[:0]], [old.indices[:0]], [np.zeros(1, dtype=np.int32)]
    for start, size in zip(starts, np.diff(starts, append=len(rows)), strict=True):
        source = new if is_new[start] else old
        ends = source.indptr[rows[start] : rows[start] + size + 1]
        values.append(source.data[ends[0] : ends[-1]])
        columns.append(source.indices[ends[0] : ends[-1]])
        lengths.append(np.diff(ends))
    ends = np.concatenate(lengths).cumsum(dtype=old.indptr.dtype)
    cells = np.concatenate(values), np.concatenate(columns), ends
    return sparse.csr_array(cells, (len(rows), old.shape[1]))
