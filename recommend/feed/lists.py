"""Lists that no model ranks: related articles, and the most read."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from recommend.feed.edition import Edition
from recommend.feed.likeness import REWRITE, Comparer
from recommend.feed.paths import PathFinder
from recommend.feed.pipeline import NOTHING, item
from recommend.feed.reasons import ALIKE, Evidence, Reason, Reasons, path_values
from recommend.feed.recall import NEIGHBOUR_WEIGHT, best_of
from recommend.feed.request import Recommendation, Request
from recommend.feed.texts import summed
from recommend.feed.timeline import DAY
from recommend.feed.wording import Writer, counted

CANDIDATES_A_PLACE = 10
LEAST_RELATED = 0.05
# An article this many days from the one at hand needs twice the likeness.
RELATED_DAYS = 90


def related(
    edition: Edition, article: int, k: int, seen: np.ndarray, gone: np.ndarray
) -> list[Recommendation]:
    """From the whole archive, by words and by the graph, without the `seen` or their copies."""
    archive, source, one = edition.archive, np.array([article]), np.ones(1)
    words = archive.words @ summed(archive.words, source, one)
    interest = summed(archive.subjects, source, one)
    entities = np.flatnonzero(interest > 0)
    adjacency = archive.corpus.graph.adjacency
    interest += summed(adjacency, entities, NEIGHBOUR_WEIGHT * interest[entities])
    scores = 0.6 * words + 0.4 * np.minimum(archive.subjects @ interest, 1)
    seen_texts, visible = np.zeros(len(archive), dtype=bool), edition.visible(gone)
    seen_texts[archive.originals[np.append(seen[seen < len(archive)], article)]] = True
    other = ~seen_texts[archive.originals] & (words < REWRITE)
    scores *= visible & other & (scores >= LEAST_RELATED)
    scores /= 1 + np.abs(edition.dates - edition.dates[article]) / (RELATED_DAYS * DAY)
    best = best_of(scores, CANDIDATES_A_PLACE * k)
    best = np.delete(best, Comparer(edition, best)(article).twins)
    paths, write = PathFinder(archive.facts, source, NOTHING, visible), Writer()

    def told() -> Iterator[Recommendation]:
        for found in _one_a_story(edition, best):
            path = paths.best(found)
            if path and not (path.through_hub and words[found] >= ALIKE):
                kind = "fact" if path.fact else "mention" if path.in_passing else "entity"
                why = write(f"related {kind}", **path_values(path))
                yield item(edition, found, scores[found], Reason(why, path.fact))
            elif words[found] >= ALIKE / 2:
                yield item(edition, found, scores[found], Reason(write("related text")))

    return list(islice(told(), k))


def most_read(edition: Edition, request: Request, gone: np.ndarray) -> list[Recommendation]:
    """By the clicks of the last day."""
    archive, clicks = edition.archive, edition.clicks_today * edition.visible(gone)
    if request.categories:
        wanted = archive.topics.filed_as(request.categories)
        clicks *= np.isin(archive.corpus.categories[: len(archive)], wanted)
    reasons = Reasons(edition, NOTHING, (), gone)
    found = _one_a_story(edition, best_of(clicks, CANDIDATES_A_PLACE * request.k))
    items = []
    for article in islice(found, request.k):
        few = Evidence("read", {"readers": counted(clicks[article], "reader")})
        why = reasons.told(reasons.trend(article) or few)
        items.append(item(edition, article, clicks[article], why))
    return items


def _one_a_story(edition: Edition, articles: np.ndarray) -> Iterator[int]:
    compare, told = Comparer(edition, articles), np.zeros(len(articles), dtype=bool)
    for place, article in enumerate(articles.tolist()):
        if not told[place]:
            told[compare(article).same_story] = True
            yield article
