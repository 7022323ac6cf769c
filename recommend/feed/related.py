"""Related articles: what to offer beside one article."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from recommend.behaviour.histories import Reader
from recommend.behaviour.stream import DAY
from recommend.feed.candidates import TIE_WEIGHT, best_of
from recommend.feed.filters import Filter
from recommend.feed.lists import CANDIDATES_A_PLACE, one_a_story
from recommend.feed.paths import PathFinder
from recommend.feed.reasons import ALIKE, Reason, item, path_values
from recommend.feed.request import Recommendation, Request
from recommend.feed.similarity import REWRITE, Comparer
from recommend.feed.snapshot import NOTHING, FeedContext
from recommend.feed.wording import Writer
from recommend.matrices import summed

LEAST_RELATED = 0.05
# An article this many days from the one at hand needs twice the likeness.
RELATED_DAYS = 90


def related(
    context: FeedContext, article: int, reader: Reader | None, request: Request
) -> list[Recommendation]:
    """From the whole archive, by words and by the graph, without what the reader has read."""
    index, source, one = context.articles, np.array([article]), np.ones(1)
    words = index.words @ summed(index.words, source, one)
    interest = summed(index.subjects, source, one)
    entities = np.flatnonzero(interest > 0)
    interest += summed(index.graph.adjacency, entities, TIE_WEIGHT * interest[entities])
    scores = 0.6 * words + 0.4 * np.minimum(index.subjects @ interest, 1)
    other = (index.originals != index.originals[article]) & (words < REWRITE)
    allowed = Filter(context, request, reader)(np.arange(len(index)))
    scores *= allowed & other & (scores >= LEAST_RELATED)
    scores /= 1 + np.abs(index.dates - index.dates[article]) / (RELATED_DAYS * DAY)
    best = best_of(scores, CANDIDATES_A_PLACE * request.k)
    best = np.delete(best, Comparer(index, best)(article).twins)
    paths, write = PathFinder(index.facts, source, NOTHING, context.visible), Writer()

    def told() -> Iterator[Recommendation]:
        for found in one_a_story(index, best):
            path = paths.best(found)
            if path and not (path.through_hub and words[found] >= ALIKE):
                kind = "fact" if path.fact else "mention" if path.in_passing else "entity"
                why = write(f"related {kind}", **path_values(path))
                yield item(context, found, scores[found], Reason(why, path.fact))
            elif words[found] >= ALIKE / 2:
                yield item(context, found, scores[found], Reason(write("related text")))

    return list(islice(told(), request.k))
