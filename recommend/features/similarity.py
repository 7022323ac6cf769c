"""Features that compare each candidate with the reader's history, by text and by entities."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from recommend.dataset import Corpus
from recommend.matrices import normalize
from recommend.ragged import Ragged, among, batches, renumbered, spans
from recommend.text.sentence_embeddings import SentenceEncoder
from recommend.text.tokens import article_fields, article_words
from recommend.text.word_embeddings import WordEmbeddings

Columns = dict[str, np.ndarray]

# How many of an article's first distinct words are compared by TF-IDF.
TERMS = 32
NO_TERM = -1
# The lengths of two parts of an article's embedding. The sentence embedding has length 1.
WORDS_WEIGHT, CATEGORY_WEIGHT = 0.5, 0.4
RECENT_READS = 5
NEAREST_READS = 3
# Batch sizes that fit in the CPU cache.
CELLS_AT_ONCE, READS_AT_ONCE = 1 << 20, 512


@dataclass(frozen=True)
class ImpressionLists:
    """Each impression's history and candidates, as indices into `articles`."""

    articles: np.ndarray
    full_history: Ragged
    history: Ragged
    """The latest reads of `full_history`, as many as the setting allows. Most features use it."""
    shown: Ragged


@dataclass(frozen=True)
class TextFeaturizer:
    """Turns each article into an embedding and a list of terms, and compares articles by both."""

    vocabulary: WordEmbeddings
    encoder: SentenceEncoder | None
    words: int
    device: str

    def vectors(self, corpus: Corpus, articles: np.ndarray) -> np.ndarray:
        """The mean word embedding, the category's word embedding and the sentence embedding."""
        words, fields = article_fields(corpus, articles, self.words)
        category_weight = (fields[:, :1] > 0) * np.float32(CATEGORY_WEIGHT)
        embed = self.vocabulary.embed
        parts = [WORDS_WEIGHT * embed(words), category_weight * embed(words.list.head(1))]
        if self.encoder:
            parts.append(self.encoder.vectors(corpus, articles, self.device))
        return np.hstack(parts, dtype=np.float32)

    def terms(self, corpus: Corpus, articles: np.ndarray) -> np.ndarray:
        """[articles, TERMS]: ids of the first distinct words. An unknown word's id is a hash."""
        words = article_words(corpus, articles, self.words)
        words = words.list.unique(maintain_order=True).list.head(TERMS)
        numbers, spellings = self.vocabulary.token_ids(words), words.explode()
        unknown, terms = numbers.values == 0, np.full((len(articles), TERMS), NO_TERM)
        known = len(self.vocabulary.words)
        numbers.values[unknown] = [
            known + zlib.crc32(word.encode()) if word else NO_TERM
            for word in spellings.filter(pl.Series(unknown))
        ]
        terms[numbers.rows, numbers.columns] = numbers.values
        return terms

    def sentences(self, vectors: np.ndarray) -> np.ndarray | None:
        """The columns of `vectors` that hold the sentence embedding."""
        return vectors[:, 2 * self.vocabulary.vectors.shape[1] :] if self.encoder else None

    def features(self, vectors: np.ndarray, terms: np.ndarray, lists: ImpressionLists) -> Columns:
        """TF-IDF overlap with the history, and cosines of word and sentence embeddings."""
        history, shown = lists.history, lists.shown
        present, idf = terms != NO_TERM, self.vocabulary.idf
        listed = Ragged(terms[present], present.sum(axis=1))
        # A hashed id takes the IDF of word 0, the unknown word, which counts as the rarest.
        weights = idf[listed.values * (listed.values < len(idf))]
        bags = Bags(listed, weights).of_unit_length()
        columns = {"terms": _per_read(bags.overlap(bags, history, shown), history, shown)}
        words = normalize(vectors[:, : self.vocabulary.vectors.shape[1]])
        columns |= cosine_features("words", words, history, shown)
        if (sentences := self.sentences(vectors)) is not None:
            columns |= cosine_features("sentences", sentences, history, shown)
        return columns


def graph_features(corpus: Corpus, lists: ImpressionLists) -> Columns:
    """Entities shared with the history, and entities one edge away, by salience and rarity."""
    history, shown = lists.history, lists.shown
    subjects = Bags.rows_of(corpus.graph.subjects, lists.articles)
    read = {"entities": subjects, "paths": subjects.through(corpus.graph.adjacency)}
    return {
        name: _per_read(bags.overlap(subjects, history, shown), history, shown)
        for name, bags in read.items()
    }


