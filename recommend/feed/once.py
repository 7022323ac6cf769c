"""One feed, from a dataset as it stands or stood. Nothing is kept, and nothing is logged."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from newsdata.categories import named
from newsdata.errors import NewskgError, unknown
from newsdata.history import reads
from newsdata.tables import Log
from newsdata.times import aware
from recommend.behaviour.activity import Activity
from recommend.behaviour.splits import before, when
from recommend.dataset import Dataset
from recommend.feed.archive import Archive, open_archive
from recommend.feed.edition import Edition
from recommend.feed.pipeline import feed
from recommend.feed.readers import Reader
from recommend.feed.request import Recommendation, Request
from recommend.models.base import Model

logger = logging.getLogger(__name__)


class UnknownTopic(NewskgError):
    def __init__(self, topic: str) -> None:
        super().__init__(f"'{topic}' is neither a category nor the name or id of an entity.")
        self.topic = topic


def feed_once(
    dataset: Dataset,
    model: Model | None,
    request: Request,
    *,
    user_id: str | None = None,
    history: Sequence[str] | None = None,
    at: datetime | None = None,
    stories: Mapping[str, str] | None = None,
) -> list[Recommendation]:
    """For a reader, or for a history of ids, oldest first.

    With `at` (UTC unless it has a zone), nothing later is known.
    """
    if user_id is not None and history is not None:
        raise NewskgError("Give a reader's id or a history, not both.")
    if dataset.articles.is_empty():
        raise NewskgError("There are no articles yet. Run `newskg ingest PATH`.")
    now = aware(at).timestamp() if at else time.time()
    known = replace(dataset, logs=[before(log, now + 1e-6) for log in dataset.logs])
    archive, activity = open_archive(known, now, stories or {}, serving=False)
    dates = activity.available[: len(archive)]
    if not (dates <= now).any():
        raise NewskgError(
            f"No article was out by {when(now)}; the first is of {when(dates.min())}. "
            "Give a later `--at`."
        )
    edition = Edition.of(
        archive, activity, model, now, now if at else _latest(archive, activity, now)
    )
    _check(archive, request)
    if user_id is not None:
        # A click stamped by a clock that runs ahead was still made.
        logs = known.logs if at else dataset.logs
        read = archive.places(reads(_of_reader(log, user_id) for log in logs)["article_id"])
        if not len(read):
            logger.warning("No click by '%s' is known, so this is a new reader's feed.", user_id)
    else:
        read = archive.places(history or [])
        if missing := [id for id in history or [] if id not in archive.position]:
            names = ", ".join(missing[:10])
            logger.warning("Left out of the history, as there is no such article: %s.", names)
    if not (items := feed(edition, Reader(user_id or "", read), request)):
        logger.warning("Every article is read already, or ruled out by the options.")
    return items


def _check(archive: Archive, request: Request) -> None:
    """A live feed passes over what it does not know. Someone who typed it wants to be told."""
    topics = archive.topics
    for category in named(request.categories, topics.categories):
        if category not in topics.categories:
            raise unknown("category", category, topics.categories)
    if request.max_age is not None and (undated := np.count_nonzero(~archive.dated)):
        logger.info("max_age leaves out articles with no date: %s.", f"{undated:,}")
    for topic in request.topics:
        if topics.find(topic) is None:
            raise UnknownTopic(topic)


def _of_reader(log: Log, user_id: str) -> Log:
    own = pl.col("user_id") == user_id
    return Log(log.name, log.impressions.filter(own), log.clicks.filter(own))


def _latest(archive: Archive, activity: Activity, now: float) -> float:
    """The time of the latest data. Times of ingestion count only if there is no other."""
    dates = activity.available[: len(archive)]
    times = np.append(activity.times, dates[archive.dated & (dates <= now)])
    return float((times if len(times) else dates[dates <= now]).max())
