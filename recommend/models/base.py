"""What every model does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from recommend.behaviour.impressions import Impressions
from recommend.behaviour.protocols import Question
from recommend.behaviour.trends import Trends
from recommend.checkpoints import Checkpoints
from recommend.dataset import Corpus

if TYPE_CHECKING:
    from recommend.neural.distributed import DistributedGroup

# Like the reader's reads in text, by entities or in category; read by similar readers or after the
# same reads; clicked lately; new; liked by readers at large; and what is never given as a reason.
SIGNALS = ("text", "graph", "category", "readers", "trend", "fresh", "appeal", "other")


@dataclass(frozen=True)
class TrainingData:
    """What a model is trained on."""

    trends: Trends
    """Of the training logs alone."""
    impressions: Impressions
    """Each has a click and an article passed over."""
    check_from: float
    """The impressions from this time on decide when to stop. Infinite if there are too few."""
    seed: int
    device: str
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    group: "DistributedGroup | None" = None
    """The processes that share a network's steps, if there are several."""


@dataclass(frozen=True)
class FitResult:
    epochs: int = 0
    validation_auc: float | None = None
    device: str = "cpu"


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray
    signals: dict[str, np.ndarray]
    """What each kind of evidence adds to the scores, by the names in `SIGNALS`.

    Only differences between the candidates of one impression mean anything.
    """


class Model(ABC):
    Config: ClassVar[type]
    """A frozen dataclass with a default for every field."""
    personal: ClassVar[bool] = True
    """Whether the history has a say in the score."""
    reads_text: ClassVar[bool] = True
    """Whether training needs the articles, and not just their ids in a log."""
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each part that can be left out, such as `no-graph`, the settings that do so."""

    @classmethod
    def capacity(cls, config: Any) -> float:
        """How many articles shown it can be trained on. Of a longer log, it gets the latest."""
        return np.inf

    @classmethod
    @abstractmethod
    def fit(cls, training: TrainingData, config: Any) -> tuple[Self, FitResult]: ...

    @abstractmethod
    def score(self, question: Question) -> np.ndarray:
        """For each article shown, end to end; higher is better."""

    def explain(self, question: Question) -> Scored:
        """The scores, and what raised them."""
        scores = self.score(question)
        return Scored(scores, {"text" if self.personal else "trend": scores})

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:  # noqa: B027
        """Encode these articles ahead, so that small questions about this corpus are quick."""

    def without(self, readers: set[str], articles: set[str]) -> Self | None:
        """The model with no trace of these ids in its tables, or None if it has none."""
        return None

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, config: Any, device: str) -> Self: ...
