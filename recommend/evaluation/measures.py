"""Measuring one model on an evaluation set.

`ImpressionRanking` has the model order the articles that each impression showed. `FullRanking` has
it choose from all live articles. Both also measure the top N of each ranking, with `_TopN`.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from newsdata import progress
from recommend import metrics
from recommend.behaviour.activity import LIVE_HOURS, Activity
from recommend.behaviour.impressions import HOUR, UNLABELLED
from recommend.behaviour.protocols import Question
from recommend.evaluation.evaluation_set import EvaluationSet
from recommend.ragged import Ragged, among, batches, renumbered
from recommend.ranking import CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE, BatchRanker, top_of
from recommend.text.tokens import lengths_of, tfidf_vectors

logger = logging.getLogger(__name__)

Measures = dict[str, np.ndarray]
"""For each metric, a value for every list (NaN where undefined), or one value for all lists."""

# The long tail is the candidates with no more readers than this quantile.
TAIL_QUANTILE = 0.8
FRESH_HOURS = 24
# ILMD (intra-list minimum distance) compares all pairs of a list, so long lists are left out.
LONGEST_FOR_ILMD = 100
ILMD_ARTICLES_AT_ONCE = 16_384

# A reader with at most this many earlier clicks counts as a cold-start reader.
COLD_CLICKS = 5
COLD, WARM, UNSEEN = f"clicks_0-{COLD_CLICKS}", f"clicks_{COLD_CLICKS + 1}+", "unseen"

FULL = "full"
# By default, full ranking makes as many lists as this many scores allow.
SCORE_BUDGET = 5_000_000
FEWEST_LISTS = 100


class ImpressionRanking:
    """AUC, MRR and nDCG within each impression: overall, and for cold-start slices."""

    def __init__(self, test_set: EvaluationSet, cutoffs: Sequence[int]) -> None:
        self._question, self._cutoffs = test_set.question, cutoffs
        impressions, activity = test_set.question.impressions, test_set.question.trends.activity
        self.readers = test_set.readers
        ndcgs = (f"ndcg@{n}" for n in cutoffs)
        self.paired = ["auc", "mrr", *ndcgs, f"{COLD}.auc", f"{UNSEEN}.auc"]
        """The metrics for which paired differences between models are reported."""
        self._top_n = _TopN(activity, impressions.shown.values, impressions.times, cutoffs)
        logged = np.minimum(activity.first_shown, activity.first_read)
        self._unseen = (logged >= test_set.start)[impressions.shown.values]
        reads = impressions.history.lengths
        self._slices = {COLD: reads <= COLD_CLICKS, WARM: reads > COLD_CLICKS} | {
            f"clicks_{count}": reads == count for count in range(COLD_CLICKS + 1)
        }

    def measure(self, ranker: BatchRanker, complete: bool) -> Measures:
        """Unless `complete`, it leaves out the costly metrics that are not in `paired`."""
        impressions = self._question.impressions
        shown, clicked = impressions.shown, impressions.clicked
        task_name = f"Ranking with {ranker.name}, {self._question.protocol}"
        scores = np.empty(len(shown.values))
        with progress.task(task_name, len(shown)) as advance:
            ranks = ranker.ranks(self._question, advance, scores)
        _warn_of_ties(ranker.name, shown.with_values(scores))
        ranking = self._ranking(ranks, clicked)
        top, hits = (top_of(values, ranks, max(self._cutoffs)) for values in (shown, clicked))
        return {
            **ranking,
            **self._top_n.measure(top, hits.values > 0, impressions.chosen.lengths, complete),
            **(_pooled(scores, clicked) if complete else {}),
            **self._among_unseen(ranks, clicked),
            **{
                f"{scope}.{name}": np.where(inside, values, np.nan)
                for scope, inside in self._slices.items()
                for name, values in ranking.items()
            },
        }

    def _ranking(self, ranks: Ragged, clicked: Ragged) -> Measures:
        return {
            "auc": 100 * metrics.auc(ranks, clicked),
            "mrr": 100 * metrics.mrr(ranks, clicked),
            **{f"ndcg@{n}": 100 * metrics.ndcg(ranks, clicked, n) for n in self._cutoffs},
        }

    def _among_unseen(self, ranks: Ragged, clicked: Ragged) -> Measures:
        """Metrics for cold-start articles, which no log had named before the period.

        They are ranked only against one another. Otherwise a model would score well just by
        preferring every new article.
        """
        ranks, clicked = ranks.where(self._unseen), clicked.where(self._unseen)
        clicks = clicked.where(clicked.values > 0).lengths
        rows = np.flatnonzero((clicks > 0) & (clicks < clicked.lengths))
        ranks = metrics.ranks_of(ranks.with_values(-ranks.values).take(rows))
        measures = {}
        for name, values in self._ranking(ranks, clicked.take(rows)).items():
            measures[f"{UNSEEN}.{name}"] = everywhere = np.full(len(clicked), np.nan)
            everywhere[rows] = values
        return measures


class FullRanking:
    """The top N of all live articles, for logs of clicks that have no impressions.

    A few sampled negatives are far easier to beat than all articles. There is one list for each
    visit, which is one reader's clicks within one hour of the clock.
    """

    def __init__(self, test_set: EvaluationSet, cutoffs: Sequence[int], lists: int | None) -> None:
        rows, activity = np.flatnonzero(test_set.sampled), test_set.question.trends.activity
        clicks = test_set.question.impressions.take(rows)
        visits = (
            clicks.about.with_columns(row=rows, hour=clicks.hours, article=clicks.chosen.values)
            .sort("time", "reader", "article")
            .group_by("reader", "hour", maintain_order=True)
            .agg(pl.col("row").first(), "article")
        )
        hours, pool_of = np.unique(visits["hour"].to_numpy(), return_inverse=True)
        self._pools = _live_articles(activity, hours)
        order = np.random.default_rng(0).permutation(len(visits))
        if lists is None:
            affordable = self._pools.lengths[pool_of[order]].cumsum() <= SCORE_BUDGET
            lists = max(int(affordable.sum()), FEWEST_LISTS)
        chosen = np.sort(order[:lists])
        firsts, clicked = visits["row"].to_numpy()[chosen], visits["article"].gather(chosen)
        self._pool_of, self._question = pool_of[chosen], test_set.question.take(firsts)
        self._clicked = Ragged(clicked.explode().to_numpy(), lengths_of(clicked))
        self._longest = max(cutoffs)
        self.readers = test_set.readers[firsts]
        self.paired = [f"{FULL}.{m}@{n}" for n in cutoffs for m in ("precision", "recall", "f1")]
        candidates = self._pools.take(np.unique(self._pool_of)).values
        times = self._question.impressions.times
        self._top_n = _TopN(activity, candidates, times, cutoffs) if len(candidates) else None

    def measure(self, ranker: BatchRanker, complete: bool) -> Measures:
        """Unless `complete`, it leaves out the costly metrics that are not in `paired`."""
        if self._top_n is None:
            return {}
        visits, sizes, tops = np.arange(len(self.readers)), self._pools.lengths[self._pool_of], []
        task_name = f"Ranking all live articles with {ranker.name}, {self._question.protocol}"
        with progress.task(task_name, len(visits)) as advance:
            for rows in batches(visits, sizes, CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE):
                question = self._question_for(rows)
                ranks = ranker.ranks(question, advance)
                tops.append(top_of(question.impressions.shown, ranks, self._longest))
        top = Ragged.joined(tops)
        hits = _in_same_row(top, self._clicked)
        measures = self._top_n.measure(top, hits, self._clicked.lengths, complete)
        return {f"{FULL}.{name}": values for name, values in measures.items()}

    def _question_for(self, rows: np.ndarray) -> Question:
        """These visits as impressions that show every live article that the reader has not read."""
        question, live = self._question.take(rows), self._pools.take(self._pool_of[rows])
        shown = live.where(~_in_same_row(live, question.impressions.history))
        labels = shown.with_values(np.full(len(shown.values), UNLABELLED, dtype=np.int8))
        impressions = replace(question.impressions, shown=shown, clicked=labels)
        return replace(question, impressions=impressions)


class _TopN:
    """Metrics of each list's top N: accuracy, diversity, long-tail coverage and freshness."""

    def __init__(
        self, activity: Activity, candidates: np.ndarray, times: np.ndarray, cutoffs: Sequence[int]
    ) -> None:
        """`candidates` are all articles that a list may hold, and `times` has each list's time."""
        self._available, self._times, self._cutoffs = activity.available, times, cutoffs
        corpus = activity.corpus
        candidates = renumbered(candidates)[0]
        reads = activity.reads["article"].filter(activity.reads["time"] <= times.max()).to_numpy()
        readers = np.bincount(reads, minlength=len(corpus))[candidates]
        most_readers = np.quantile(readers, TAIL_QUANTILE, method="inverted_cdf")
        self._tail = candidates[readers <= most_readers]
        self._with_text = candidates[candidates < corpus.stored]
        self._terms = tfidf_vectors(corpus, self._with_text)
        self._stored = corpus.stored

    def measure(
        self, top: Ragged, hits: np.ndarray, clicks: np.ndarray, complete: bool
    ) -> Measures:
        """`hits` marks the clicked articles in `top`. `clicks` is each list's number of clicks."""
        measures: Measures = {}
        for n in self._cutoffs:
            found = top.with_values(hits).head(n).sums()
            own = {
                "precision": 100 * found / n,
                "recall": 100 * found / clicks,
                "f1": 200 * found / (n + clicks),
                **(self._beyond_accuracy(top.head(n)) if complete else {}),
            }
            measures |= {f"{name}@{n}": values for name, values in own.items()}
        return measures

    def _beyond_accuracy(self, top: Ragged) -> Measures:
        ages = np.maximum(self._times[top.rows] - self._available[top.values], 0) / HOUR
        fresh = top.with_values(ages <= FRESH_HOURS).sums()
        return {
            "ilmd": 100 * self._ilmd(top),
            "tail_coverage": np.array(100 * np.isin(self._tail, top.values).mean()),
            "freshness": 100 * fresh / np.where(top.lengths, top.lengths, np.nan),
            "median_age": np.array(np.median(ages) if len(ages) else np.nan),
        }

    def _ilmd(self, lists: Ragged) -> np.ndarray:
        """1 - the cosine of each list's two most similar texts; NaN if it has fewer than two."""
        lists = lists.where(lists.values < self._stored)
        lists = lists.with_values(np.searchsorted(self._with_text, lists.values))
        distances = np.full(len(lists), np.nan)
        if lists.lengths.max() <= LONGEST_FOR_ILMD:
            several = np.flatnonzero(lists.lengths > 1)
            sizes = lists.lengths[several]
            for rows in batches(several, sizes, ILMD_ARTICLES_AT_ONCE, ILMD_ARTICLES_AT_ONCE):
                distances[rows] = np.maximum(1 - _nearest_pairs(self._terms, lists.take(rows)), 0)
        return distances


