"""A reader's interests at one moment: by their own reads, and by what other readers did lately.

Candidate retrieval and the ranking features both use these, so they are computed once for a feed.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from recommend.behaviour.histories import Reader
from recommend.behaviour.stream import HOUR, VISIT_GAP, latest
from recommend.feed.snapshot import FeedContext
from recommend.matrices import summed

# This many of the latest reads shape candidates, features and reasons.
RECENT_READS = 50
# A read counts half as much as one that is this many reads later.
HALF_LIFE_IN_READS = 15
# Transitions and co-reading are counted over clicks that decay with this half-life.
CO_READING_HALF_LIFE = 3 * HOUR
# Transitions are followed from this many reads. Each counts this share of the one after it.
FOLLOWED_READS, STEP_BACK = 8, 0.6


def recent_reads(context: FeedContext, read: np.ndarray) -> np.ndarray:
    """A click on an article that is not out yet must not put its title in a reason."""
    read = read[read < len(context.articles)]
    return latest(read[context.visible[read]], RECENT_READS)


class ContentProfile:
    """Dense vectors over the columns of the article index's sparse matrices."""

    def __init__(self, context: FeedContext, reader: Reader, topics: Sequence[int]) -> None:
        index = context.articles
        self.read = read = recent_reads(context, reader.read)
        fading = np.exp2(np.arange(1 - len(read), 1) / HALF_LIFE_IN_READS)
        self.weights = weights = fading * reader.weights(read)
        self.words = _unit(summed(index.words, read, weights))
        entities = summed(index.subjects, read, weights)
        entities[[topic for topic in topics if topic < len(index.graph)]] += 1
        self.entities = _unit(entities)
        known = np.flatnonzero(self.entities > 0)
        self.ties = summed(index.graph.ties, known, self.entities[known])
        """The entities that a stated relation joins to the reader's."""
        self.events = summed(index.events, read, weights)
        filed = np.bincount(index.categories[read], weights, index.category_count)
        filed[0] = 0
        self.categories = filed / (weights.sum() + 1)
        self._index = index

    def stories(self, articles: np.ndarray) -> np.ndarray:
        """For each article, the weight of the reads that came before it in its story."""
        index, stories = self._index, self._index.stories[self.read]
        weights = np.zeros(len(articles))
        followed = np.zeros(index.story_count, dtype=bool)
        followed[stories], followed[0] = True, False
        if len(found := followed[index.stories[articles]].nonzero()[0]):
            same = index.stories[articles[found], None] == stories
            later = index.dates[articles[found], None] > index.dates[self.read]
            weights[found] = (same & later) @ self.weights
        return weights


class CoReading:
    """Weights for the latest clicks of the window, by how they relate to one reader's reads."""

    def __init__(self, context: FeedContext, reader: Reader) -> None:
        self._decayed = context.recent.decayed(CO_READING_HALF_LIFE)
        clicks = context.recent.clicks
        self.clicks = clicks[len(clicks) - len(self._decayed) :]
        read = latest(reader.read, RECENT_READS)
        # 1 for the latest read, 2 for the one before it. The last cell stands for "no article".
        self._recency = np.zeros(len(context.articles.corpus) + 1, dtype=np.int8)
        self._recency[read] = np.arange(len(read), 0, -1)

    @cached_property
    def transitions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The clicks that came straight after one of the reader's latest articles, in one visit.

        Gives their rows, their weights, and whether each came after the reader's very last article.
        """
        recency = self._recency[self.clicks.previous]
        rows = np.flatnonzero((recency > 0) & (recency <= FOLLOWED_READS))
        rows = rows[self.clicks.gaps[rows] <= VISIT_GAP]
        return rows, self._decayed[rows] * STEP_BACK ** (recency[rows] - 1.0), recency[rows] == 1

    @cached_property
    def on_last_read(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and weights of the clicks on the reader's last article."""
        rows, recency = self._shared
        return rows[recency == 1], self._decayed[rows[recency == 1]]

    @cached_property
    def similar_readers(self) -> tuple[np.ndarray, np.ndarray]:
        """User-based collaborative filtering: each click's weight times its reader's similarity.

        The first similarity is by the last few reads, and the second by all the recent ones.
        """
        (rows, recency), clicks = self._shared, self.clicks
        # Sharing an article that everyone reads says little.
        rarity = 1 / np.sqrt(np.bincount(recency)[recency])
        others, back = np.unique(clicks.readers[rows], return_inverse=True)
        table = np.zeros(clicks.readers.max(initial=0) + 1, dtype=np.int32)
        table[others] = np.arange(1, len(others) + 1)
        whose, weights = table[clicks.readers], self._decayed / np.sqrt(clicks.ordinals)
        by_visit, by_history = (
            weights * np.bincount(back + 1, shared, 1).take(whose)
            for shared in (rarity * 0.5 ** (recency - 1.0), rarity)
        )
        return by_visit, by_history

    @cached_property
    def _shared(self) -> tuple[np.ndarray, np.ndarray]:
        recency = self._recency[self.clicks.articles]
        rows = np.flatnonzero(recency > 0)
        return rows, recency[rows]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.sqrt(np.einsum("i,i", vector, vector)) or 1)
