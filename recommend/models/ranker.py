"""`RankerModel` wraps a `Ranker` network as a model. The short subclasses are here too.

The networks themselves are in `recommend.neural`.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from recommend.behaviour.protocols import Question
from recommend.dataset import Corpus
from recommend.devices import choose_device
from recommend.models.base import FitResult, Model, Scored, TrainingData
from recommend.models.embedding_cache import EmbeddingCache
from recommend.models.network_training import (
    examples_of,
    load_weights,
    pretrain_on_histories,
    save_weights,
    seeded,
    train_on_validation,
    train_with_early_stopping,
)
from recommend.neural.ancnn import Ancnn, AncnnConfig
from recommend.neural.arrays import NO_ARTICLES, NO_EXAMPLES, Examples
from recommend.neural.batches import DeviceData
from recommend.neural.dkn import Dkn, DknConfig
from recommend.neural.naml import Naml, NamlConfig
from recommend.neural.network import Ranker, encode, score_in_batches
from recommend.neural.nrms import Nrms, NrmsConfig
from recommend.neural.settings import ChannelConfig
from recommend.neural.sub_attention import SubAttention, SubAttentionConfig
from recommend.text.lexicon import Lexicon


class RankerModel(Model):
    """Prepares the network's arrays from a corpus, and trains, scores, saves and loads it."""

    Network: ClassVar[Callable[..., Ranker]]
    """Takes the config and the word embeddings. With a `ChannelConfig`, also the relations'."""

    def __init__(self, config: Any, lexicon: Lexicon, device: torch.device) -> None:
        self.config, self.lexicon, self.device = config, lexicon, device
        self.network = self.build().to(device).eval()
        self._embeddings = EmbeddingCache(self._encode, partial(lexicon.signatures, config=config))

    def build(self) -> Ranker:
        words, shifts = self.lexicon.start_vectors()
        vectors = (words, shifts) if isinstance(self.config, ChannelConfig) else (words,)
        return type(self).Network(self.config, *vectors)

    @classmethod
    def untrained(
        cls, training: TrainingData, config: Any, lexicon: Lexicon, device: torch.device
    ) -> Self:
        return cls(config, lexicon, device)

    @classmethod
    def fit(cls, training: TrainingData, config: Any) -> tuple[Self, FitResult]:
        device = choose_device(training.device)
        lexicon = Lexicon.fit(training.trends.corpus, config, training.seed, device)
        with seeded(training.seed, device):
            model = cls.untrained(training, config, lexicon, device)
            network, data = model.network, model.device_data(training)
            pretrain_on_histories(network, data, training, config)
            state = train_with_early_stopping("Training", network, data, training, config)
            if state.best_epochs:
                train_on_validation(network, data, training, config)
        network.eval().remember(data, np.arange(len(training.impressions)))
        return model, FitResult(state.best_epochs, state.best_auc, str(device))

    def examples(self, question: Question) -> tuple[np.ndarray, Examples]:
        """The articles that a question uses, and its impressions as indices into that array."""
        return examples_of(question.impressions, self.config.history)

    def training_examples(self, training: TrainingData) -> tuple[np.ndarray, Examples]:
        return examples_of(training.impressions, self.config.history)

    def device_data(self, training: TrainingData) -> DeviceData:
        articles, examples = self.training_examples(training)
        arrays = self.lexicon.arrays(training.trends.corpus, articles, self.config)
        return DeviceData(arrays, examples, self.device)

    def score(self, question: Question) -> np.ndarray:
        return self.explain(question).scores

    def explain(self, question: Question) -> Scored:
        network, parts = self.network, np.zeros((len(self.network.signals), 0), dtype=np.float32)
        if len(question.impressions.shown.values):
            articles, examples = self.examples(question)
            news = self._embeddings.of(question.trends.corpus, articles)
            data = DeviceData(NO_ARTICLES, examples, self.device)
            rows = np.arange(len(examples.shown))
            parts = score_in_batches(lambda batch: network.explain(news, batch), data, rows)
        return Scored(parts.sum(axis=0), dict(zip(network.signals, parts, strict=True)))

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        self._embeddings.add(corpus, articles)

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
        arrays = self.lexicon.arrays(corpus, articles, self.config)
        data = DeviceData(arrays, NO_EXAMPLES, self.device)
        return encode(self.network, data, np.arange(len(articles)))


class AncnnModel(RankerModel):
    Config = AncnnConfig
    Network = Ancnn
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "no-graph": {"graph": False},
        "no-propagation": {"hops": 0},
        "no-context": {"context": False},
        "no-gru": {"gru": False},
        "no-attention": {"attention": False},
    }


class SubAttentionModel(RankerModel):
    Config = SubAttentionConfig
    Network = SubAttention
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "no-self-attention": {"self_attention": False},
        "no-gru": {"gru": False},
    }


class NrmsModel(RankerModel):
    Config = NrmsConfig
    Network = Nrms


class NamlModel(RankerModel):
    Config = NamlConfig
    Network = Naml


class DknModel(RankerModel):
    Config = DknConfig
    Network = Dkn
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "no-graph": {"graph": False},
        "no-context": {"context": False},
    }
