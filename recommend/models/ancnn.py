"""`ancnn`: from a newsroom to the arrays of `recommend.neural.ancnn`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file

from recommend.corpus import Corpus
from recommend.devices import choose_device
from recommend.impressions import Impressions
from recommend.lexicon import Lexicon
from recommend.models.base import Lesson, Model, Outcome
from recommend.models.neural import (
    WEIGHTS,
    catch_up,
    examples_of,
    learn_from_histories,
    save_weights,
    seeded,
    teach,
)
from recommend.neural import loop
from recommend.neural.ancnn import Ancnn, AncnnConfig
from recommend.neural.batches import Data
from recommend.protocols import Question


@dataclass
class AncnnModel(Model):
    """It counts no clicks, so both protocols give it the same scores."""

    Config = AncnnConfig

    config: AncnnConfig
    lexicon: Lexicon
    network: Ancnn
    device: torch.device

    @classmethod
    def fit(cls, lesson: Lesson, config: AncnnConfig) -> tuple[Self, Outcome]:
        corpus, device = lesson.trends.corpus, choose_device(lesson.device)
        lexicon = Lexicon.fit(corpus, config, lesson.seed, device)
        with seeded(lesson.seed, device):
            network = Ancnn(config, *lexicon.start_vectors()).to(device)
            model = cls(config, lexicon, network, device)
            data = model.data(corpus, lesson.impressions)
            learn_from_histories(network, data, lesson, config)
            fitted = teach("Training", network, data, lesson, config)
            if fitted.epochs:
                catch_up(network, data, lesson, config)
        return model, Outcome(fitted.epochs, fitted.auc, str(device))

    def data(self, corpus: Corpus, impressions: Impressions) -> Data:
        articles, examples = examples_of(impressions, self.config.history)
        return Data(self.lexicon.arrays(corpus, articles, self.config), examples, self.device)

    def score(self, question: Question) -> np.ndarray:
        data = self.data(question.trends.corpus, question.impressions)
        return loop.score(self.network, data, np.arange(len(question.impressions)))[0]

    def nearest_reads(self, corpus: Corpus, articles: np.ndarray, read: np.ndarray) -> np.ndarray:
        return self.lexicon.nearest_reads(corpus, articles, read, self.config.words)

    def save(self, folder: Path) -> None:
        self.lexicon.save(folder)
        save_weights(self.network, folder)

    @classmethod
    def load(cls, folder: Path, config: AncnnConfig, device: str) -> Self:
        lexicon, chosen = Lexicon.load(folder), choose_device(device)
        network = Ancnn(config, *lexicon.start_vectors())
        network.load_state_dict(load_file(folder / WEIGHTS))
        return cls(config, lexicon, network.to(chosen), chosen)
