"""What every model does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from recommend.corpus import Corpus
from recommend.impressions import Impressions
from recommend.protocols import Question
from recommend.trends import Trends


@dataclass(frozen=True)
class Lesson:
    """What a model is trained on."""

    trends: Trends
    """Of the training logs alone."""
    impressions: Impressions
    """Each has a click and an article passed over."""
    check_from: float
    """The impressions from this time on decide when to stop. Infinite if there are too few."""
    seed: int
    device: str


@dataclass(frozen=True)
class Outcome:
    epochs: int = 0
    validation_auc: float | None = None
    device: str = "cpu"


class Model(ABC):
    Config: ClassVar[type]
    """A frozen dataclass with a default for every field."""
    personal: ClassVar[bool] = True
    """Whether the history has a say in the score."""

    @classmethod
    def capacity(cls, config: Any) -> float:
        """How many articles shown it can be trained on. Of a longer log, it gets the latest."""
        return np.inf

    @classmethod
    @abstractmethod
    def fit(cls, lesson: Lesson, config: Any) -> tuple[Self, Outcome]: ...

    @abstractmethod
    def score(self, question: Question) -> np.ndarray:
        """For each article shown, end to end; higher is better."""

    def nearest_reads(self, corpus: Corpus, articles: np.ndarray, read: np.ndarray) -> np.ndarray:
        """For each article, the read whose text the model finds clearly like it, or -1."""
        return np.full(len(articles), -1)

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, config: Any, device: str) -> Self: ...
