"""What the top of each ranking holds: hits, variety, rarely read articles and new ones."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from recommend.batching import batches
from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import HOUR
from recommend.evaluation.results import Measures
from recommend.ragged import Ragged, renumbered
from recommend.text.terms import term_vectors

TAIL = 0.8
FRESH_HOURS = 24
# ILMD compares all pairs of a list.
LONGEST_FOR_ILMD = 100
PLACES_AT_ONCE = 4096


class TopLists:
    def __init__(
        self, activity: Activity, offered: np.ndarray, times: np.ndarray, cutoffs: Sequence[int]
    ) -> None:
        """For lists at these times, chosen from the articles `offered`."""
        self._available, self._times, self._cutoffs = activity.available, times, cutoffs
        corpus = activity.corpus
        offered = renumbered(offered)[0]
        reads = activity.reads["article"].filter(activity.reads["time"] <= times.max()).to_numpy()
        readers = np.bincount(reads, minlength=len(corpus))[offered]
        self._tail = offered[readers <= np.quantile(readers, TAIL, method="inverted_cdf")]
        self._with_text = offered[offered < corpus.stored]
        self._terms = term_vectors(corpus, self._with_text)
        self._stored = corpus.stored

    def measure(self, top: Ragged, hits: np.ndarray, clicks: np.ndarray, whole: bool) -> Measures:
        """`hits` marks the clicked ones in `top`, and `clicks` counts all of each list's clicks."""
        measures: Measures = {}
        for n in self._cutoffs:
            found = top.holding(hits).head(n).sums()
            own = {
                "precision": 100 * found / n,
                "recall": 100 * found / clicks,
                "f1": 200 * found / (n + clicks),
                **(self._variety(top.head(n)) if whole else {}),
            }
            measures |= {f"{name}@{n}": values for name, values in own.items()}
        return measures

    def _variety(self, top: Ragged) -> Measures:
        ages = np.maximum(self._times[top.rows] - self._available[top.values], 0) / HOUR
        fresh = top.holding(ages <= FRESH_HOURS).sums()
        return {
            "ilmd": 100 * self._least_distances(top),
            "tail_coverage": np.array(100 * np.isin(self._tail, top.values).mean()),
            "freshness": 100 * fresh / np.where(top.lengths, top.lengths, np.nan),
            "median_age": np.array(np.median(ages) if len(ages) else np.nan),
        }

    def _least_distances(self, lists: Ragged) -> np.ndarray:
        """1 - cosine of each list's two most alike texts; NaN if it has fewer than two."""
        lists = lists.where(lists.values < self._stored)
        lists = lists.holding(np.searchsorted(self._with_text, lists.values))
        distances = np.full(len(lists), np.nan)
        if lists.lengths.max() <= LONGEST_FOR_ILMD:
            several = np.flatnonzero(lists.lengths > 1)
            for rows in batches(several, lists.lengths[several], PLACES_AT_ONCE, PLACES_AT_ONCE):
                distances[rows] = np.maximum(1 - _nearest_pairs(self._terms, lists.take(rows)), 0)
        return distances


def _nearest_pairs(terms: sparse.csr_array, lists: Ragged) -> np.ndarray:
    """The greatest product of two of each list's rows of `terms`."""
    own = terms[lists.values]
    # Each list gets columns of its own, so that no pair of two lists is ever multiplied.
    keys = lists.rows.repeat(np.diff(own.indptr)) * terms.shape[1] + own.indices
    found, columns = np.unique(keys, return_inverse=True)
    apart = sparse.csr_array((own.data, columns, own.indptr), (own.shape[0], len(found)))
    pairs, greatest = sparse.triu(apart @ apart.T, k=1), np.zeros(len(lists), dtype=own.dtype)
    np.maximum.at(greatest, lists.rows[pairs.row], pairs.data)
    return greatest
