"""From scores to a page: followed topics first, some variety, and each story once."""

from dataclasses import dataclass

import numpy as np

from recommend.feed.edition import Edition
from recommend.feed.likeness import REWRITE, Comparer
from recommend.feed.recall import Candidates
from recommend.impressions import HOUR

# What a candidate loses, in standard deviations of the scores: times its greatest likeness to an
# article above it, and at most for those above it in its category.
LIKENESS, CATEGORY = 2.0, 1.0
# Each article in a category takes the loss this much of the rest of the way.
CATEGORY_STEP = 0.3
# A followed topic outweighs everything for a new reader. After this many reads it weighs a quarter
# as much, and it never weighs less than the floor.
TOPIC_READS, TOPIC_FLOOR = 2, 0.5
# An article gives its place to one on the same story that was published this much later.
SEQUEL_HOURS = 12
# One that is no later, and has this cosine of words with a read, tells its reader nothing new.
TWIN = 0.55


@dataclass(frozen=True)
class Pick:
    candidate: int
    """Its place among the candidates."""
    score: float
    followed: float
    """What a followed topic added to the score."""
    like_reads: np.ndarray
    """The cosine of its words with each read's."""


def rerank(
    edition: Edition,
    candidates: Candidates,
    scores: np.ndarray,
    read: np.ndarray,
    excluded: np.ndarray,
    k: int,
) -> list[Pick]:
    """Maximal marginal relevance: each pick is the best, given those above it."""
    articles, count = candidates.articles, len(candidates.articles)
    compare = Comparer(edition, np.concatenate([articles, read, excluded]))
    reads, others = slice(count, count + len(read)), slice(count + len(read), None)
    categories = edition.archive.corpus.categories[articles]
    dates = np.where(edition.archive.dated[articles], edition.dates[articles], np.nan)
    read_dates = edition.dates[read]
    pull = 2 * (np.ptp(scores) + LIKENESS + CATEGORY) / (1 + len(read) / TOPIC_READS) ** 2
    # Half of the pull wears off as a topic is served, so that topics take turns.
    steady = max(pull, TOPIC_FLOOR) * candidates.merits.get("topic", np.zeros(count))
    turn, scores = steady.copy(), scores.astype(np.float64)
    # Someone who reads nothing but sport does not tire of it.
    crowding = CATEGORY * (1 - candidates.merits.get("category", 0))
    likeness, repeats = np.zeros(count), np.zeros(count)
    picks: list[Pick] = []
    while len(picks) < k:
        gains = scores + steady + turn - LIKENESS * likeness - crowding * repeats
        best = int(np.argmax(gains))
        if gains[best] == -np.inf:
            break
        like, score, scores[best] = compare(articles[best]), scores[best], -np.inf
        same_day = np.abs(read_dates - edition.dates[articles[best]]) <= SEQUEL_HOURS * HOUR
        twins = like.words[reads] >= np.where(same_day & like.same_story[reads], TWIN, REWRITE)
        if like.same_story[others].any() or twins.any():
            continue
        sequels = like.same_story[:count] & (dates > dates[best] + SEQUEL_HOURS * HOUR)
        sequels &= np.isfinite(scores) & (candidates.topics == candidates.topics[best])
        if sequels.any():
            scores[sequels] = np.maximum(scores[sequels], score)
            continue
        gain = min(gains[best], picks[-1].score if picks else np.inf)
        picks.append(Pick(best, gain, steady[best] + turn[best], like.words[reads]))
        scores[like.same_story[:count]] = -np.inf
        likeness = np.maximum(likeness, (like.words[:count] + like.names[:count]) / 2)
        if categories[best]:
            repeats += CATEGORY_STEP * (1 - repeats) * (categories == categories[best])
        turn[candidates.topics == candidates.topics[best]] /= 2
    return picks
