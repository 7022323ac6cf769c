"""Candidate retrieval: the articles that are worth ranking, out of however many there are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from recommend.behaviour.histories import Reader
from recommend.behaviour.stream import DAY, HOUR, MINUTE
from recommend.features.next_click import next_click_features
from recommend.features.profile import ContentProfile, CoReading
from recommend.feed.snapshot import NOTHING, CandidatePool, FeedContext

CANDIDATES = 250
# How many candidates each source brings, for each one that `text` brings. When a source runs out,
# as `clicks` does on a quiet site, the others fill its places.
SOURCES = {
    "clicks": 24,
    "topic": 8,
    "fresh": 1.5,
    "text": 1,
    "graph": 1,
    "story": 1,
    "category": 0.5,
}
# The source `clicks` adds up an article's shares of the clicks at these half-lives, and of the
# clicks that relate to the reader's.
POPULARITY = {5 * MINUTE: 0.5, 30 * MINUTE: 0.5, 3 * HOUR: 0.3, 12 * HOUR: 0.1}
TRANSITIONS, SIMILAR_READERS = 1.0, 0.5
TIE_WEIGHT = 0.2
# A likeness to the reader's reads counts half for an article of this age.
RELATED_AGE = 3 * DAY

Allowed = Callable[[np.ndarray], np.ndarray]
"""Gives a mask of the articles that a request allows."""


@dataclass(frozen=True)
class Candidates:
    """The input of ranking: one reader's candidates at one moment."""

    context: FeedContext
    reader: Reader
    recent: np.ndarray
    """The reader's latest reads that a reason may name, oldest first."""
    articles: np.ndarray
    features: dict[str, np.ndarray | float]
    """From `next_click_features`."""
    topics: np.ndarray
    """The number of the followed topic that each is most about, or -1."""
    topic_strengths: np.ndarray
    """How much it is about that topic, from 0.5 to 1; or 0."""

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """[candidates, features]"""
        table = np.empty((len(names), len(self.articles)), dtype=np.float32)
        for row, name in zip(table, names, strict=True):
            row[:] = self.features[name]
        return table.T


def retrieve(
    context: FeedContext,
    pool: CandidatePool,
    reader: Reader,
    topics: Sequence[int],
    allows: Allowed,
    count: int,
    required: np.ndarray = NOTHING,
) -> Candidates:
    """The sources take turns to name their best, until there are `count` besides the `required`."""
    index, profile = context.articles, ContentProfile(context, reader, topics)
    co_reading, allowed = CoReading(context, reader), allows(pool.articles)
    fading = allowed / (1 + context.ages(pool.articles) / RELATED_AGE)
    merits = {"fresh": fading}
    if len(profile.read) or topics:
        merits["graph"] = fading * (pool.subjects @ (profile.entities + TIE_WEIGHT * profile.ties))
        merits["text"] = fading * (pool.words @ profile.words)
        merits["story"] = fading * profile.stories(pool.articles)
        merits["category"] = fading * profile.categories[index.categories[pool.articles]]
    if topics:
        strengths, about = _followed(context, pool.articles, topics)
        merits["topic"] = fading * strengths
    lists = {source: pool.articles[best_of(merit, count)] for source, merit in merits.items()}
    lists["clicks"] = _most_clicked(context, co_reading, allows, count)
    turns = [np.arange(len(found)) / SOURCES[source] for source, found in lists.items()]
    named = list(lists.values())
    for topic in topics:
        # A topic with few articles must not be crowded out by one with many.
        named.append(
            pool.articles[best_of(fading * (about == topic), count // 2 // len(topics) + 1)]
        )
        turns.append(np.zeros(len(named[-1])))
    in_turn = np.concatenate(named)[np.argsort(np.concatenate(turns), kind="stable")]
    articles, firsts = np.unique(in_turn[: count * len(named)], return_index=True)
    articles = articles[np.sort(np.argsort(firsts)[:count])]
    articles = np.union1d(articles, required) if len(required) else articles
    features = next_click_features(context, reader, articles, profile, co_reading)
    strengths, about = _followed(context, articles, topics)
    return Candidates(context, reader, profile.read, articles, features, about, strengths)


def best_of(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the greatest values above zero, the greatest first."""
    places = (values > 0).nonzero()[0]
    if len(places) > count:
        places = np.sort(places[np.argpartition(-values[places], count)[:count]])
    return places[np.argsort(-values[places], kind="stable")]


def _most_clicked(
    context: FeedContext, co_reading: CoReading, allows: Allowed, count: int
) -> np.ndarray:
    recent, articles = context.recent, context.recent.clicks.articles
    parts = [(recent.decayed(span), share) for span, share in POPULARITY.items()]
    parts += [(weights, SIMILAR_READERS) for weights in co_reading.similar_readers]
    votes = np.zeros(len(articles))
    for weights, share in parts:
        votes[len(votes) - len(weights) :] += weights * (share / (weights.sum() + 1e-9))
    rows, weights, _ = co_reading.transitions
    votes[len(votes) - len(co_reading.clicks) + rows] += TRANSITIONS * weights / (weights.sum() + 3)
    totals = np.bincount(articles, votes)[: len(context.articles)]
    totals[context.uncounted[context.uncounted < len(totals)]] = 0
    clicked = np.flatnonzero(totals > 0)
    return clicked[best_of(totals[clicked] * allows(clicked), count)]


def _followed(
    context: FeedContext, articles: np.ndarray, numbers: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """How much each article is about a followed topic, and which. A narrow one comes first."""
    strengths, about = np.zeros(len(articles)), np.full(len(articles), -1)
    if not numbers:
        return strengths, about
    topics = context.articles.topics
    for number in sorted(numbers, key=lambda number: -topics.articles.lengths[number]):
        if not len(own := topics.articles[number]):
            continue
        places = np.searchsorted(own, articles).clip(max=len(own) - 1)
        found = own[places] == articles
        salience = topics.salience[number][places[found]]
        strengths[found], about[found] = np.maximum(strengths[found], 0.5 + salience / 2), number
    return strengths, about
