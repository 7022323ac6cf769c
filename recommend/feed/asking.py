"""Asking a model about several readers at once, which costs little more than asking about one."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
import polars as pl

from newsdata.tables import LONGEST_HISTORY
from recommend.behaviour.impressions import HOUR, UNLABELLED, Impressions
from recommend.behaviour.protocols import Question
from recommend.behaviour.trends import Trends
from recommend.feed.readers import Reader
from recommend.models.base import Model, Scored
from recommend.ragged import Ragged

# A longer list is scored by itself, so that nobody waits for it.
MOST_SHARED = 500


@dataclass(eq=False)
class _Asked:
    reader: str
    history: np.ndarray
    articles: np.ndarray
    answer: Scored | None = None


class Asking:
    """Threads that ask while the model is busy are answered together by the next of them."""

    def __init__(self, model: Model, trends: Trends, hour: int) -> None:
        self._model, self._trends, self._hour = model, trends, hour
        self._waiting: list[_Asked] = []
        self._busy = Lock()

    def ask(self, reader: Reader, articles: np.ndarray) -> Scored:
        asked = _Asked(reader.id, reader.read[-LONGEST_HISTORY:], articles)
        if len(articles) > MOST_SHARED:
            return self._answers([asked])[0]
        # Encoding can be slow, so each thread does its own first.
        self._model.prepare(self._trends.corpus, np.append(asked.history, articles))
        self._waiting.append(asked)
        with self._busy:
            if asked.answer is None:
                # If this fails, each of the others asks again in its own turn.
                taken = [self._waiting.pop() for _ in range(len(self._waiting))]
                together = [asked, *(o for o in taken if o is not asked and o.answer is None)]
                for one, answer in zip(together, self._answers(together), strict=True):
                    one.answer = answer
        assert asked.answer is not None
        return asked.answer

    def _answers(self, together: list[_Asked]) -> list[Scored]:
        history = _joined([asked.history for asked in together])
        shown = _joined([asked.articles for asked in together])
        readers, blank = [asked.reader for asked in together], [""] * len(together)
        times = [float(self._hour * HOUR)] * len(together)
        about = pl.DataFrame({"log": blank, "id": blank, "reader": readers, "time": times})
        labels = shown.with_values(np.full(len(shown.values), UNLABELLED))
        question = Question.live(self._trends, Impressions(about, history, shown, labels))
        whole = self._model.explain(question)
        return [
            Scored(whole.scores[own], {name: part[own] for name, part in whole.signals.items()})
            for own in map(slice, shown.starts, shown.starts + shown.lengths)
        ]


def _joined(rows: list[np.ndarray]) -> Ragged:
    return Ragged(np.concatenate(rows), np.array([len(row) for row in rows]))
