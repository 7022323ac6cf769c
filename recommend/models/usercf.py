"""`usercf`: user-based collaborative filtering with time decay.

A candidate's score is the summed similarity of those of the k nearest readers who read it. The
readers are counted from the logs as of each impression's hour, so a saved model holds only k.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from newsdata import progress
from recommend.behaviour.activity import Activity
from recommend.behaviour.protocols import Question
from recommend.metrics import auc, ranks_of
from recommend.models.base import Lesson, Model, Outcome, Scored
from recommend.models.neighbourhood import Neighbourhood, Readership
from recommend.models.popular import Popular

FILE = "usercf.json"
MOST_CHECKED = 10_000
# Far below any similarity, so that the trend orders only articles that the neighbours leave tied.
TIE_WEIGHT = 1e-9


@dataclass(frozen=True)
class UserCfConfig:
    alpha: float = 0.4
    """The weight of how recent two reads are, against how rare their article is."""
    neighbours: tuple[int, ...] = (10, 20, 50, 100, 200, 500, 1000)
    """The values of k that are tried. With too short a log to try them on, the middle one."""
    popular_ties: bool = True
    """Whether `popular` orders tied articles, such as all of a new reader's."""

    def __post_init__(self) -> None:
        if not 0 <= self.alpha <= 1:
            raise ValueError("alpha must be from 0 to 1")
        if min(self.neighbours, default=0) < 1:
            raise ValueError("neighbours must list numbers of at least 1")


@dataclass
class UserCf(Model):
    Config = UserCfConfig
    reads_text: ClassVar[bool] = False
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "no-decay": {"alpha": 0.0},
        "no-popular-ties": {"popular_ties": False},
    }

    config: UserCfConfig
    k: int
    _last: Neighbourhood | None = field(default=None, repr=False)
    """Feeds ask about the same hour again and again."""

    @classmethod
    def fit(cls, lesson: Lesson, config: UserCfConfig) -> tuple[Self, Outcome]:
        ks = sorted(config.neighbours)
        model = cls(config, ks[len(ks) // 2])
        late = np.flatnonzero(lesson.impressions.times >= lesson.check_from)
        if not len(late):
            return model, Outcome()
        checked = lesson.impressions.take(late[:: -(-len(late) // MOST_CHECKED)])
        # Live alone: the histories of a log of clicks run up to each click, as no frozen one does.
        question = Question.live(lesson.trends, checked)
        with progress.task("Choosing the number of neighbours"):
            tried = model._votes(question, ks) + model._ties(question)
        aucs = [auc(ranks_of(checked.shown.holding(s)), checked.clicked).mean() for s in tried]
        best = int(np.argmax(aucs))
        return cls(config, ks[best]), Outcome(validation_auc=round(100 * float(aucs[best]), 2))

    def score(self, question: Question) -> np.ndarray:
        return self.explain(question).scores

    def explain(self, question: Question) -> Scored:
        votes, ties = self._votes(question, [self.k])[0], self._ties(question)
        return Scored(votes + ties, {"readers": votes, "trend": ties})

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps({"k": self.k}), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, config: UserCfConfig, device: str) -> Self:
        return cls(config, json.loads((folder / FILE).read_text(encoding="utf-8"))["k"])

    def _votes(self, question: Question, ks: Sequence[int]) -> np.ndarray:
        impressions = question.impressions
        scores = np.zeros((len(ks), len(impressions.shown.values)))
        for hour in np.unique(question.known).tolist():
            rows = np.flatnonzero(question.known == hour)
            around = self._neighbourhood(question.trends.activity, hour)
            scores[:, impressions.shown.places(rows)] = around.scores(impressions.take(rows), ks)
        return scores

    def _ties(self, question: Question) -> np.ndarray:
        if self.config.popular_ties:
            return TIE_WEIGHT * Popular().score(question)
        return np.zeros(len(question.impressions.shown.values))

    def _neighbourhood(self, activity: Activity, hour: int) -> Neighbourhood:
        last = self._last
        if last is None or last.readership.activity is not activity:
            last = Neighbourhood(Readership(activity), hour, self.config.alpha)
        elif last.hour != hour:
            last = Neighbourhood(last.readership, hour, self.config.alpha)
        self._last = last
        return last
