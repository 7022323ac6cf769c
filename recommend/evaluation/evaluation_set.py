"""The test split: which impressions or clicks are evaluated, and how data leakage is kept out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from newsdata.errors import NewskgError
from newsdata.sql.events import SERVED
from recommend.behaviour.activity import Activity, named
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.protocols import Question
from recommend.behaviour.splits import HELD_OUT, bearing_on, end_starts, telling, when
from recommend.behaviour.trends import Trends
from recommend.dataset import Corpus, Dataset
from recommend.estimates import clusters_of
from recommend.replayed_feeds import logged_clicks, replayable
from recommend.versions import Card

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EvaluationSet:
    """The impressions that every model ranks under one protocol."""

    question: Question
    """Each of its impressions has both a clicked article and one that was not clicked."""
    start: float
    skipped: int
    """How many impressions were left out for lacking either."""
    sampled: np.ndarray
    """Marks the impressions that were made from a single click and sampled negatives."""

    @cached_property
    def readers(self) -> np.ndarray:
        """A number for each impression's reader."""
        return clusters_of(self.question.impressions.about["reader"])


class EvaluationPeriod:
    """The part of the logs that comes after the training data of all the models."""

    def __init__(self, dataset: Dataset, log: str | None, cards: Sequence[Card]) -> None:
        self._logs = named(dataset.logs, log)
        self.corpus = Corpus(dataset)
        self._activity = activity = Activity(self.corpus, bearing_on(dataset.logs, self._logs))
        chosen = pl.col("log").is_in([log.name for log in self._logs])
        listed, clicks_only = (
            frame.filter(chosen)["time"].to_numpy()
            for frame in (activity.listed.about, activity.clicks)
        )
        trained_here = [card for card in cards if log is None or log in card.logs]
        last = max(trained_here, key=lambda card: card.until, default=None)
        times = np.append(listed, clicks_only)
        self.start = float(times[times > (last.until if last else -np.inf)].min(initial=np.inf))
        if not last and log is None and len(labelled := activity.labelled_times):
            end = end_starts(labelled, HELD_OUT)
            self.start = end if np.isfinite(end) else self.start
        self._last, self._named = last, log is not None
        self._listed = np.count_nonzero(listed >= self.start)
        self.mostly_clicks = bool(np.count_nonzero(clicks_only >= self.start) > self._listed)
        """Whether it has more clicks that came with no impression than impressions."""

    def impressions(self) -> Impressions:
        """All of the period's. Raises if none can tell a good ranking from a bad one."""
        impressions = self._activity.impressions(self._logs, since=self.start)
        if not impressions.telling.any():
            self._blame_training("has both a click and an article that was passed over")
        telling(impressions, self._logs, "evaluate")
        self._announce()
        return impressions

    def clicks(self) -> tuple[pl.DataFrame, int]:
        """The clicks that can be replayed, and the number of the others. Raises if none can."""
        logged = logged_clicks(self._activity, [log.name for log in self._logs], self.start)
        clicks = replayable(self._activity, logged)
        if clicks.is_empty():
            self._blame_training("is a reader's first click on an article of the workspace")
            raise NewskgError(
                "There is no click to replay. That needs a log with readers' first clicks on "
                "articles of the workspace, under the same ids."
            )
        self._announce()
        return clicks, len(logged) - len(clicks)

    def evaluation_set(self, impressions: Impressions, protocol: str) -> EvaluationSet:
        """From the result of `impressions`."""
        sampled, start = np.arange(len(impressions)) >= self._listed, self.start
        if protocol == "frozen" and sampled.any():
            impressions = self._activity.impressions(self._logs, reads_until=start, since=start)
        rows = np.flatnonzero(impressions.telling)
        question = question_of(self._trends, impressions, start, protocol).take(rows)
        return EvaluationSet(question, start, len(impressions) - len(rows), sampled[rows])

    @cached_property
    def _trends(self) -> Trends:
        return Trends(self._activity)

    def _blame_training(self, wanted: str) -> None:
        """Raise if a model's training is why the period has nothing to evaluate on."""
        if last := self._last:
            trained = f"'{last.name}' was trained on {', '.join(last.logs)} up to"
            rest = (
                f"and nothing later {wanted}. Evaluate it when more clicks have come in."
                if np.isfinite(self.start)
                else "which leaves nothing later to evaluate it on. Name another log with `--log`, "
                "or train with no `--log`, which keeps the end back."
            )
            raise NewskgError(f"{trained} {when(last.until)}, {rest}")

    def _announce(self) -> None:
        if (last := self._last) or not self._named:
            why = f"'{last.name}' was trained until then" if last else "the end of what there is"
            logger.info("Evaluating from %s on: %s.", when(self.start), why)


def question_of(trends: Trends, impressions: Impressions, start: float, protocol: str) -> Question:
    """The impressions, with only the clicks that the protocol lets a model know."""
    if protocol == "live":
        return Question.live(trends, impressions)
    # In the log of served feeds, later histories contain clicks of the evaluated period. To avoid
    # that leak, each reader keeps the history of their first impression.
    first = pl.col("row").sort_by("time", "row").first().over("reader", "log")
    history_row = pl.when(pl.col("log") == SERVED).then(first).otherwise("row")
    if SERVED in impressions.about["log"]:
        rows = impressions.about.with_row_index("row").select(history_row).to_series().to_numpy()
        impressions = replace(impressions, history=impressions.history.take(rows))
    return Question.frozen(trends, impressions, start)


def check_leakage(card: Card, log: str | None, start: float) -> bool:
    """Warn and return True if the model's training data reaches the period from `start` on."""
    if card.until < start or (card.until == start and log not in card.logs):
        return False
    logger.warning(
        "'%s' was trained on %s up to %s, and '%s' starts at %s. It has seen these "
        "impressions or their future, so its figures will be too good.",
        *(card.name, ", ".join(card.logs), when(card.until), log, when(start)),
    )
    return True
