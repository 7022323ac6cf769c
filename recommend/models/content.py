"""`content`: content-based filtering, by the cosine between a candidate and the mean read."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from recommend.behaviour.protocols import Question
from recommend.dataset import Corpus
from recommend.devices import choose_device
from recommend.matrices import count_matrix
from recommend.models.base import FitResult, Model, TrainingData
from recommend.text.sentence_embeddings import choose_encoder, sentence_vectors
from recommend.text.tokens import tfidf_vectors

HISTORY = 50
READERS_AT_ONCE = 256


class _TextVectors:
    """A corpus's texts as sentence embeddings, or as TF-IDF if there is no sentence encoder."""

    def __init__(self, corpus: Corpus, device: str) -> None:
        dataset = corpus.dataset
        self._encoder = choose_encoder(dataset.sentence_encoder, dataset.articles)
        self._device, self._lock = device, Lock()
        self._missing = np.arange(len(corpus)) < (corpus.stored if self._encoder else 0)
        self._table: Any = None
        if not self._encoder:
            self._table = tfidf_vectors(corpus, np.arange(corpus.stored))
            self._table.resize(len(corpus), self._table.shape[1])

    def __getitem__(self, articles: np.ndarray) -> Any:
        """[articles, width], dense or sparse; of unit length, or zero where there is no text."""
        return np.zeros((len(articles), 1)) if self._table is None else self._table[articles]

    def encode(self, corpus: Corpus, articles: np.ndarray) -> None:
        missing = np.unique(articles[self._missing[articles]])
        if self._encoder and len(missing):
            device, cache = str(choose_device(self._device)), corpus.dataset.cache
            found = sentence_vectors(corpus.texts(missing), self._encoder, cache, device)
            with self._lock:
                if self._table is None:
                    self._table = np.zeros((len(corpus), found.shape[1]), dtype=np.float32)
                self._table[missing], self._missing[missing] = found, False


@dataclass(frozen=True)
class ContentConfig:
    """There is nothing to set."""


@dataclass
class Content(Model):
    """It has nothing to train or save."""

    Config = ContentConfig

    device: str
    _vectors: WeakKeyDictionary[Corpus, _TextVectors] = field(default_factory=WeakKeyDictionary)
    """One entry for each corpus, because a feed serves from one while it prepares the next."""

    @classmethod
    def fit(cls, training: TrainingData, config: ContentConfig) -> tuple[Self, FitResult]:
        return cls(training.device), FitResult()

    def score(self, question: Question) -> np.ndarray:
        history, shown = question.impressions.history.tail(HISTORY), question.impressions.shown
        readers, scores = np.flatnonzero(history.lengths), np.zeros(len(shown.values))
        needed = np.append(history.values, shown.take(readers).values)
        vectors = self._encoded(question.trends.corpus, needed)
        for first in range(0, len(readers), READERS_AT_ONCE):
            rows = readers[first : first + READERS_AT_ONCE]
            reads, candidates = history.take(rows), shown.take(rows)
            read, read_index = np.unique(reads.values, return_inverse=True)
            offered, offered_index = np.unique(candidates.values, return_inverse=True)
            sums = count_matrix(reads.with_values(read_index), len(read)) @ vectors[read]
            lengths = np.sqrt((sums * sums).sum(axis=1))[:, None]
            products = sums @ vectors[offered].T
            products = products.toarray() if sparse.issparse(products) else products
            cosines = products / np.maximum(lengths, 1e-9)
            scores[shown.places(rows)] = cosines[candidates.rows, offered_index]
        return scores

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        self._encoded(corpus, articles)

    def save(self, folder: Path) -> None:
        pass

    @classmethod
    def load(cls, folder: Path, config: ContentConfig, device: str) -> Self:
        return cls(device)

    def _encoded(self, corpus: Corpus, articles: np.ndarray) -> _TextVectors:
        vectors = self._vectors.get(corpus)
        if vectors is None:
            vectors = self._vectors.setdefault(corpus, _TextVectors(corpus, self.device))
        vectors.encode(corpus, articles)
        return vectors
