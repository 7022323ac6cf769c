"""A wrapper that moves a loaded model to the CPU if its GPU fails or runs out of memory."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, NoReturn, TypeVar

import numpy as np

from recommend.behaviour.protocols import Question
from recommend.dataset import Corpus
from recommend.devices import with_cpu_fallback
from recommend.feed.candidates import Candidates
from recommend.models.base import Model, Scored, TrainingData

T = TypeVar("T")


class CpuFallback(Model):
    """Falls back only for the device `auto`. If the user named a GPU, its failure is an error."""

    def __init__(self, load: Callable[[str], Model], device: str) -> None:
        """`load` takes a device's name, and loads the model on that device."""
        self._load, self._lock = load, Lock()
        self._device, self._model = with_cpu_fallback(device, lambda on: (on, load(on)))
        self.personal = self._model.personal  # type: ignore[misc]

    def score(self, question: Question) -> np.ndarray:
        return self._run(lambda model: model.score(question))

    def explain(self, question: Question) -> Scored:
        return self._run(lambda model: model.explain(question))

    def score_next_click(self, candidates: Candidates, explain: bool) -> Scored | None:
        return self._run(lambda model: model.score_next_click(candidates, explain))

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        self._run(lambda model: model.prepare(corpus, articles))

    def save_prepared(self, corpus: Corpus) -> None:
        self._run(lambda model: model.save_prepared(corpus))

    def preload(self, corpus: Corpus) -> None:
        self._run(lambda model: model.preload(corpus))

    def save(self, folder: Path) -> None:
        self._model.save(folder)

    @classmethod
    def fit(cls, training: TrainingData, config: Any) -> NoReturn:
        raise NotImplementedError

    @classmethod
    def load(cls, folder: Path, config: Any, device: str) -> NoReturn:
        raise NotImplementedError

    def _run(self, work: Callable[[Model], T]) -> T:
        return with_cpu_fallback(self._device, lambda device: work(self._on(device)))

    def _on(self, device: str) -> Model:
        with self._lock:
            if device == "cpu" and self._device != "cpu":
                self._device, self._model = device, self._load(device)
            return self._model
