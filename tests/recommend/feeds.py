"""Feeds for tests."""

import numpy as np
import polars as pl

from newsdata.sql.events import EVENTS
from recommend.dataset import Corpus
from recommend.feed import Request
from recommend.feed.offline import recommend_offline
from recommend.feed.snapshot import FeedSnapshot
from recommend.models.base import Scored
from recommend.models.popular import Popular


def feed(dataset, model=None, *, user_id=None, history=None, at=None, **asked):
    snapshot, request = snapshot_of(dataset), Request(**asked)
    return recommend_offline(snapshot, model, request, user_id=user_id, history=history, at=at)


def snapshot_of(dataset):
    return FeedSnapshot.of(Corpus(dataset))


def events_of(*rows):
    """Live events, from the columns that each one has."""
    return pl.DataFrame([{"serial": n} | row for n, row in enumerate(rows, 1)], EVENTS)


def ids(items):
    return [item.article_id for item in items]


class Dictated(Popular):
    """A model whose signals are given, as {article id: amount} for each."""

    personal = True

    def __init__(self, **signals):
        self.signals, self.asked = signals, []

    def score_next_click(self, candidates, explain):
        shown = [candidates.context.articles.ids[article] for article in candidates.articles]
        self.asked.append(len(shown))
        signals = {
            name: np.array([amounts.get(id, 0.0) for id in shown])
            for name, amounts in self.signals.items()
        }
        # Ties go to the newer article.
        newer = 0.01 * candidates.features["age_fresh"]
        return Scored(sum(signals.values(), newer), signals)
