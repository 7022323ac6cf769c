from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from recommend.feed.asking import Asking
from recommend.feed.readers import Reader
from recommend.models.base import Scored
from recommend.models.popular import Popular
from tests.recommend.simulated import question_of

READERS = 4


class Crowded(Popular):
    """Scores an article by its number and its reader's read, once every reader has come."""

    def __init__(self, refused):
        self.arrived, self.refused, self.calls = Barrier(READERS), refused, []

    def prepare(self, corpus, articles):
        self.arrived.wait(timeout=60)

    def explain(self, question):
        history, shown = question.impressions.history, question.impressions.shown
        self.calls.append(len(shown))
        if len(self.calls) in self.refused:
            raise RuntimeError("refused")
        scores = 100.0 * history.values[shown.rows] + shown.values
        return Scored(scores, {"text": -scores})


@pytest.mark.parametrize("refused", [[], [1]], ids=["together", "after a failure"])
def test_readers_who_wait_together_each_get_their_own_scores(untrained, refused):
    model = Crowded(refused)
    asking = Asking(model, question_of(untrained).trends, hour=0)
    with ThreadPoolExecutor(READERS) as pool, asking._busy:
        asked = [
            pool.submit(asking.ask, Reader(f"u{n}", np.array([n])), np.arange(n + 1))
            for n in range(READERS)
        ]
        while len(asking._waiting) < READERS:
            assert not any(one.done() for one in asked)
    answers = {n: one.result() for n, one in enumerate(asked) if not one.exception()}
    assert (model.calls[0], len(answers)) == (READERS, READERS - len(refused))
    for n, answer in answers.items():
        assert answer.scores.tolist() == [100 * n + article for article in range(n + 1)]
        assert answer.signals["text"].tolist() == (-answer.scores).tolist()
