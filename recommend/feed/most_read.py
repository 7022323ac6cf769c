"""Most read: the list that needs no model, and the baseline that every model must beat."""

import numpy as np

from recommend.behaviour.stream import HOUR, MINUTE
from recommend.feed.candidates import best_of
from recommend.feed.filters import Filter
from recommend.feed.snapshot import NOTHING, FeedContext

# Clicks are counted at the first of these half-lives. The second only fills a list on a quiet site.
HALF_LIVES = 30 * MINUTE, 12 * HOUR


def most_read_lately(context: FeedContext, allowed: Filter, k: int) -> np.ndarray:
    """Up to `k` allowed articles: the most clicked first, and the newest if those run out."""
    index, recent, chosen = context.articles, context.recent, NOTHING
    for half_life in HALF_LIVES:
        weights = recent.decayed(half_life)
        articles = recent.clicks.articles[len(recent.clicks) - len(weights) :]
        counts = np.bincount(articles, weights)[: len(index)]
        clicked = np.setdiff1d(np.flatnonzero(counts > 0), chosen, assume_unique=True)
        best = best_of(counts[clicked] * allowed(clicked), k - len(chosen))
        chosen = np.append(chosen, clicked[best])
        if len(chosen) == k:
            return chosen
    rest = np.setdiff1d(allowed.everything(), chosen, assume_unique=True)
    newest = np.argsort(-index.dates[rest], kind="stable")[: k - len(chosen)]
    return np.append(chosen, rest[newest])
