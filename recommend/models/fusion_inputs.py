"""Turns a corpus and its impressions into the arrays that `fusion`'s network and trees read.

The features themselves are defined in `recommend.features`.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from newsdata import progress
from newsdata.tables import LONGEST_HISTORY
from recommend.behaviour.click_graph import around_reads, training_graphs
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.protocols import Question
from recommend.dataset import Corpus
from recommend.devices import choose_device
from recommend.features import content_features, feature_matrix, log_features
from recommend.features.plda import PldaProjection
from recommend.features.similarity import Columns, ImpressionLists, TextFeaturizer
from recommend.models.base import TrainingData
from recommend.models.embedding_cache import EmbeddingCache
from recommend.models.network_training import examples_of
from recommend.neural.arrays import ArticleArrays, Examples
from recommend.neural.batches import DeviceData
from recommend.neural.fusion import FusionConfig
from recommend.ragged import batches
from recommend.text.lexicon import Lexicon
from recommend.text.sentence_embeddings import SentenceEncoder, choose_encoder
from recommend.text.tokens import article_words

# Cross-fitting. A history may hold the clicks of its reader's earlier impressions, which are
# labels. So in training, each fold of readers gets a PLDA projection fitted on the other folds.
FOLDS = 4
# Limits on the memory that computing one batch of features takes.
CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE = 200_000, 4000


@dataclass
class FusionInputs:
    """Computes `fusion`'s inputs, and caches what depends on a single article."""

    config: FusionConfig
    lexicon: Lexicon
    encoder: SentenceEncoder | None
    device: torch.device

    def __post_init__(self) -> None:
        text = TextFeaturizer(self.lexicon.words, self.encoder, self.config.words, str(self.device))
        self._text = text
        self.vectors = EmbeddingCache(lambda *which: torch.from_numpy(text.vectors(*which)))
        self.terms = EmbeddingCache(lambda *which: torch.from_numpy(text.terms(*which)))

    @classmethod
    def fit(cls, training: TrainingData, config: FusionConfig, articles: np.ndarray) -> Self:
        """`articles` are all those in the training impressions and their histories."""
        corpus, device = training.trends.corpus, choose_device(training.device)
        # The encoder comes first, so that a failed download is reported before any long work.
        name = choose_encoder(corpus.dataset.sentence_encoder, corpus.dataset.articles)
        encoder = None
        if name and config.sentences:
            encoder = SentenceEncoder.fit(name, corpus, articles, str(device))
            # Fill the cache now. Otherwise a reader's first feed would wait to encode the history.
            encoder.vectors(corpus, corpus.positions(corpus.logged), str(device))
        return cls(config, Lexicon.fit(corpus, config, training.seed, device), encoder, device)

    def for_training(
        self, training: TrainingData, lists: ImpressionLists, advance: progress.Advance
    ) -> tuple[PldaProjection | None, DeviceData, list[str]]:
        """The PLDA projection of all readers, the network's data, and the features' names."""
        trends, impressions, config = training.trends, training.impressions, self.config
        corpus, shown = trends.corpus, impressions.shown
        folds = impressions.about["reader"].rank("dense").to_numpy() % FOLDS
        plda, *plda_by_fold = self._fit_plda(training, lists, folds)
        cutoff = min(training.validation_from, impressions.times.max())
        stale = Question.stale(trends, impressions, cutoff)
        questions, features = (stale, Question.live(trends, impressions)), None
        for fold, fold_plda in enumerate(plda_by_fold):
            own = np.flatnonzero(folds == fold)
            for rows in batches(own, shown.lengths[own], CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE):
                part = lists_of(impressions.take(rows), config.history)
                content = self.content_features(corpus, part, fold_plda)
                for head, question in enumerate(questions):
                    columns = content | self.log_features(question.take(rows))
                    if features is None:
                        shape = len(questions), len(shown.values), len(columns)
                        features = np.empty(shape, dtype=np.float32)
                    features[head, shown.places(rows)] = feature_matrix(list(columns.values()))
                advance(len(rows))
        click_graph = around_reads(
            *training_graphs(trends.activity.reads, impressions.hours, config.followers),
            impressions.history.tail(config.history),
            lambda nodes: self.node_vectors(corpus, nodes),
        )
        popularity = self.popularity(stale)
        examples = Examples(
            lists.history, lists.shown, impressions.clicked, features, popularity, click_graph
        )
        data = DeviceData(self.arrays(corpus, lists.articles), examples, self.device)
        return plda, data, list(columns)

    def content_features(
        self, corpus: Corpus, lists: ImpressionLists, plda: PldaProjection | None
    ) -> Columns:
        vectors = self.vectors.of(corpus, lists.articles).numpy()
        terms = self.terms.of(corpus, lists.articles).numpy()
        return content_features(corpus, lists, self._text, vectors, terms, plda, self.config.graph)

    def log_features(self, question: Question) -> Columns:
        return log_features(question, self.config.trend, self.config.graph)

    def arrays(self, corpus: Corpus, articles: np.ndarray) -> ArticleArrays:
        """The input of the news encoder."""
        sentences = self._text.sentences(self.vectors.of(corpus, articles).numpy())
        return replace(self.lexicon.arrays(corpus, articles, self.config), sentences=sentences)

    def signatures(self, corpus: Corpus) -> np.ndarray:
        return self.lexicon.signatures(corpus, self.config)

    def node_vectors(self, corpus: Corpus, articles: np.ndarray) -> np.ndarray:
        """Mean word embeddings for the click graph, which is too large for sentence embeddings."""
        return self.lexicon.words.embed(article_words(corpus, articles, self.config.words))

    def popularity(self, question: Question) -> np.ndarray:
        """The popularity of each read that the network is given."""
        return question.popularity(question.impressions.history.tail(self.config.history))

    def _fit_plda(
        self, training: TrainingData, lists: ImpressionLists, folds: np.ndarray
    ) -> list[PldaProjection | None]:
        """A projection from all readers, then for each fold one from the other folds' readers."""
        if not self.config.tastes:
            return [None] * (1 + FOLDS)
        rows = training.impressions.latest_of_each_reader()
        vectors = self.vectors.of(training.trends.corpus, lists.articles).numpy()
        histories = (
            lists.full_history.take(rows[folds[rows] != fold]) for fold in range(-1, FOLDS)
        )
        return [PldaProjection.fit(vectors, part, self.config.tastes) for part in histories]


def lists_of(impressions: Impressions, history: int) -> ImpressionLists:
    articles, examples = examples_of(impressions, max(history, LONGEST_HISTORY))
    reads = examples.history
    return ImpressionLists(articles, reads, reads.tail(history), examples.shown)