def _nearest_pairs(terms: sparse.csr_array, lists: Ragged) -> np.ndarray:
    """For each list, the greatest dot product of two of its rows of `terms`."""
    own = terms[lists.values].tocsc()
    # Give each list its own columns, so that articles of different lists are never multiplied. A
    # term's rows are in order, so a new column starts wherever the term or the list changes.
    starts = np.diff(lists.rows[own.indices], prepend=-1, append=-1) != 0
    starts[own.indptr] = True
    # A term that only one article of its list has adds nothing.
    shared = ~(starts[:-1] & starts[1:])
    ends = np.append(np.flatnonzero(starts[:-1][shared]), shared.sum())
    cells = own.data[shared], own.indices[shared], ends
    apart = sparse.csc_array(cells, (own.shape[0], len(ends) - 1))
    pairs, greatest = (apart @ apart.T).tocoo(), np.zeros(len(lists), dtype=own.dtype)
    np.maximum.at(greatest, lists.rows[pairs.row], pairs.data * (pairs.row != pairs.col))
    return greatest


def _pooled(scores: np.ndarray, clicked: Ragged) -> Measures:
    auc, f1 = metrics.pooled(scores, clicked.values > 0)
    return {"pooled_auc": np.array(100 * auc), "pooled_f1": np.array(100 * f1)}


