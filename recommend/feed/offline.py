"""Feeds that are not logged, as of now or of an earlier time.

A live feed passes over a topic or an article that it does not know. Here someone has typed it, and
is told.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Protocol

import numpy as np

from newsdata.categories import named
from newsdata.errors import NewskgError, unknown
from newsdata.progress import task
from newsdata.tables import LIST_FIELDS
from newsdata.times import aware
from recommend.behaviour.histories import Reader
from recommend.behaviour.splits import when
from recommend.feed.articles import ArticleIndex
from recommend.feed.explanation import NOT_OUT, Explanation, explain
from recommend.feed.pipeline import feed
from recommend.feed.replay import readers_of
from recommend.feed.request import Recommendation, Request
from recommend.feed.snapshot import FeedContext, FeedSnapshot
from recommend.feed.steering import Steering
from recommend.models.base import Model

IDS_SHOWN = 10

logger = logging.getLogger(__name__)


class UnknownTopic(NewskgError):
    def __init__(self, topic: str) -> None:
        super().__init__(f"'{topic}' is neither a category nor the name or id of an entity.")
        self.topic = topic


class Steerings(Protocol):
    """Gives the rules and the feedback of a context's time."""

    def of(self, context: FeedContext, user: str | None) -> Steering: ...

    def of_each(self, context: FeedContext, users: Iterable[str]) -> Callable[[str], Steering]: ...


def recommend_offline(
    snapshot: FeedSnapshot,
    model: Model | None,
    request: Request,
    *,
    user_id: str | None = None,
    history: Sequence[str] | None = None,
    at: datetime | None = None,
    steerings: Steerings | None = None,
) -> list[Recommendation]:
    """For a reader, or for a history of ids, oldest first.

    With `at` (UTC unless it has a zone), nothing later is known.
    """
    context, reader, request = _one_request(snapshot, request, user_id, history, at, steerings)
    if not (items := feed(context, model, reader, request)):
        logger.warning("Every article is read already, or ruled out by the options.")
    return items


def explain_offline(
    snapshot: FeedSnapshot,
    model: Model | None,
    request: Request,
    article_id: str,
    *,
    user_id: str | None = None,
    history: Sequence[str] | None = None,
    at: datetime | None = None,
    steerings: Steerings | None = None,
) -> Explanation:
    """Why a stored article is in the feed that `recommend_offline` gives, or is not."""
    context, reader, request = _one_request(snapshot, request, user_id, history, at, steerings)
    if (article := snapshot.articles.stored_at(article_id)) is None:
        return NOT_OUT
    return explain(context, model, reader, request, article)


def _one_request(
    snapshot: FeedSnapshot,
    request: Request,
    user_id: str | None,
    history: Sequence[str] | None,
    at: datetime | None,
    steerings: Steerings | None,
) -> tuple[FeedContext, Reader, Request]:
    index = snapshot.articles
    if user_id is not None and history is not None:
        raise NewskgError("Give a reader's id or a history, not both.")
    context = _checked_context(snapshot, request, at)
    if user_id is not None:
        (reader,) = _readers(snapshot, [user_id], at)
        if not len(reader.read):
            logger.warning("No click by '%s' is known, so this is a new reader's feed.", user_id)
    else:
        reader = Reader.untimed(index.places(history or []))
        if missing := [id for id in history or [] if id not in index.position]:
            names = ", ".join(missing[:IDS_SHOWN])
            logger.warning("Left out of the history, as there is no such article: %s.", names)
    steering = steerings.of(context, user_id) if steerings else None
    return context, reader, replace(request, steering=steering)


def recommend_to_each(
    snapshot: FeedSnapshot,
    model: Model | None,
    request: Request,
    user_ids: Sequence[str],
    at: datetime | None = None,
    steerings: Steerings | None = None,
) -> dict[str, list[Recommendation]]:
    """Each reader's feed, as `recommend_offline` gives it. Each warning is given once for all."""
    context, feeds, new = _checked_context(snapshot, request, at), {}, []
    steering_of = steerings.of_each(context, user_ids) if steerings else None
    with task("Making feeds", len(user_ids)) as advance:
        for user_id, reader in zip(user_ids, _readers(snapshot, user_ids, at), strict=True):
            steered = replace(request, steering=steering_of(user_id)) if steering_of else request
            feeds[user_id] = feed(context, model, reader, steered)
            if not len(reader.read):
                new.append(user_id)
            advance(1)
    empty = [user_id for user_id, items in feeds.items() if not items]
    for ids, message in (
        (new, "Readers with no known click, who get a new reader's feed"),
        (empty, "Readers with no rows, as every article is read already or ruled out"),
    ):
        if ids:
            shown = ", ".join(ids[:IDS_SHOWN]) + ", ..." * (len(ids) > IDS_SHOWN)
            logger.warning("%s: %s of %s (%s).", message, f"{len(ids):,}", f"{len(feeds):,}", shown)
    return feeds


def _checked_context(snapshot: FeedSnapshot, request: Request, at: datetime | None) -> FeedContext:
    index = snapshot.articles
    if not len(index):
        raise NewskgError("There are no articles yet. Run `newskg ingest PATH`.")
    context = snapshot.at(aware(at).timestamp() if at else time.time())
    if not context.visible.any():
        raise NewskgError(
            f"No article was out by {when(context.now)}; the first is of "
            f"{when(index.dates.min())}. Give a later `--at`."
        )
    _check(index, request)
    return context


def _readers(
    snapshot: FeedSnapshot, user_ids: Sequence[str], at: datetime | None
) -> Iterator[Reader]:
    for reader in map(readers_of(snapshot, list(user_ids)), user_ids):
        # Without `at`, a click stamped by a clock that runs ahead still counts as read.
        yield reader.until(aware(at).timestamp()) if at else reader


def _check(index: ArticleIndex, request: Request) -> None:
    topics = index.topics
    for category in named(request.categories, topics.categories):
        if category not in topics.categories:
            raise unknown("category", category, topics.categories)
    for field in LIST_FIELDS:
        for name in getattr(request, field):
            if not index.cards.having(field, [name]).any():
                raise unknown(field.removesuffix("s"), name, index.cards.names(field))
    if request.max_age is not None and (undated := np.count_nonzero(~index.dated)):
        logger.info("max_age leaves out articles with no date: %s.", f"{undated:,}")
    for topic in request.topics:
        if topics.find(topic) is None:
            raise UnknownTopic(topic)
