"""Ranking a log's impressions: for metrics, or for a prediction file."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import replacing
from newsdata.tables import Log
from recommend import metrics, saved
from recommend.activity import Activity, named
from recommend.corpus import Corpus
from recommend.devices import check_device
from recommend.impressions import Impressions
from recommend.models.base import Model
from recommend.newsroom import Newsroom
from recommend.protocols import Question, check_protocol
from recommend.ragged import Ragged
from recommend.splits import HELD_OUT, end_starts, telling, when
from recommend.trends import Trends

logger = logging.getLogger(__name__)

# Bounds the memory that features take, however long the log.
IMPRESSIONS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Evaluation:
    """Metrics are in percent."""

    model: str
    log: str
    protocol: str
    auc: float
    mrr: float
    ndcg5: float
    ndcg10: float
    impressions: int
    skipped: int
    """Impressions with no click, nothing but clicks, or no labels."""

    def row(self) -> dict[str, str | float | int]:
        return {key.replace("ndcg", "ndcg@"): value for key, value in asdict(self).items()}


def evaluate(
    newsroom: Newsroom,
    names: Sequence[str],
    *,
    log: str | None = None,
    protocol: str = "frozen",
    device: str = "auto",
) -> list[Evaluation]:
    """All the models are judged on the same impressions, which none of them was trained on."""
    check_protocol(protocol)
    check_device(device)
    cards = [card for name in names if (card := saved.find(newsroom.models, name))]
    logs, activity = named(newsroom.logs, log), Activity(Corpus(newsroom), newsroom.logs)
    impressions = activity.impressions(logs)
    telling(impressions, logs, "evaluate")
    start = _first_unseen(activity, impressions, cards, log)
    question = _question(activity, logs, impressions, start, protocol)
    usable = question.impressions.telling
    clicked = telling(question.impressions, logs, "evaluate").clicked
    evaluated = ", ".join(question.impressions.where(usable).about["log"].unique().sort())
    results = []
    for name in names:
        ranks = _ranks(saved.load(newsroom.models, name, device), name, question)
        ranks = ranks.take(np.flatnonzero(usable))
        auc, mrr, ndcg5, ndcg10 = (
            round(100 * float(values.mean()), 2)
            for values in (
                metrics.auc(ranks, clicked),
                metrics.mrr(ranks, clicked),
                metrics.ndcg(ranks, clicked, 5),
                metrics.ndcg(ranks, clicked, 10),
            )
        )
        counts = len(ranks), len(usable) - len(ranks)
        results.append(Evaluation(name, evaluated, protocol, auc, mrr, ndcg5, ndcg10, *counts))
    return results


def predict(
    newsroom: Newsroom,
    name: str,
    *,
    log: str,
    output: Path,
    protocol: str = "frozen",
    device: str = "auto",
) -> int:
    """Write `impression_id [rank,rank,...]` for each impression, in the log's order."""
    check_protocol(protocol)
    check_device(device)
    card, logs = saved.find(newsroom.models, name), named(newsroom.logs, log)
    if logs[0].impressions.is_empty():
        raise NewskgError(
            f"The log '{log}' lists no impressions, so there are no candidates to rank. "
            "`newskg evaluate` and `newskg recommend` work with clicks alone."
        )
    activity = Activity(Corpus(newsroom), newsroom.logs)
    impressions = activity.impressions(logs)
    _warn_of_hindsight([card] if card else [], log, impressions.times.min())
    question = _question(activity, logs, impressions, impressions.times.min(), protocol)
    ranks = _ranks(saved.load(newsroom.models, name, device), name, question)
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for row, impression in enumerate(question.impressions.about["id"]):
            file.write(f"{impression} [{','.join(map(str, ranks[row].tolist()))}]\n")
    return len(ranks)


def _first_unseen(
    activity: Activity, impressions: Impressions, cards: Sequence[saved.Card], log: str | None
) -> float:
    """The time from which impressions are evaluated."""
    times = impressions.times
    taught = [card for card in cards if log is None or log in card.logs]
    if taught:
        last = max(taught, key=lambda card: card.until)
        unseen = times > last.until
        if not (unseen & impressions.telling).any():
            raise NewskgError(
                f"'{last.name}' was trained on {', '.join(last.logs)} up to {when(last.until)}, "
                "which leaves nothing later to evaluate it on. Name another log with `--log`, or "
                "train with no `--log`, which keeps the end back."
            )
        start = float(times[unseen].min())
        logger.info("Evaluating from %s on: '%s' was trained until then.", when(start), last.name)
    elif log is None and np.isfinite(start := end_starts(activity.labelled_times, HELD_OUT)):
        logger.info("Evaluating on the end of what there is, from %s on.", when(start))
    else:
        start = float(times.min())
    _warn_of_hindsight(cards, log, start)
    return start


def _warn_of_hindsight(cards: Sequence[saved.Card], log: str | None, start: float) -> None:
    for card in cards:
        if card.until > start or (card.until == start and log in card.logs):
            logger.warning(
                "'%s' was trained on %s up to %s, and '%s' starts at %s. It has seen these "
                "impressions or their future, so its figures will be too good.",
                *(card.name, ", ".join(card.logs), when(card.until), log, when(start)),
            )


def _question(
    activity: Activity, logs: Sequence[Log], impressions: Impressions, start: float, protocol: str
) -> Question:
    if protocol == "frozen" and any(len(log.clicks) for log in logs):
        impressions = activity.impressions(logs, reads_until=start)
    impressions, trends = impressions.where(impressions.times >= start), Trends(activity)
    if protocol == "frozen":
        return Question.frozen(trends, impressions, start)
    return Question.live(trends, impressions)


def _ranks(model: Model, name: str, question: Question) -> Ragged:
    shown = question.impressions.shown
    rows, scores = np.flatnonzero(shown.lengths), [np.empty(0)]
    with progress.task(f"Ranking with {name}", len(rows)) as advance:
        for first in range(0, len(rows), IMPRESSIONS_AT_ONCE):
            part = rows[first : first + IMPRESSIONS_AT_ONCE]
            scores.append(model.score(question.take(part)))
            advance(len(part))
    return metrics.ranks_of(shown.holding(np.concatenate(scores)))
