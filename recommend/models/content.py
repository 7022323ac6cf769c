"""`content`: the cosine between a candidate's text and the mean of what the reader has read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from recommend.corpus import Corpus
from recommend.interest import counts_of, unit_rows
from recommend.models.base import Lesson, Model, Outcome
from recommend.protocols import Question
from recommend.sentences import choose_encoder, sentence_vectors
from recommend.tokens import article_words, lengths_of

HISTORY = 50
WORDS = 60
READERS_AT_ONCE = 256
# The cosines from which a person would agree that two texts are alike.
ALIKE_SENTENCES, ALIKE_TERMS = 0.5, 0.2


class TextSpace:
    """A corpus's texts as sentence vectors or, with no sentence encoder, as TF-IDF.

    No training has a say in it, so it is also where every model's diversity is measured.
    """

    def __init__(self, corpus: Corpus, device: str) -> None:
        newsroom = corpus.newsroom
        self.corpus, self._device = corpus, device
        self.encoder = choose_encoder(newsroom.sentence_encoder, newsroom.articles)
        self._table: Any = None if self.encoder else _terms(corpus)
        self._missing = np.arange(len(corpus)) < (corpus.stored if self.encoder else 0)

    def vectors(self, articles: np.ndarray) -> Any:
        """[articles, width], dense or sparse; of unit length, or zero where there is no text."""
        self.encode(articles)
        return np.zeros((len(articles), 1)) if self._table is None else self._table[articles]

    def encode(self, articles: np.ndarray) -> None:
        """Encoding many at once is far quicker than a few at a time."""
        missing = np.unique(articles[self._missing[articles]])
        if self.encoder and len(missing):
            from recommend.devices import choose_device

            texts, cache = self.corpus.texts(missing), self.corpus.newsroom.cache
            found = sentence_vectors(texts, self.encoder, cache, str(choose_device(self._device)))
            if self._table is None:
                self._table = np.zeros((len(self.corpus), found.shape[1]), dtype=np.float32)
            self._table[missing], self._missing[missing] = found, False


@dataclass(frozen=True)
class ContentConfig:
    """There is nothing to set."""


@dataclass
class Content(Model):
    """It has nothing to learn or to save."""

    Config = ContentConfig

    device: str
    _last: TextSpace | None = field(default=None, repr=False)

    @classmethod
    def fit(cls, lesson: Lesson, config: ContentConfig) -> tuple[Self, Outcome]:
        return cls(lesson.device), Outcome()

    def score(self, question: Question) -> np.ndarray:
        history, shown = question.impressions.history.tail(HISTORY), question.impressions.shown
        space, readers = self._space(question.trends.corpus), np.flatnonzero(history.lengths)
        space.encode(np.append(history.values, shown.take(readers).values))
        scores = np.zeros(len(shown.values))
        for first in range(0, len(readers), READERS_AT_ONCE):
            rows = readers[first : first + READERS_AT_ONCE]
            reads, candidates = history.take(rows), shown.take(rows)
            read, among_read = np.unique(reads.values, return_inverse=True)
            offered, among_offered = np.unique(candidates.values, return_inverse=True)
            sums = counts_of(reads.holding(among_read), len(read)) @ space.vectors(read)
            lengths = np.sqrt((sums * sums).sum(axis=1))[:, None]
            cosines = _dense(sums @ space.vectors(offered).T) / np.maximum(lengths, 1e-9)
            scores[shown.places(rows)] = cosines[candidates.rows, among_offered]
        return scores

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        self._space(corpus).encode(articles)

    def nearest_reads(self, corpus: Corpus, articles: np.ndarray, read: np.ndarray) -> np.ndarray:
        if not len(read):
            return np.full(len(articles), -1)
        space = self._space(corpus)
        vectors = space.vectors(np.append(articles, read))
        cosines = _dense(vectors[: len(articles)] @ vectors[len(articles) :].T)
        alike = cosines.max(axis=1) >= (ALIKE_SENTENCES if space.encoder else ALIKE_TERMS)
        return np.where(alike, read[cosines.argmax(axis=1)], -1)

    def save(self, folder: Path) -> None:
        pass

    @classmethod
    def load(cls, folder: Path, config: ContentConfig, device: str) -> Self:
        return cls(device)

    def _space(self, corpus: Corpus) -> TextSpace:
        space = self._last
        if space is None or space.corpus is not corpus:
            space = self._last = TextSpace(corpus, self.device)
        return space


def _terms(corpus: Corpus) -> sparse.csr_array:
    """Rarity is measured against the commonest word, so an unrelated article moves no cosine."""
    texts = article_words(corpus, np.arange(corpus.stored), WORDS)
    words = texts.explode().drop_nulls()
    columns = words.rank("dense").to_numpy().astype(np.int64)
    places = np.repeat(np.arange(len(texts)), lengths_of(texts)), columns
    shape = len(corpus), columns.max(initial=0) + 1
    counts = sparse.csr_array(((words != "").to_numpy().astype(np.float32), places), shape=shape)
    holding = np.bincount(counts.indices)[counts.indices]
    counts.data *= np.log1p(holding.max(initial=0) / holding)
    return unit_rows(counts)


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
