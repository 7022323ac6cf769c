"""`popular`: the same ranking for everyone, by recent click rate and then newest first."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from recommend.behaviour.protocols import Question
from recommend.models.base import FitResult, Model, TrainingData

# Small enough that age only breaks ties between articles with similar click rates.
AGE_WEIGHT = 0.01


@dataclass(frozen=True)
class PopularConfig:
    """There is nothing to set."""


class Popular(Model):
    """It counts clicks when it scores, so it has nothing to train or save."""

    Config = PopularConfig
    personal = False

    @classmethod
    def fit(cls, training: TrainingData, config: PopularConfig) -> tuple[Self, FitResult]:
        return cls(), FitResult()

    def score(self, question: Question) -> np.ndarray:
        at, inverse = question.candidates.distinct()
        trends = question.trends
        return (trends.lift(at).mean(axis=1) - AGE_WEIGHT * np.log1p(trends.age(at)))[inverse]

    def save(self, folder: Path) -> None:
        pass

    @classmethod
    def load(cls, folder: Path, config: PopularConfig, device: str) -> Self:
        return cls()
