"""Exploration: in some feeds, one place is a trial of a young article that few have been shown.

The draw is a hash of the reader and their number of feeds, so a replay draws the same. Every feed
that could have had a trial logs each article's propensity: the chance that it had of being shown.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from recommend.behaviour.histories import Reader
from recommend.behaviour.stream import DAY
from recommend.feed.candidates import Candidates
from recommend.feed.filters import Filter
from recommend.feed.reasons import Reason, item
from recommend.feed.request import Recommendation
from recommend.feed.similarity import Repeats
from recommend.feed.snapshot import FeedContext
from recommend.feed.wording import Writer

# The share of feeds that have a trial, and its place, counting from 0.
TRIAL_SHARE, TRIAL_PLACE = 0.2, 2
# Trials begin when the site has logged this many feeds in a day. Otherwise they teach nothing.
FEWEST_FEEDS = 20
# A trial ends at this age, or when an average article would have had this many clicks.
OLDEST, ENOUGH_CLICKS = DAY, 5
# One feed draws among at most this many articles. That bounds the time of comparing their stories.
MOST_IN_A_DRAW = 10

T = TypeVar("T")


@dataclass(frozen=True)
class Draw:
    """What exploration does to one feed."""

    article: int | None
    """None if the feed stays as it is."""
    places: list[int]
    """The article takes the first. Those there move down these places, and the last drops out."""
    propensities: list[float]
    """For each place of the feed that is served."""

    def applied_to(self, feed: list[T], trial: T) -> list[T]:
        served = feed.copy()
        for place, moved in zip(
            self.places, [trial, *(feed[n] for n in self.places)], strict=False
        ):
            served[place] = moved
        return served


def draw_trial(
    candidates: Candidates, allowed: Filter, shown: Sequence[int], pinned: Collection[int] = ()
) -> Draw | None:
    """None if this feed could have no trial. The articles in `pinned` keep their places."""
    context, reader = candidates.context, candidates.reader
    places = [n for n in range(TRIAL_PLACE, len(shown)) if shown[n] not in pinned]
    if not (reader.id and places and context.click_rates.feeds >= FEWEST_FEEDS):
        return None
    if not len(waiting := _waiting(context, reader, allowed, shown)):
        return None
    # The articles of the feed rule out their stories, as those of an earlier page do.
    repeats = Repeats(
        context, reader, waiting, np.append(allowed.excluded, shown), allowed.disliked
    )
    stories = context.articles.stories
    # Nor may a trial come before an earlier article of its story in the graph.
    apart = ~np.isin(stories[waiting], stories[shown]) | (stories[waiting] == 0)
    left = np.flatnonzero(apart & ~repeats.out_of_order)
    if not (eligible := [int(waiting[n]) for n in left.tolist() if repeats.check(n) is not None]):
        return None
    propensities = [1.0] * len(shown)
    if (chance := _uniform(reader)) >= TRIAL_SHARE:
        propensities[places[-1]] = 1 - TRIAL_SHARE
        return Draw(None, places, propensities)
    propensities[places[0]] = TRIAL_SHARE / len(eligible)
    return Draw(eligible[int(chance / TRIAL_SHARE * len(eligible))], places, propensities)


def with_trial(
    context: FeedContext, items: list[Recommendation], draw: Draw
) -> list[Recommendation]:
    if draw.article is None:
        return items
    served = draw.applied_to(items, item(context, draw.article, 0, Reason(Writer()("trial"))))
    # Scores stay with their places, so that they still give the order.
    return [replace(new, score=old.score) for new, old in zip(served, items, strict=True)]


def _waiting(
    context: FeedContext, reader: Reader, allowed: Filter, shown: Sequence[int]
) -> np.ndarray:
    """The young articles with the least exposure, among those that are new to this reader."""
    index, rates, pool = context.articles, context.click_rates, context.pool.articles
    young = pool[index.dated[pool] & (index.dates[pool] > context.now - OLDEST)]
    if not len(young):
        return young
    young = young[(rates.expected[young] < ENOUGH_CLICKS) & allowed(young)]
    young = young[~allowed.demoted(young)]
    seen = {id for feed in reader.latest_feeds for id in feed.article_ids}
    seen.update(index.ids[article] for article in shown)
    # Articles with about the same exposure take turns, in an order that changes with the time.
    young = np.random.default_rng(int(rates.until)).permutation(young)
    young = young[np.argsort(rates.expected[young].astype(int), kind="stable")]
    unseen = [article for article in young.tolist() if index.ids[article] not in seen]
    return np.array(unseen[:MOST_IN_A_DRAW], dtype=np.int64)


def _uniform(reader: Reader) -> float:
    """A number from 0 up to 1 that is the same in every process."""
    digest = hashlib.blake2b(f"trial {reader.feed_count} {reader.id}".encode(), digest_size=6)
    return int.from_bytes(digest.digest()) / 2**48
