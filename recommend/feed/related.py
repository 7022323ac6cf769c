"""Related articles: what to offer beside one article, from the whole archive.

Inverted indexes of words and entities give a shortlist. It is ranked by sentence embeddings, words
and the graph together, and what is too weak is cut. `benchmarks.related` scores the result.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from recommend.behaviour.histories import Reader
from recommend.behaviour.stream import DAY
from recommend.feed.articles import ArticleIndex
from recommend.feed.candidates import TIE_WEIGHT, best_of
from recommend.feed.filters import Filter
from recommend.feed.lists import CANDIDATES_A_PLACE
from recommend.feed.paths import PathFinder
from recommend.feed.reasons import Reason, item, path_values, quotable
from recommend.feed.request import Recommendation, Request
from recommend.feed.similarity import REWRITE, Comparer
from recommend.feed.snapshot import NOTHING, FeedContext
from recommend.feed.wording import Writer
from recommend.matrices import row_products, summed

SHORTLIST = 150
# The shortlist is searched by this many of the article's heaviest words, and as many entities.
SEARCH_TERMS = 40
# Query expansion (pseudo-relevance feedback) uses this many of the best matches.
EXPANDED_BY = 2
# A missing embedding's cosine is estimated from the words': this many times it, up to the most.
# That is how the two relate in news, so one cut-off holds while an archive is being encoded.
ESTIMATE, MOST_ESTIMATED = 2.5, 0.6
# An article this many days from the one at hand needs twice the similarity to rank as high.
RELATED_DAYS = 90


@dataclass(frozen=True)
class RelatedConfig:
    """The cosine of sentence embeddings has the weight 1."""

    words: float = 1.5
    """The weight of the TF-IDF cosine."""
    graph: float = 0.4
    """The weight of shared entities and their neighbours."""
    expansion: float = 0.5
    """The weight of the similarity to the best matches. It orders a list, and admits nothing."""
    least: float = 0.5
    """The cut-off: an article that is less similar is not offered."""


DEFAULTS = RelatedConfig()


def related(
    context: FeedContext, article: int, reader: Reader | None, request: Request
) -> list[Recommendation]:
    """Without what the reader has read. There are fewer than `k` if no more are close enough."""
    index = context.articles
    allowed = Filter(context, request, reader)(np.arange(len(index)))
    paths = PathFinder(index.facts, np.array([article]), NOTHING, quotable(context, request))
    write = Writer()
    return [
        item(context, found, score, _why(index, article, found, paths, write))
        for found, score in nearest(index, article, allowed, request.k)
    ]


def nearest(
    index: ArticleIndex, article: int, allowed: np.ndarray, k: int, config: RelatedConfig = DEFAULTS
) -> list[tuple[int, float]]:
    """Up to `k` of the `allowed` articles with their scores, the best first."""
    allowed = allowed & (index.originals != index.originals[article])
    shortlist = _shortlist(index, article, allowed, max(SHORTLIST, CANDIDATES_A_PLACE * k), config)
    compare, similarity = Comparer(index, shortlist), _Similarity(index, shortlist, config)
    scores = similarity.to(np.array([article]), np.ones(1))
    scores[_repeats(compare, article)] = -np.inf
    close = scores >= config.least
    if len(best := best_of(np.where(close, scores, 0), EXPANDED_BY)):
        shares = scores[best] / scores[best].sum()
        scores += config.expansion * np.minimum(similarity.to(shortlist[best], shares), 1)
    scores /= 1 + np.abs(index.dates[shortlist] - index.dates[article]) / (RELATED_DAYS * DAY)

    def each_news_once() -> Iterator[tuple[int, float]]:
        for place in np.argsort(-scores, kind="stable"):
            if close[place]:
                found = int(shortlist[place])
                yield found, float(scores[place])
                close[_repeats(compare, found) | compare.same_news(found)] = False

    return list(islice(each_news_once(), k))


class _Similarity:
    """Of each article of a shortlist to some other articles."""

    def __init__(self, index: ArticleIndex, shortlist: np.ndarray, config: RelatedConfig) -> None:
        self._index, self._shortlist, self._config = index, shortlist, config
        self._vectors, self._encoded = index.embeddings.centred(shortlist)

    def to(self, sources: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """`shares` weigh the sources, and add up to 1."""
        index, shortlist, config = self._index, self._shortlist, self._config
        (words,) = row_products(index.words, shortlist, summed(index.words, sources, shares))
        (graph,) = row_products(index.subjects, shortlist, _entities(index, sources, shares))
        meaning = np.minimum(ESTIMATE * words, MOST_ESTIMATED)
        vectors, encoded = index.embeddings.centred(sources)
        if encoded.all() and self._encoded.any():
            meaning = np.where(self._encoded, self._vectors @ (shares @ vectors), meaning)
        return meaning + config.words * words + config.graph * np.minimum(graph, 1)


def _shortlist(
    index: ArticleIndex, article: int, allowed: np.ndarray, count: int, config: RelatedConfig
) -> np.ndarray:
    """The allowed articles that share the most words and entities; in a small archive, all."""
    if np.count_nonzero(allowed) <= count:
        return np.flatnonzero(allowed)
    source, one, rough = np.array([article]), np.ones(1), np.zeros(len(index), dtype=np.float32)
    for inverted, query, weight in (
        (index.by_word, summed(index.words, source, one), ESTIMATE + config.words),
        (index.by_entity, _entities(index, source, one), config.graph),
    ):
        terms = best_of(query, SEARCH_TERMS)
        rough += summed(inverted, terms, weight * query[terms])
    return best_of(rough * allowed, count)


def _entities(index: ArticleIndex, sources: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A weight for each entity that the sources mention, and a smaller one for its neighbours."""
    weights = summed(index.subjects, sources, shares)
    own = np.flatnonzero(weights > 0)
    return weights + summed(index.graph.adjacency, own, TIE_WEIGHT * weights[own])


def _repeats(compare: Comparer, article: int) -> np.ndarray:
    """A mask of the copies, rewrites and second accounts of an article. A follow-up is not one."""
    like = compare(article)
    repeats = like.words >= REWRITE
    repeats[like.twins] = True
    return repeats


def _why(index: ArticleIndex, article: int, found: int, paths: PathFinder, write: Writer) -> Reason:
    """A passing mention, or a name that is in very many articles, is not why two are related."""
    if index.stories[found] == index.stories[article] > 0:
        gap = index.dates[found] - index.dates[article]
        if not (gap and index.dated[found] and index.dated[article]):
            return Reason(write("related story"))
        return Reason(write("related story, later" if gap > 0 else "related story, earlier"))
    if (path := paths.best(found)) and not (path.through_hub or path.in_passing):
        kind = "related fact" if path.fact else "related entity"
        return Reason(write(kind, **path_values(path)), path.fact)
    return Reason(write("related text"))
