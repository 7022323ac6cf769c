"""From scores to a page: followed topics first, some variety, and each story once and in order.

Two fixed rules use the feeds that were served: articles rise and fall with their click rates, and
sink for a reader who passes them over. A model could not learn these from clicks, since only what
was shown can be clicked.
"""

from dataclasses import dataclass

import numpy as np

from recommend.behaviour.click_rates import attention
from recommend.behaviour.stream import DAY, HOUR
from recommend.feed.candidates import Candidates
from recommend.feed.request import Request
from recommend.feed.similarity import SEQUEL_HOURS, Repeats, later_in_story

# What a candidate loses, in the unit of the scores: times its greatest similarity to an
# article above it, and at most for those above it in its category.
SIMILARITY, CATEGORY = 1.0, 0.3
# Each article in a category takes the loss this much of the rest of the way.
CATEGORY_STEP = 0.3
# A followed topic outweighs everything for a new reader. After this many reads it weighs a quarter
# as much, and it never weighs less than the floor.
TOPIC_READS, TOPIC_FLOOR = 2, 0.5
# What an article loses each time that the reader passes it over in the first place, after the first
# time. The loss halves in this many seconds.
PASSED_OVER, PASSED_OVER_HALF_LIFE = 0.6, DAY
# The weight of the logarithm of an article's clicks over its expected clicks.
CLICK_RATE = 2.0


@dataclass(frozen=True)
class Pick:
    candidate: int
    """Its place among the candidates."""
    score: float
    followed: float
    """What a followed topic added to the score."""
    like_reads: np.ndarray
    """The cosine of its words with each read's."""
    out_of_order: bool = False
    """Whether a later article of its story was shown first. Such picks only fill a short feed."""


def rerank(
    candidates: Candidates,
    scores: np.ndarray,
    shown: np.ndarray,
    k: int,
    request: Request,
) -> tuple[list[Pick], dict[int, int]]:
    """Maximal marginal relevance: each pick is the best, given those above it and the `shown`.

    It also gives, for each candidate that was left out or put last, the article that it gave way
    to. In a feed of the most read, the two rules that use the served feeds are off.
    """
    diversity, feedback, dropped = request.diversity, not request.most_read, dict[int, int]()
    articles, count, topics = candidates.articles, len(candidates.articles), candidates.topics
    index, read = candidates.context.articles, candidates.recent
    repeats = Repeats(candidates.context, candidates.reader, articles, shown, request.disliked)
    hours, discounts = index.dates[articles] / HOUR, feedback * impression_discounts(candidates)
    scores = scores + feedback * click_rate_lifts(candidates)
    dated, categories = index.dated[articles], index.categories[articles]
    spread = np.ptp(scores) + max(diversity, 1) * (SIMILARITY + CATEGORY)
    pull = 2 * spread / (1 + len(read) / TOPIC_READS) ** 2
    # Half of the pull wears off as a topic is served, so that topics take turns.
    steady = max(pull, TOPIC_FLOOR) * candidates.topic_strengths
    turn, scores = steady.copy(), np.where(repeats.outdated, -np.inf, scores)
    # Someone who reads nothing but sport does not tire of it.
    crowding = CATEGORY * (1 - candidates.features["category_share"])
    similarity, same_category = np.zeros(count), np.zeros(count)
    # The candidates that would take a story backwards wait until all others have run out.
    waiting, filling = repeats.out_of_order.copy(), False
    picks: list[Pick] = []
    while len(picks) < k:
        gains = scores + steady + turn - diversity * (similarity + same_category) - discounts
        gains[waiting] = -np.inf
        best = int(gains.argmax())
        if gains[best] == -np.inf:
            if filling:
                break
            waiting[:], filling = False, True
            continue
        like, score, scores[best] = repeats.check(best), scores[best], -np.inf
        if like is None:
            continue
        rivals = [n for n in like.same_story if n < count and scores[n] > -np.inf]
        later = [n for n in rivals if dated[n] and hours[n] > hours[best] + SEQUEL_HOURS]
        sequels = [n for n in later if topics[n] == topics[best] and not waiting[n]]
        if dated[best] and sequels:
            scores[sequels] = np.maximum(scores[sequels], score)
            dropped[best] = int(articles[sequels[0]])
            continue
        gain = min(gains[best], picks[-1].score if picks else np.inf)
        picks.append(
            Pick(best, gain, steady[best] + turn[best], like.words[repeats.reads], filling)
        )
        for rival in rivals:
            scores[rival], dropped[rival] = -np.inf, int(articles[best])
        if not filling and index.stories[articles[best]]:
            earlier = (later_in_story(index, articles, articles[[best]]) >= 0) & (gains > -np.inf)
            dropped |= dict.fromkeys(np.flatnonzero(earlier).tolist(), int(articles[best]))
            waiting |= earlier
        np.maximum(
            similarity, SIMILARITY / 2 * (like.words[:count] + like.names[:count]), out=similarity
        )
        if categories[best]:
            step = CATEGORY_STEP * (crowding - same_category)
            same_category += step * (categories == categories[best])
        if topics[best] >= 0:
            turn[topics == topics[best]] /= 2
    return picks, dropped | repeats.gave_way


def click_rate_lifts(candidates: Candidates) -> np.ndarray:
    context, articles = candidates.context, candidates.articles
    lifts = CLICK_RATE * context.click_rates.lifts[articles]
    return lifts * ~np.isin(articles, context.uncounted) if len(context.uncounted) else lifts


def impression_discounts(candidates: Candidates) -> np.ndarray:
    """What each candidate loses for having been in this reader's feeds, and not opened."""
    context, feeds = candidates.context, candidates.reader.latest_feeds
    if len(feeds) < 2:
        return np.zeros(len(candidates.articles))
    ids = context.articles.ids
    column = {ids[article]: n for n, article in enumerate(candidates.articles.tolist())}
    # [feeds, candidates], with a last column for all other articles.
    seen = np.zeros((len(feeds), len(column) + 1))
    lengths = [len(feed.article_ids) for feed in feeds]
    columns = [column.get(id, -1) for feed in feeds for id in feed.article_ids]
    rows = np.arange(len(feeds)).repeat(lengths)
    seen[rows, columns] = attention(np.arange(len(rows)) - rows.searchsorted(rows))
    ages = np.maximum(context.now - np.array([feed.time for feed in feeds]), 0)
    seen *= np.exp2(-ages / PASSED_OVER_HALF_LIFE)[:, None]
    # One showing costs nothing: the reader may have chosen another article first.
    return PASSED_OVER * (seen.sum(axis=0) - seen.max(axis=0))[:-1]