def _warn_of_ties(name: str, scores: Ragged) -> None:
    lowest, highest = (f.reduceat(scores.values, scores.starts) for f in (np.minimum, np.maximum))
    if (share := np.mean(lowest == highest)) > 0.5:
        logger.warning(
            "'%s' scores all candidates alike in %.0f%% of the impressions. Those keep the order "
            "of the log, so its figures say little about the model.",
            name,
            100 * share,
        )


def _live_articles(activity: Activity, hours: np.ndarray) -> Ragged:
    """For each hour, the articles published or clicked in the `LIVE_HOURS` before it starts."""
    (moments, articles), draws = activity.signs_of_life, np.random.default_rng(0)
    firsts, ends = np.searchsorted(moments, np.stack([hours - LIVE_HOURS, hours]) * HOUR)
    # Shuffle, because a tie goes to the article listed first and ids often follow age.
    pools = [
        draws.permutation(np.flatnonzero(np.bincount(articles[first:end])))
        for first, end in zip(firsts, ends, strict=True)
    ]
    return Ragged(np.concatenate(pools), np.array([len(pool) for pool in pools]))


def _in_same_row(articles: Ragged, others: Ragged) -> np.ndarray:
    """Marks the articles that are also in the same row of `others`."""
    width = max(articles.values.max(initial=0), others.values.max(initial=0)) + 1
    return among(articles.rows * width + articles.values, others.rows * width + others.values)
