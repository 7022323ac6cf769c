"""The interface that every model implements, with its inputs and results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from recommend.behaviour.impressions import Impressions
from recommend.behaviour.protocols import Question
from recommend.behaviour.trends import Trends
from recommend.checkpoints import Checkpoints
from recommend.dataset import Corpus
from recommend.feed.candidates import Candidates
from recommend.feed.snapshot import FeedSnapshot

if TYPE_CHECKING:
    from recommend.neural.distributed import DistributedGroup

# The parts into which `Model.explain` splits a score. A feed's reasons come from these.
SIGNALS = (
    "text",  # Similar in text to the reader's reads.
    "graph",  # Related to those reads by entities.
    "ties",  # Related to them by a stated relation between entities.
    "story",  # A later article of a story that the reader has followed.
    "event",  # Reports an event that the reader has read about.
    "category",  # In a category that the reader reads.
    "readers",  # Read by similar readers, or after the same reads.
    "trend",  # Clicked often lately.
    "fresh",  # Newly published.
    "appeal",  # Liked by readers in general.
    "other",  # Never shown as a reason.
)


@dataclass(frozen=True)
class TrainingData:
    """The input of `Model.fit`."""

    trends: Trends
    """Counted from the training logs only."""
    impressions: Impressions
    """Each has at least one click and one non-click."""
    validation_from: float
    """Impressions from this time on are the validation set. Infinite if they would be too few."""
    seed: int
    device: str
    snapshot: Callable[[], FeedSnapshot]
    """Gives all logs as a feed sees them, to replay the impressions' clicks on."""
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    group: "DistributedGroup | None" = None
    """The processes of a data-parallel training, if there are several."""

    @cached_property
    def train_rows(self) -> np.ndarray:
        return np.delete(np.arange(len(self.impressions)), self.validation_rows)

    @cached_property
    def validation_rows(self) -> np.ndarray:
        return np.flatnonzero(self.impressions.times >= self.validation_from)


@dataclass(frozen=True)
class FitResult:
    epochs: int = 0
    validation_auc: float | None = None
    device: str = "cpu"


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray
    signals: dict[str, np.ndarray]
    """What each signal adds to the scores. The keys are from `SIGNALS`.

    Only differences between the candidates of one impression mean anything.
    """


class Model(ABC):
    Config: ClassVar[type]
    """A frozen dataclass with a default for every field."""
    personal: ClassVar[bool] = True
    """Whether the score depends on the reader's history."""
    reads_text: ClassVar[bool] = True
    """Whether training needs the articles, and not just their ids in a log."""
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each ablation, such as `no-graph`, the settings that turn its part off."""

    @classmethod
    def capacity(cls, config: Any) -> float:
        """The most candidates that it can train on. A longer log is cut to its latest part."""
        return np.inf

    @classmethod
    @abstractmethod
    def fit(cls, training: TrainingData, config: Any) -> tuple[Self, FitResult]: ...

    @abstractmethod
    def score(self, question: Question) -> np.ndarray:
        """One score for each of `question.impressions.shown.values`. Higher is better."""

    def explain(self, question: Question) -> Scored:
        """The scores, split into signals."""
        scores = self.score(question)
        return Scored(scores, {"text" if self.personal else "trend": scores})

    def score_next_click(self, candidates: Candidates, explain: bool) -> Scored | None:
        """A feed's scores, in the unit of `recommend.feed.rank`.

        None if the model was not trained for that. The feed then uses `explain`.
        """
        return None

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:  # noqa: B027
        """Encode these articles in advance, so that scoring them later has low latency."""

    def save_prepared(self, corpus: Corpus) -> None:  # noqa: B027
        """Keep the encoded articles in the workspace's cache, for the next start."""

    def preload(self, corpus: Corpus) -> None:  # noqa: B027
        """Load what only the encoding of a new article needs, so that the first need not wait."""

    def without(self, readers: set[str], articles: set[str]) -> Self | None:
        """A copy with these ids erased from its tables. None if it holds none of them."""
        return None

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, config: Any, device: str) -> Self: ...
