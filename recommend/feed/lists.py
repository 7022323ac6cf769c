"""The most read articles of the last day."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from recommend.behaviour.histories import Reader
from recommend.feed.articles import ArticleIndex
from recommend.feed.candidates import best_of
from recommend.feed.filters import Filter
from recommend.feed.reasons import Reasons, item
from recommend.feed.request import Recommendation, Request
from recommend.feed.similarity import Comparer
from recommend.feed.snapshot import NOTHING, FeedContext

CANDIDATES_A_PLACE = 10


def most_read(
    context: FeedContext, request: Request, reader: Reader | None = None
) -> list[Recommendation]:
    """By the clicks of the last day, without what the reader has read."""
    index, reasons = context.articles, Reasons(context, request, NOTHING, ())
    clicks = context.clicks_today * Filter(context, request, reader)(np.arange(len(index)))
    found = _one_a_story(index, best_of(clicks, CANDIDATES_A_PLACE * request.k))
    return [
        item(context, article, clicks[article], reasons.told(reasons.clicks(article)))
        for article in islice(found, request.k)
    ]


def _one_a_story(index: ArticleIndex, articles: np.ndarray) -> Iterator[int]:
    compare, told = Comparer(index, articles), np.zeros(len(articles), dtype=bool)
    for place, article in enumerate(articles.tolist()):
        if not told[place]:
            told[compare(article).same_story] = True
            yield article
