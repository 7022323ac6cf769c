"""What the top of each ranking holds: hits, variety, rarely read articles and new ones."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import HOUR
from recommend.evaluation.results import Measures
from recommend.ragged import Ragged
from recommend.text.terms import term_vectors

TAIL = 0.8
FRESH_HOURS = 24
# ILMD compares all pairs of a list.
LONGEST_FOR_ILMD = 100
PLACES_AT_ONCE = 512


class TopLists:
    def __init__(
        self, activity: Activity, offered: np.ndarray, times: np.ndarray, cutoffs: Sequence[int]
    ) -> None:
        """For lists at these times, chosen from the articles `offered`."""
        self._available, self._times, self._cutoffs = activity.available, times, cutoffs
        corpus = activity.corpus
        offered = np.flatnonzero(np.bincount(offered))
        reads = activity.reads.filter(pl.col("time") <= times.max())["article"].to_numpy()
        readers = np.bincount(reads, minlength=len(corpus))[offered]
        self._tail = offered[readers <= np.quantile(readers, TAIL, method="inverted_cdf")]
        self._with_text = offered[offered < corpus.stored]
        self._terms = term_vectors(corpus, self._with_text)
        self._stored = corpus.stored

    def measure(self, top: Ragged, hits: np.ndarray, clicks: np.ndarray) -> Measures:
        """`hits` marks the clicked ones in `top`, and `clicks` counts all of each list's clicks."""
        ages = np.maximum(self._times[top.rows] - self._available[top.values], 0) / HOUR
        measures: Measures = {}
        for n in self._cutoffs:
            within = top.columns < n
            head, found = top.where(within), top.holding(hits & within).sums()
            fresh = head.holding(ages[within] <= FRESH_HOURS).sums()
            measures |= {
                f"precision@{n}": 100 * found / n,
                f"recall@{n}": 100 * found / clicks,
                f"f1@{n}": 200 * found / (n + clicks),
                f"ilmd@{n}": 100 * self._least_distances(head),
                f"tail_coverage@{n}": np.array(100 * np.isin(self._tail, head.values).mean()),
                f"freshness@{n}": 100 * fresh / np.where(head.lengths, head.lengths, np.nan),
                f"median_age@{n}": np.array(np.median(ages[within]) if len(ages) else np.nan),
            }
        return measures

    def _least_distances(self, lists: Ragged) -> np.ndarray:
        """1 - cosine of each list's two most alike texts; NaN if it has fewer than two."""
        lists = lists.where(lists.values < self._stored)
        lists = lists.holding(np.searchsorted(self._with_text, lists.values))
        distances = np.full(len(lists), np.nan)
        if lists.lengths.max() > LONGEST_FOR_ILMD:
            return distances
        for length in np.unique(lists.lengths[lists.lengths > 1]).tolist():
            alike = np.flatnonzero(lists.lengths == length)
            one, other = np.triu_indices(length, 1)
            for rows in np.array_split(alike, -(-len(alike) * length // PLACES_AT_ONCE)):
                distinct, places = np.unique(lists.take(rows).values, return_inverse=True)
                vectors, places = self._terms[distinct], places.reshape(-1, length)
                cosines = (vectors @ vectors.T).toarray()[places[:, one], places[:, other]]
                distances[rows] = np.maximum(1 - cosines.max(axis=1), 0)
        return distances
