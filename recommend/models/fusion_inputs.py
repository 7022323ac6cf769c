"""From a newsroom to what `fusion`'s network, heads and trees read."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from newsdata.tables import LONGEST_HISTORY
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.protocols import Question
from recommend.dataset import Corpus
from recommend.devices import choose_device
from recommend.features import (
    Columns,
    TextFeaturizer,
    counted_features,
    graph_features,
    taste_features,
)
from recommend.features.plda import PldaProjection
from recommend.models.base import TrainingData
from recommend.models.embedding_cache import EmbeddingCache
from recommend.models.network_training import examples_of
from recommend.neural.arrays import ArticleArrays
from recommend.neural.fusion import FusionConfig
from recommend.ragged import Ragged
from recommend.text.lexicon import Lexicon
from recommend.text.sentence_embeddings import SentenceEncoder, choose_encoder
from recommend.text.tokens import article_words


@dataclass(frozen=True)
class Lists:
    """Histories and candidates, as places in `articles`."""

    articles: np.ndarray
    whole: Ragged
    history: Ragged
    """The end of the `whole` one."""
    shown: Ragged


def numbered(impressions: Impressions, history: int) -> Lists:
    articles, examples = examples_of(impressions, max(history, LONGEST_HISTORY))
    return Lists(articles, examples.history, examples.history.tail(history), examples.shown)


@dataclass
class FusionInputs:
    config: FusionConfig
    lexicon: Lexicon
    encoder: SentenceEncoder | None
    device: torch.device

    def __post_init__(self) -> None:
        describer = TextFeaturizer(
            self.lexicon.words, self.encoder, self.config.words, str(self.device)
        )
        self._describer = describer
        self._vectors = EmbeddingCache(lambda *which: torch.from_numpy(describer.vectors(*which)))
        self.terms = EmbeddingCache(lambda *which: torch.from_numpy(describer.terms(*which)))

    @classmethod
    def fit(cls, training: TrainingData, config: FusionConfig, articles: np.ndarray) -> Self:
        """`articles` are those of the training's lists."""
        corpus, device = training.trends.corpus, choose_device(training.device)
        # First, so that an encoder that cannot be had fails before any long work.
        name = choose_encoder(corpus.dataset.sentence_encoder, corpus.dataset.articles)
        encoder = None
        if name and config.sentences:
            encoder = SentenceEncoder.fit(name, corpus, articles, str(device))
            # Or else the first feeds would each wait for their reader's history to be encoded.
            encoder.vectors(corpus, corpus.positions(corpus.logged), str(device))
        return cls(config, Lexicon.fit(corpus, config, training.seed, device), encoder, device)

    def vectors(self, corpus: Corpus, articles: np.ndarray) -> np.ndarray:
        return self._vectors.of(corpus, articles).numpy()

    def gists(self, corpus: Corpus, articles: np.ndarray) -> np.ndarray:
        """Of the click graph's nodes, which are too many to give each a sentence vector."""
        return self.lexicon.words.embed(article_words(corpus, articles, self.config.words))

    def arrays(self, corpus: Corpus, articles: np.ndarray) -> ArticleArrays:
        sentences = self._describer.sentences(self.vectors(corpus, articles))
        return replace(self.lexicon.arrays(corpus, articles, self.config), sentences=sentences)

    def interests(self, corpus: Corpus, lists: Lists, tastes: PldaProjection | None) -> Columns:
        """How the candidates match the history, which no hour or protocol changes."""
        articles, history, shown = lists.articles, lists.history, lists.shown
        vectors, terms = self.vectors(corpus, articles), self.terms.of(corpus, articles).numpy()
        columns = self._describer.text_features(vectors, terms, history, shown)
        if tastes:
            columns |= taste_features(tastes, vectors, lists.whole, history, shown)
        if self.config.graph:
            columns |= graph_features(corpus, articles, history, shown)
        return columns

    def counts(self, question: Question) -> Columns:
        return counted_features(question, self.config.trend, self.config.graph)

    def popularity(self, question: Question) -> np.ndarray:
        """Of each read that the network is given."""
        return question.popularity(question.impressions.history.tail(self.config.history))
