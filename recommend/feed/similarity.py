"""How alike two articles are, and whether they tell one story."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recommend.behaviour.histories import Reader
from recommend.behaviour.stream import DAY, HOUR
from recommend.features.profile import recent_reads
from recommend.feed.articles import ArticleIndex
from recommend.feed.snapshot import FeedContext

# Cosines of words from which two articles tell one story: alone, and if they are about the same
# entities too. From the last, one is a light rewrite of the other.
SAME_STORY, SAME_STORY_AND_NAMES, REWRITE = 0.35, 0.25, 0.85
SAME_NAMES = 0.5
HALVED_AFTER_DAYS = 10
# Of two on one story, the second is a sequel if it was published this much later. If it was not,
# and they have this cosine of words, it tells a reader of the first nothing new.
SEQUEL_HOURS, TWIN = 12, 0.55


@dataclass(frozen=True)
class Similarity:
    """Of one article to each of some others."""

    words: np.ndarray
    names: np.ndarray
    same_story: list[int]
    """The places of those on its story."""
    twins: list[int]
    """The places of those among them that are a second account of the same news."""


class Comparer:
    """Compares articles, one at a time, with a set of others. For one thread."""

    def __init__(self, index: ArticleIndex, others: np.ndarray) -> None:
        self._index = index
        self._dates, self._others, self._stories = index.dates, others, index.same_news[others]
        self._words, self._names = _Rows(index.words, others), _Rows(index.subjects, others)

    def __call__(self, article: int) -> Similarity:
        words, names = self._words.times(article), self._names.times(article)
        known = self.same_news(article)
        # There are seldom more than two, and so few are quicker one by one than as arrays.
        near = (known | (words >= SAME_STORY_AND_NAMES)).nonzero()[0].tolist()
        same = [
            n
            for n in near
            if known[n] or self._one_story(article, self._others[n], words[n], names[n])
        ]
        twins = [
            n
            for n in same
            if words[n] >= TWIN
            and abs(self._dates[self._others[n]] - self._dates[article]) <= SEQUEL_HOURS * HOUR
        ]
        return Similarity(words, names, same, twins)

    def same_news(self, article: int) -> np.ndarray:
        """A mask of those with its text, or with its news according to the graph's analytics."""
        return self._stories == self._index.same_news[article]

    def _one_story(self, one: int, other: int, words: float, names: float) -> bool:
        # One template filled with other names, such as two towns' forecasts, is not one story.
        if not names and self._index.named[one] and self._index.named[other]:
            return False
        days = float(self._dates[other] - self._dates[one]) / DAY
        least = SAME_STORY_AND_NAMES if names >= SAME_NAMES else SAME_STORY
        return float(words) * 0.5 ** ((days / HALVED_AFTER_DAYS) ** 2) >= least


class Repeats:
    """Finds the articles that would repeat news for a reader, or take a story backwards."""

    def __init__(
        self,
        context: FeedContext,
        reader: Reader,
        articles: np.ndarray,
        shown: np.ndarray,
        disliked: np.ndarray,
    ) -> None:
        """`shown` are the articles of earlier pages, and those that this page is sure to hold."""
        index, recent = context.articles, recent_reads(context, reader.read)
        self._index, self._articles = index, articles
        self._compared = np.concatenate([articles, recent, shown, disliked])
        self._compare = Comparer(index, self._compared)
        self.reads = slice(len(articles), len(articles) + len(recent))
        """The places of the recent reads in a `Similarity`. The articles come before them."""
        read = reader.read[reader.read < len(index)]
        known = later_in_story(index, articles, np.append(read[context.visible[read]], disliked))
        self.outdated = known >= 0
        """A mask of the articles that come before a read or disliked one in the graph's story."""
        later = np.where(self.outdated, known, later_in_story(index, articles, shown))
        self.out_of_order = later >= 0
        """The same mask, with the articles that come before a shown one too."""
        self.gave_way = {int(n): int(later[n]) for n in np.flatnonzero(self.out_of_order)}
        """For the place of each of those, and of each that `check` rules out, the cause."""

    def check(self, place: int) -> Similarity | None:
        """One of the articles compared with all, or None if its text rules it out."""
        index, article = self._index, self._articles[place]
        like = self._compare(article)
        if like.words[self.reads].max(initial=0) >= REWRITE:
            self.gave_way[place] = int(self._compared[self.reads][like.words[self.reads].argmax()])
            return None
        for n in (n for n in like.same_story if n >= self.reads.start):
            other = self._compared[n]
            dated = index.dated[article] and index.dated[other]
            earlier = dated and index.dates[article] < index.dates[other]
            if earlier or n in like.twins or n >= self.reads.stop:
                self.gave_way[place] = int(other)
                return None
        return like


def later_in_story(index: ArticleIndex, articles: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each article, the last of `others` in its story in the graph if that is later, or -1."""
    others = others[(index.stories[others] > 0) & index.dated[others]]
    if not len(others):
        return np.full(len(articles), -1)
    others = others[np.lexsort((index.dates[others], index.stories[others]))]
    stories = index.stories[articles]
    last = others[index.stories[others].searchsorted(stories, side="right") - 1]
    earlier = index.dated[articles] & (index.dates[articles] < index.dates[last])
    return np.where(earlier & (index.stories[last] == stories), last, -1)


class _Rows:
    def __init__(self, matrix: sparse.csr_array, rows: np.ndarray) -> None:
        self._matrix, self._rows = matrix, matrix[rows]
        self._dense = np.zeros(matrix.shape[1], dtype=matrix.dtype)

    def times(self, row: int) -> np.ndarray:
        cells = slice(self._matrix.indptr[row], self._matrix.indptr[row + 1])
        columns = self._matrix.indices[cells]
        self._dense[columns] = self._matrix.data[cells]
        products = self._rows @ self._dense
        self._dense[columns] = 0
        return products
