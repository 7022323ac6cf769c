"""Most read: the list that needs no model, and the baseline that every model must beat."""

import numpy as np

from recommend.behaviour.stream import HALF_LIVES_KEPT, HOUR, MINUTE
from recommend.feed.candidates import Candidates, best_of
from recommend.feed.filters import Filter
from recommend.feed.snapshot import NOTHING, FeedContext
from recommend.models.base import Scored

# Clicks are counted at the first of these half-lives. The second only fills a list on a quiet site.
HALF_LIVES = 30 * MINUTE, 12 * HOUR


def most_read_lately(context: FeedContext, allowed: Filter, k: int) -> np.ndarray:
    """Up to `k` allowed articles: the most clicked first, and the newest if those run out."""
    index, chosen = context.articles, NOTHING
    for half_life in HALF_LIVES:
        counts = decayed_clicks(context, half_life)
        clicked = np.setdiff1d(np.flatnonzero(counts > 0), chosen, assume_unique=True)
        best = best_of(counts[clicked] * allowed(clicked), k - len(chosen))
        chosen = np.append(chosen, clicked[best])
        if len(chosen) == k:
            return chosen
    rest = np.setdiff1d(allowed.everything(), chosen, assume_unique=True)
    newest = np.argsort(-index.dates[rest], kind="stable")[: k - len(chosen)]
    return np.append(chosen, rest[newest])


def decayed_clicks(context: FeedContext, half_life: float = HALF_LIVES[0]) -> np.ndarray:
    """Of each article. It does not use `context.recent`, which on a busy site spans too little."""
    start, count = context.as_of - HALF_LIVES_KEPT * half_life, len(context.articles)
    clicks = context.snapshot.clicks.between(start, context.now)
    weights = clicks.weights * np.exp2((clicks.times - context.as_of) / half_life)
    counts = np.bincount(clicks.articles, weights, count)[:count]
    counts[context.uncounted] = 0
    return counts


def rank_most_read(candidates: Candidates) -> Scored:
    """Scores that put a feed's candidates in that order, so that all else about a feed holds.

    The n-th is taken to be 1/n as likely a click as the first (Zipf's law).
    """
    context, articles = candidates.context, candidates.articles
    in_order = most_read_lately(context, _Among(articles), len(articles))
    scores = np.empty(len(articles))
    scores[np.argsort(articles)] = -np.log1p(np.argsort(in_order))
    read = context.clicks_today[articles] > 0
    return Scored(scores, {"trend": 1.0 * read, "fresh": 1.0 * ~read})


class _Among(Filter):
    """Allows just these articles, which have passed a request's filter."""

    def __init__(self, articles: np.ndarray) -> None:
        self._articles = articles

    def __call__(self, articles: np.ndarray) -> np.ndarray:
        return np.isin(articles, self._articles)

    def everything(self) -> np.ndarray:
        return self._articles
