"""From scores to a page: followed topics first, some variety, and each story once."""

from dataclasses import dataclass

import numpy as np

from recommend.feed.edition import Edition
from recommend.feed.likeness import REWRITE, Comparer
from recommend.feed.recall import Candidates

# What a candidate loses, in standard deviations of the scores: times its greatest likeness to an
# article above it, and at most for those above it in its category.
LIKENESS, CATEGORY = 2.0, 1.0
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
    pull = 2 * (np.ptp(scores) + LIKENESS + CATEGORY) / (1 + len(read) / TOPIC_READS) ** 2
    # Half of the pull wears off as a topic is served, so that topics take turns.
    steady = max(pull, TOPIC_FLOOR) * candidates.merits.get("topic", np.zeros(count))
    turn, scores = steady.copy(), scores.astype(np.float64)
    likeness, repeats = np.zeros(count), np.zeros(count)
    picks: list[Pick] = []
    while len(picks) < k:
        gains = scores + steady + turn - LIKENESS * likeness - CATEGORY * repeats
        best = int(np.argmax(gains))
        if gains[best] == -np.inf:
            break
        like, scores[best] = compare(articles[best]), -np.inf
        if like.same_story[others].any() or (like.words[reads] >= REWRITE).any():
            continue
        picks.append(Pick(best, gains[best], steady[best] + turn[best], like.words[reads]))
        scores[like.same_story[:count]] = -np.inf
        likeness = np.maximum(likeness, (like.words[:count] + like.names[:count]) / 2)
        if categories[best]:
            repeats += CATEGORY_STEP * (1 - repeats) * (categories == categories[best])
        turn[candidates.topics == candidates.topics[best]] /= 2
    return picks
