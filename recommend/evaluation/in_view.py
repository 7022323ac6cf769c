"""Judging how a model orders the articles that each impression showed."""

import logging
from collections.abc import Sequence

import numpy as np

from newsdata import progress
from recommend import metrics
from recommend.evaluation.results import Measures
from recommend.evaluation.top_lists import TopLists
from recommend.evaluation.trial import Trial
from recommend.ragged import Ragged
from recommend.ranking import Ranker, top_of

logger = logging.getLogger(__name__)

COLD_CLICKS = 5
COLD, WARM, UNSEEN = f"clicks_0-{COLD_CLICKS}", f"clicks_{COLD_CLICKS + 1}+", "unseen"


class InView:
    def __init__(self, trial: Trial, cutoffs: Sequence[int]) -> None:
        self._question, self._cutoffs = trial.question, cutoffs
        impressions, activity = trial.question.impressions, trial.question.trends.activity
        self.readers = trial.readers
        self.paired = [
            "auc",
            "mrr",
            *(f"ndcg@{n}" for n in cutoffs),
            f"{COLD}.auc",
            f"{UNSEEN}.auc",
        ]
        """The measures whose differences between models are given."""
        self._lists = TopLists(activity, impressions.shown.values, impressions.times, cutoffs)
        logged = np.minimum(activity.first_shown, activity.first_read)
        self._unseen = (logged >= trial.start)[impressions.shown.values]
        reads = impressions.history.lengths
        self._slices = {COLD: reads <= COLD_CLICKS, WARM: reads > COLD_CLICKS} | {
            f"clicks_{count}": reads == count for count in range(COLD_CLICKS + 1)
        }

    def measure(self, ranker: Ranker, whole: bool) -> Measures:
        """Unless `whole`, it leaves out the costly measures that are never `paired`."""
        impressions = self._question.impressions
        shown, clicked = impressions.shown, impressions.clicked
        doing = f"Ranking with {ranker.name}, {self._question.protocol}"
        scores = np.empty(len(shown.values))
        with progress.task(doing, len(shown)) as advance:
            ranks = ranker.ranks(self._question, advance, scores)
        _warn_of_ties(ranker.name, shown.holding(scores))
        ranking = self._ranking(ranks, clicked)
        top, hits = (top_of(values, ranks, max(self._cutoffs)) for values in (shown, clicked))
        return {
            **ranking,
            **self._lists.measure(top, hits.values > 0, impressions.chosen.lengths, whole),
            **(_pooled(scores, clicked) if whole else {}),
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
        """Only unseen articles compete. Otherwise a liking for all new ones would score well."""
        ranks, clicked = ranks.where(self._unseen), clicked.where(self._unseen)
        clicks = clicked.where(clicked.values > 0).lengths
        rows = np.flatnonzero((clicks > 0) & (clicks < clicked.lengths))
        ranks = metrics.ranks_of(ranks.holding(-ranks.values).take(rows))
        measures = {}
        for name, values in self._ranking(ranks, clicked.take(rows)).items():
            measures[f"{UNSEEN}.{name}"] = everywhere = np.full(len(clicked), np.nan)
            everywhere[rows] = values
        return measures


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
