"""Judging a model's top N out of all live articles, for clicks that came with no impression.

A few drawn negatives are far easier to beat than everything that is out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from newsdata import progress
from recommend.batching import batches
from recommend.behaviour.activity import LIVE_HOURS, Activity
from recommend.behaviour.impressions import HOUR, UNLABELLED
from recommend.behaviour.protocols import Question
from recommend.evaluation.results import Measures
from recommend.evaluation.top_lists import TopLists
from recommend.evaluation.trial import Trial
from recommend.ragged import Ragged, among
from recommend.ranking import CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE, Ranker, top_of

FULL = "full"
# Unless the number of lists is given, it is what this many scores allow.
SCORES = 5_000_000
FEWEST_LISTS = 100


class FullRanking:
    """One list for a visit, which is a reader's clicks within one hour of the clock."""

    def __init__(self, trial: Trial, cutoffs: Sequence[int], lists: int | None) -> None:
        rows, activity = np.flatnonzero(trial.sampled), trial.question.trends.activity
        clicks = trial.question.impressions.take(rows)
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
            affordable = self._pools.lengths[pool_of[order]].cumsum() <= SCORES
            lists = max(int(affordable.sum()), FEWEST_LISTS)
        chosen = np.sort(order[:lists])
        firsts, wanted = visits["row"].to_numpy()[chosen], visits["article"].gather(chosen)
        self._pool_of, self._question = pool_of[chosen], trial.question.take(firsts)
        self._wanted = Ragged(wanted.explode().to_numpy(), wanted.list.len().to_numpy().astype(int))
        self._longest = max(cutoffs)
        self.readers = trial.readers[firsts]
        self.paired = [f"{FULL}.{m}@{n}" for n in cutoffs for m in ("precision", "recall", "f1")]
        offered = self._pools.take(np.unique(self._pool_of)).values
        times = self._question.impressions.times
        self._lists = TopLists(activity, offered, times, cutoffs) if len(offered) else None

    def measure(self, ranker: Ranker, whole: bool) -> Measures:
        """`whole` is as in `InView.measure`."""
        if self._lists is None:
            return {}
        visits, sizes, tops = np.arange(len(self.readers)), self._pools.lengths[self._pool_of], []
        doing = f"Ranking all live articles with {ranker.name}, {self._question.protocol}"
        with progress.task(doing, len(visits)) as advance:
            for rows in batches(visits, sizes, CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE):
                question = self._asking(rows)
                ranks = ranker.ranks(question, advance)
                tops.append(top_of(question.impressions.shown, ranks, self._longest))
        top = Ragged.joined(tops)
        hits = _among(top, self._wanted)
        measures = self._lists.measure(top, hits, self._wanted.lengths, whole)
        return {f"{FULL}.{name}": values for name, values in measures.items()}

    def _asking(self, rows: np.ndarray) -> Question:
        question, live = self._question.take(rows), self._pools.take(self._pool_of[rows])
        shown = live.where(~_among(live, question.impressions.history))
        labels = shown.holding(np.full(len(shown.values), UNLABELLED, dtype=np.int8))
        return replace(
            question, impressions=replace(question.impressions, shown=shown, clicked=labels)
        )


def _live_articles(activity: Activity, hours: np.ndarray) -> Ragged:
    """What came out or was clicked shortly before each hour. The hour's own clicks have no say."""
    (moments, articles), draws = activity.signs_of_life, np.random.default_rng(0)
    firsts, ends = np.searchsorted(moments, np.stack([hours - LIVE_HOURS, hours]) * HOUR)
    # Shuffled, since a tie goes to the article listed first and ids often follow age.
    pools = [
        draws.permutation(np.flatnonzero(np.bincount(articles[first:end])))
        for first, end in zip(firsts, ends, strict=True)
    ]
    return Ragged(np.concatenate(pools), np.array([len(pool) for pool in pools]))


def _among(articles: Ragged, others: Ragged) -> np.ndarray:
    """Which articles are in the same row of `others`."""
    width = max(articles.values.max(initial=0), others.values.max(initial=0)) + 1
    return among(articles.rows * width + articles.values, others.rows * width + others.values)
