"""A model that is one network: from a newsroom to its arrays, and from its scores to signals."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from recommend.behaviour.protocols import Question
from recommend.corpus import Corpus
from recommend.devices import choose_device
from recommend.models.base import Lesson, Model, Outcome, Scored
from recommend.models.encoded import Encoded
from recommend.models.neural import (
    catch_up,
    examples_of,
    learn_from_histories,
    load_weights,
    save_weights,
    seeded,
    teach,
)
from recommend.neural.arrays import NO_ARTICLES, NO_EXAMPLES, Examples
from recommend.neural.batches import Data
from recommend.neural.knowledge import ChannelConfig
from recommend.neural.network import Ranker
from recommend.neural.scoring import encode, rank
from recommend.text.lexicon import Lexicon


class RankerModel(Model):
    Network: ClassVar[Callable[..., Ranker]]
    """Takes the config and the words' start vectors; with entity channels, the relations' too."""

    def __init__(self, config: Any, lexicon: Lexicon, device: torch.device) -> None:
        self.config, self.lexicon, self.device = config, lexicon, device
        self.network = self.build().to(device).eval()
        self._encoded = Encoded(self._encode)

    def build(self) -> Ranker:
        words, shifts = self.lexicon.start_vectors()
        vectors = (words, shifts) if isinstance(self.config, ChannelConfig) else (words,)
        return type(self).Network(self.config, *vectors)

    @classmethod
    def untrained(cls, lesson: Lesson, config: Any, lexicon: Lexicon, device: torch.device) -> Self:
        return cls(config, lexicon, device)

    @classmethod
    def fit(cls, lesson: Lesson, config: Any) -> tuple[Self, Outcome]:
        device = choose_device(lesson.device)
        lexicon = Lexicon.fit(lesson.trends.corpus, config, lesson.seed, device)
        with seeded(lesson.seed, device):
            model = cls.untrained(lesson, config, lexicon, device)
            network, data = model.network, model.training_data(lesson)
            learn_from_histories(network, data, lesson, config)
            fitted = teach("Training", network, data, lesson, config)
            if fitted.epochs:
                catch_up(network, data, lesson, config)
        network.eval().remember(data, np.arange(len(lesson.impressions)))
        return model, Outcome(fitted.epochs, fitted.auc, str(device))

    def examples(self, question: Question) -> tuple[np.ndarray, Examples]:
        """The articles that a question needs, and its impressions numbered among those."""
        return examples_of(question.impressions, self.config.history)

    def training_examples(self, lesson: Lesson) -> tuple[np.ndarray, Examples]:
        return examples_of(lesson.impressions, self.config.history)

    def training_data(self, lesson: Lesson) -> Data:
        articles, examples = self.training_examples(lesson)
        arrays = self.lexicon.arrays(lesson.trends.corpus, articles, self.config)
        return Data(arrays, examples, self.device)

    def score(self, question: Question) -> np.ndarray:
        return self.explain(question).scores

    def explain(self, question: Question) -> Scored:
        network, parts = self.network, np.zeros((len(self.network.signals), 0), dtype=np.float32)
        if len(question.impressions.shown.values):
            articles, examples = self.examples(question)
            news = self._encoded.of(question.trends.corpus, articles)
            data, rows = Data(NO_ARTICLES, examples, self.device), np.arange(len(examples.shown))
            parts = rank(lambda batch: network.explain(news, batch), data, rows)
        return Scored(parts.sum(axis=0), dict(zip(network.signals, parts, strict=True)))

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        self._encoded.add(corpus, articles)

    def save(self, folder: Path) -> None:
        self.lexicon.save(folder)
        save_weights(self.network, folder)

    @classmethod
    def load(cls, folder: Path, config: Any, device: str) -> Self:
        lexicon = Lexicon.load(folder)
        if (lexicon.entities is None) == getattr(config, "graph", False):
            raise ValueError("its vocabulary does not fit its settings")
        model = cls(config, lexicon, choose_device(device))
        model.network.load_state_dict(load_weights(folder))
        return model

    def _encode(self, corpus: Corpus, articles: np.ndarray) -> Tensor:
        data = Data(self.lexicon.arrays(corpus, articles, self.config), NO_EXAMPLES, self.device)
        return encode(self.network, data, np.arange(len(articles)))
