"""Features that compare each candidate with the reader's history, by text and by entities."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from recommend.dataset import Corpus
from recommend.graph import positions
from recommend.matrices import normalize
from recommend.ragged import Ragged, batches, renumbered, similar_shapes, spans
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
CELLS_AT_ONCE, IMPRESSIONS_AT_ONCE = 1 << 21, 256
# Added to the cosines with padding, which then sort before all others.
PADDING_OFFSET = np.float32(-4)


class Grid(NamedTuple):
    """Impressions of a similar shape, padded so that one matrix product compares all of them."""

    read: np.ndarray
    """[impressions, reads]"""
    shown: np.ndarray
    """[impressions, candidates]"""
    cells: np.ndarray
    """The indices of the candidates in the flattened `shown`, without the padding."""
    places: np.ndarray
    """The indices of the same candidates among those of all impressions."""
    lengths: np.ndarray
    """[impressions]: the number of reads."""


@dataclass(frozen=True)
class ImpressionLists:
    """Each impression's history and candidates, as indices into `articles`."""

    articles: np.ndarray
    full_history: Ragged
    history: Ragged
    """The latest reads of `full_history`, as many as the setting allows. Most features use it."""
    shown: Ragged

    @cached_property
    def grids(self) -> list[Grid]:
        """The impressions that have both reads and candidates."""
        lengths, grids = self.history.lengths, []
        for rows in similar_shapes(
            lengths, self.shown.lengths * (lengths > 0), IMPRESSIONS_AT_ONCE
        ):
            read, shown = self.history.take(rows).padded(0), self.shown.take(rows).padded(-1)
            cells = np.flatnonzero(shown >= 0)
            grids.append(Grid(read, shown, cells, self.shown.places(rows), lengths[rows]))
        return grids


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
        columns |= cosine_features("words", words, lists)
        if (sentences := self.sentences(vectors)) is not None:
            columns |= cosine_features("sentences", sentences, lists)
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


def cosine_features(name: str, vectors: np.ndarray, lists: ImpressionLists) -> Columns:
    """Five summaries of each candidate's cosines with the history, such as `words_mean`.

    `mean` is over all reads, `recent` over the latest few, and `near` over the nearest few.
    `nearest` is the highest cosine, and `centre` is the cosine with the mean of the reads.
    """
    columns = np.zeros((5, len(lists.shown.values)), dtype=np.float32)
    vectors = np.ascontiguousarray(vectors)
    for grid in lists.grids:
        for column, summary in zip(columns, _cosine_summaries(vectors, grid), strict=True):
            column[grid.places] = summary.take(grid.cells)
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
        width, rows = max(len(items), 1), np.arange(len(shown))
        read_bags, shown_bags = read._matrix(width), candidates._matrix(width)
        sizes = history.with_values(read.items.lengths[history.values]).sums() + width
        products = [np.zeros(0, dtype=np.float32)]
        for part in batches(rows, sizes, CELLS_AT_ONCE, CELLS_AT_ONCE):
            own, offered = history.take(part), shown.take(part)
            summed, wanted = read_bags[own.values], shown_bags[offered.values]
            # Join the rows of each history. `toarray` adds the weights of a repeated item.
            ends = summed.indptr[np.append(0, own.lengths.cumsum())]
            table = sparse.csr_array((summed.data, summed.indices, ends), (len(part), width))
            # Move each candidate's items to its own history's row of the flattened table.
            ends = wanted.indptr[np.append(0, offered.lengths.cumsum())]
            firsts = np.arange(0, len(part) * width, width, dtype=wanted.indices.dtype)
            cells = wanted.data, wanted.indices + firsts.repeat(np.diff(ends)), wanted.indptr
            wanted = sparse.csr_array(cells, (len(offered.values), len(part) * width))
            products.append(wanted @ table.toarray().ravel())
        return np.concatenate(products)

    def _restricted_to(self, items: np.ndarray) -> "Bags":
        """Keep only these `items`, and renumber each by its index in `items`."""
        places = positions(
            pl.Series(self.items.values, dtype=pl.Int64), pl.Series(items, dtype=pl.Int64)
        )
        kept = self.items.with_values(places).where(places >= 0)
        return Bags(kept, self.weights[places >= 0])

    def _matrix(self, width: int) -> sparse.csr_array:
        ends = np.append(0, self.items.lengths.cumsum()).astype(np.int32)
        cells = self.weights.astype(np.float32), self.items.values.astype(np.int32), ends
        return sparse.csr_array(cells, (len(self.items), width))


def _cosine_summaries(vectors: np.ndarray, grid: Grid) -> list[np.ndarray]:
    """Those of `cosine_features`, each [impressions, candidates]."""
    read, order = vectors.take(grid.read, axis=0), np.arange(grid.read.shape[1])
    cosines = vectors.take(grid.shown, axis=0) @ read.mT
    # For each read, 1 if it is the latest, 2 for the one before, and 0 or less for padding.
    ages = grid.lengths[:, None] - order
    weights = _equal_weights(np.stack([ages > 0, (ages > 0) & (ages <= RECENT_READS)], axis=2))
    mean, recent = (cosines @ weights).transpose(2, 0, 1)
    centres = weights.mT[:, :1] @ read
    cosines += PADDING_OFFSET * (ages <= 0)[:, None]
    cosines.sort(axis=2)
    ranks = order[:NEAREST_READS][::-1]
    near = cosines[..., -NEAREST_READS:] @ _equal_weights(
        (ranks < grid.lengths[:, None])[..., None]
    )
    to_centre = mean / (np.sqrt(np.vecdot(centres, centres)) + 1e-6)
    return [mean, to_centre, recent, cosines[..., -1], near]


def _equal_weights(chosen: np.ndarray) -> np.ndarray:
    """[impressions, reads, means]: the weights that give the mean of the chosen reads."""
    return chosen / chosen.sum(axis=1, keepdims=True, dtype=np.float32)


def _per_read(sums: np.ndarray, history: Ragged, shown: Ragged) -> np.ndarray:
    """A smoothed mean over the reads, under a square root that damps large values."""
    return np.sqrt(sums / (history.lengths[shown.rows] + 2))
