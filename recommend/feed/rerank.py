"""From scores to a page: followed topics first, some variety, and each story once."""

from dataclasses import dataclass

import numpy as np

from recommend.behaviour.stream import HOUR
from recommend.feed.candidates import Candidates
from recommend.feed.similarity import REWRITE, SEQUEL_HOURS, Comparer

# What a candidate loses, in the unit of the scores: times its greatest similarity to an
# article above it, and at most for those above it in its category.
SIMILARITY, CATEGORY = 1.0, 0.3
# Each article in a category takes the loss this much of the rest of the way.
CATEGORY_STEP = 0.3
# A followed topic outweighs everything for a new reader. After this many reads it weighs a quarter
# as much, and it never weighs less than the floor.
TOPIC_READS, TOPIC_FLOOR = 2, 0.5


@dataclass(frozen=True)
class Pick:
    candidate: int
    """Its place among the candidates."""
    score: float
    followed: float
    """What a followed topic added to the score."""
    like_reads: np.ndarray
    """The cosine of its words with each read's."""


def rerank(candidates: Candidates, scores: np.ndarray, excluded: np.ndarray, k: int) -> list[Pick]:
    """Maximal marginal relevance: each pick is the best, given those above it."""
    articles, count, topics = candidates.articles, len(candidates.articles), candidates.topics
    index, read = candidates.context.articles, candidates.recent
    compared = np.concatenate([articles, read, excluded])
    compare, hours = Comparer(index, compared), index.dates[compared] / HOUR
    dated, categories = index.dated[articles], index.categories[articles]
    pull = 2 * (np.ptp(scores) + SIMILARITY + CATEGORY) / (1 + len(read) / TOPIC_READS) ** 2
    # Half of the pull wears off as a topic is served, so that topics take turns.
    steady = max(pull, TOPIC_FLOOR) * candidates.topic_strengths
    turn, scores = steady.copy(), scores.astype(np.float64)
    # Someone who reads nothing but sport does not tire of it.
    crowding = CATEGORY * (1 - candidates.features["category_share"])
    similarity, repeats = np.zeros(count), np.zeros(count)
    picks: list[Pick] = []
    while len(picks) < k:
        gains = scores + steady + turn - similarity - repeats
        best = int(gains.argmax())
        if gains[best] == -np.inf:
            break
        like, score, scores[best] = compare(articles[best]), scores[best], -np.inf
        like_reads = like.words[count : count + len(read)]
        rivals = [n for n in like.same_story if n < count and scores[n] > -np.inf]
        if like_reads.max(initial=0) >= REWRITE or any(
            n >= count + len(read) or n in like.twins for n in like.same_story if n >= count
        ):
            continue
        later = [n for n in rivals if dated[n] and hours[n] > hours[best] + SEQUEL_HOURS]
        if dated[best] and (sequels := [n for n in later if topics[n] == topics[best]]):
            scores[sequels] = np.maximum(scores[sequels], score)
            continue
        gain = min(gains[best], picks[-1].score if picks else np.inf)
        picks.append(Pick(best, gain, steady[best] + turn[best], like_reads))
        for rival in rivals:
            scores[rival] = -np.inf
        np.maximum(
            similarity, SIMILARITY / 2 * (like.words[:count] + like.names[:count]), out=similarity
        )
        if categories[best]:
            repeats += CATEGORY_STEP * (crowding - repeats) * (categories == categories[best])
        if topics[best] >= 0:
            turn[topics == topics[best]] /= 2
    return picks
