"""Feeds for tests."""

import numpy as np

from recommend.feed import Request
from recommend.feed.once import feed_once
from recommend.models.base import Scored
from recommend.models.popular import Popular


def feed(dataset, model=None, *, user_id=None, history=None, at=None, **asked):
    return feed_once(dataset, model, Request(**asked), user_id=user_id, history=history, at=at)


def ids(items):
    return [item.article_id for item in items]


class Dictated(Popular):
    """A model whose signals are given, as {article id: amount} for each."""

    personal = True

    def __init__(self, **signals):
        self.signals, self.asked = signals, []

    def explain(self, question):
        shown = question.trends.corpus.ids.gather(question.impressions.shown.values)
        self.asked.append(len(shown))
        signals = {
            name: np.array([amounts.get(id, 0.0) for id in shown])
            for name, amounts in self.signals.items()
        }
        return Scored(sum(signals.values(), np.zeros(len(shown))), signals)
