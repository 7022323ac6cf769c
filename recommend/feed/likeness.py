"""How alike two articles are, and whether they tell one story."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recommend.feed.edition import Edition

# Cosines of words from which two articles tell one story: alone, and if they are about the same
# entities too. From the last, one is a light rewrite of the other.
SAME_STORY, SAME_STORY_AND_NAMES, REWRITE = 0.35, 0.25, 0.85
SAME_NAMES = 0.5
HALVED_AFTER_DAYS = 10


@dataclass(frozen=True)
class Likeness:
    """Of one article to each of some others."""

    words: np.ndarray
    names: np.ndarray
    same_story: np.ndarray


class Comparer:
    """Compares articles, one at a time, with a set of others. For one thread."""

    def __init__(self, edition: Edition, others: np.ndarray) -> None:
        self._archive = archive = edition.archive
        self._dates, self._other_dates = edition.dates, edition.dates[others]
        self._words, self._names = _Rows(archive.words, others), _Rows(archive.subjects, others)
        self._named, self._stories = archive.named[others], archive.stories[others]

    def __call__(self, article: int) -> Likeness:
        words, names = self._words.times(article), self._names.times(article)
        days = (self._other_dates - self._dates[article]) / 86_400
        near = words * np.exp2(-((days / HALVED_AFTER_DAYS) ** 2))
        same = near >= np.where(names >= SAME_NAMES, SAME_STORY_AND_NAMES, SAME_STORY)
        if self._archive.named[article]:
            # One template filled with other names, such as two towns' forecasts, is not one story.
            same &= (names > 0) | ~self._named
        return Likeness(words, names, same | (self._stories == self._archive.stories[article]))


class _Rows:
    def __init__(self, matrix: sparse.csr_array, rows: np.ndarray) -> None:
        self._matrix, self._rows = matrix, matrix[rows]
        self._dense = np.zeros(matrix.shape[1], dtype=matrix.dtype)

    def times(self, row: int) -> np.ndarray:
        cells = slice(*self._matrix.indptr[row : row + 2])
        columns = self._matrix.indices[cells]
        self._dense[columns] = self._matrix.data[cells]
        products = self._rows @ self._dense
        self._dense[columns] = 0
        return products