def cosine_features(name: str, vectors: np.ndarray, history: Ragged, shown: Ragged) -> Columns:
    """Five summaries of each candidate's cosines with the history, such as `words_mean`.

    `mean` is over all reads, `recent` over the latest few, and `near` over the nearest few.
    `nearest` is the highest cosine, and `centre` is the cosine with the mean of the reads.
    """
    columns = np.zeros((5, len(shown.values)), dtype=np.float32)
    vectors = np.ascontiguousarray(vectors)
    # Group impressions by history length, so that a group's cosines form one matrix.
    by_length = Ragged.grouped(history.lengths, np.arange(len(history)), 0)
    for length in (np.flatnonzero(by_length.lengths[1:]) + 1).tolist():
        same_length, step = by_length[length], -(-READS_AT_ONCE // length)
        for first in range(0, len(same_length), step):
            rows = same_length[first : first + step]
            places = shown.places(rows)
            read = vectors[history.take(rows).values.reshape(len(rows), -1)]
            candidates = Ragged(shown.values[places], shown.lengths[rows])
            columns[:, places] = _cosine_summaries(vectors, read, candidates)
    kinds = "mean", "centre", "recent", "nearest", "near"
    return {f"{name}_{kind}": column for kind, column in zip(kinds, columns, strict=True)}


@dataclass(frozen=True)
class Bags:
    """Sparse vectors: each row is a bag of weighted items, such as an article's terms."""

    items: Ragged
    weights: np.ndarray

    @classmethod
    def rows_of(cls, matrix: sparse.csr_array, rows: np.ndarray) -> Self:
        starts = matrix.indptr[rows].astype(np.int64)
        lengths = matrix.indptr[rows + 1] - starts
        places = spans(starts, lengths)
        return cls(Ragged(matrix.indices[places], lengths), matrix.data[places])

    def of_unit_length(self) -> "Bags":
        lengths = np.sqrt(self.items.with_values(self.weights**2).sums())
        return Bags(self.items, self.weights / np.maximum(lengths, 1e-9)[self.items.rows])

    def through(self, links: sparse.csr_array) -> "Bags":
        """Replace each item by its neighbours in `links`, which inherit its weight."""
        steps = Bags.rows_of(links, self.items.values).of_unit_length()
        weights = self.weights[steps.items.rows].astype(np.float64) * steps.weights
        lengths = self.items.with_values(steps.items.lengths).sums().astype(np.int64)
        return Bags(Ragged(steps.items.values, lengths), weights)

    def overlap(self, candidates: "Bags", history: Ragged, shown: Ragged) -> np.ndarray:
        """The inner product of each candidate's bag with the sum of the bags in its history.

        The history's bags come from `self`, and the candidate's from `candidates`. A few histories
        at a time are summed in a dense table, which needs no sorting or searching.
        """
        items = np.unique_counts(candidates.items.take(renumbered(shown.values)[0]).values).values
        read, candidates = self._restricted_to(items), candidates._restricted_to(items)
        width, rows = len(items), np.arange(len(shown))
        table = np.zeros(min(width * len(rows), CELLS_AT_ONCE + 2 * width))
        sizes = history.with_values(read.items.lengths[history.values]).sums() + width
        products = [np.zeros(0)]
        for part in batches(rows, sizes, CELLS_AT_ONCE, CELLS_AT_ONCE):
            filled, weights = read._cells(history.take(part), width)
            np.add.at(table, filled.values, weights)
            wanted, weights = candidates._cells(shown.take(part), width)
            products.append(wanted.with_values(table[wanted.values] * weights).sums())
            table[filled.values] = 0
        return np.concatenate(products)

    def _restricted_to(self, items: np.ndarray) -> "Bags":
        """Keep only these sorted `items`, and renumber each by its index in `items`."""
        kept = self.items.with_values(np.arange(len(self.weights)))
        kept = kept.where(among(self.items.values, items))
        places = np.searchsorted(items, self.items.values[kept.values])
        return Bags(kept.with_values(places), self.weights[kept.values].astype(np.float64))

    def _cells(self, lists: Ragged, width: int) -> tuple[Ragged, np.ndarray]:
        """The flat indices of the listed bags' items in a [lists, width] table, and the weights."""
        places, lengths = self.items.places(lists.values), self.items.lengths[lists.values]
        cells = (lists.rows * width).repeat(lengths) + self.items.values[places]
        return Ragged(cells, lengths), self.weights[places]


def _cosine_summaries(vectors: np.ndarray, read: np.ndarray, shown: Ragged) -> list[np.ndarray]:
    """`read` is [impressions, reads, width]."""
    cosines, end = np.empty((len(shown.values), read.shape[1]), dtype=vectors.dtype), 0
    for own, count in zip(read, shown.lengths.tolist(), strict=True):
        rows, end = slice(end, end + count), end + count
        np.matmul(vectors.take(shown.values[rows], axis=0), own.T, out=cosines[rows])
    centres, mean = read.mean(axis=1), cosines.mean(axis=1)
    lengths = np.sqrt(np.vecdot(centres, centres)) + 1e-6
    nearest = np.sort(cosines, axis=1)[:, -NEAREST_READS:]
    recent = cosines[:, -RECENT_READS:].mean(axis=1)
    to_centre = mean / lengths.repeat(shown.lengths)
    return [mean, to_centre, recent, nearest[:, -1], nearest.mean(axis=1)]


def _per_read(sums: np.ndarray, history: Ragged, shown: Ragged) -> np.ndarray:
    """A smoothed mean over the reads, under a square root that damps large values."""
    return np.sqrt(sums / (history.lengths[shown.rows] + 2))
