"""Ranking any number of impressions with a model, in batches of bounded memory."""

from dataclasses import dataclass

import numpy as np

from newsdata.errors import NewskgError
from newsdata.progress import Advance
from recommend.behaviour.protocols import Question
from recommend.metrics import ranks_of
from recommend.models.base import Model
from recommend.ragged import Ragged, batches

CANDIDATES_AT_ONCE = 1_000_000
IMPRESSIONS_AT_ONCE = 30_000


@dataclass(frozen=True)
class BatchRanker:
    name: str
    """The model's name, for messages."""
    model: Model

    def ranks(
        self, question: Question, advance: Advance, scores: np.ndarray | None = None
    ) -> Ragged:
        """The rank of each article shown. If `scores` is given, it is filled with the scores."""
        shown = question.impressions.shown
        ranks = np.empty(len(shown.values), dtype=np.int32)
        # Sorted by time, a batch covers few hours and few distinct articles.
        order = np.argsort(question.impressions.times, kind="stable")
        order = order[shown.lengths[order] > 0]
        for rows in batches(order, shown.lengths[order], CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE):
            part, places = self.model.score(question.take(rows)), shown.places(rows)
            if not np.isfinite(part).all():
                raise NewskgError(
                    f"'{self.name}' gives scores that are not numbers, so its training diverged. "
                    "Train it again with a lower learning rate."
                )
            ranks[places] = ranks_of(Ragged(part, shown.lengths[rows])).values
            if scores is not None:
                scores[places] = part
            advance(len(rows))
        return shown.with_values(ranks)


def top_of(articles: Ragged, ranks: Ragged, count: int) -> Ragged:
    """The `count` best articles of each row, best first."""
    best = ranks.values <= count
    top, places = articles.where(best), ranks.values[best] - 1
    ordered = np.empty_like(top.values)
    ordered[top.starts[top.rows] + places] = top.values
    return top.with_values(ordered)
