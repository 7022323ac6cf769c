"""One feed that is not logged, as of now or of an earlier time.

A live feed passes over a topic or an article that it does not know. Here someone has typed it, and
is told.
"""

import logging
import time
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from newsdata.categories import named
from newsdata.errors import NewskgError, unknown
from newsdata.times import aware
from recommend.behaviour.histories import Reader
from recommend.behaviour.splits import when
from recommend.feed.articles import ArticleIndex
from recommend.feed.pipeline import feed
from recommend.feed.replay import readers_of
from recommend.feed.request import Recommendation, Request
from recommend.feed.snapshot import FeedSnapshot
from recommend.models.base import Model

logger = logging.getLogger(__name__)


class UnknownTopic(NewskgError):
    def __init__(self, topic: str) -> None:
        super().__init__(f"'{topic}' is neither a category nor the name or id of an entity.")
        self.topic = topic


def recommend_offline(
    snapshot: FeedSnapshot,
    model: Model | None,
    request: Request,
    *,
    user_id: str | None = None,
    history: Sequence[str] | None = None,
    at: datetime | None = None,
) -> list[Recommendation]:
    """For a reader, or for a history of ids, oldest first.

    With `at` (UTC unless it has a zone), nothing later is known.
    """
    index = snapshot.articles
    if user_id is not None and history is not None:
        raise NewskgError("Give a reader's id or a history, not both.")
    if not len(index):
        raise NewskgError("There are no articles yet. Run `newskg ingest PATH`.")
    context = snapshot.at(aware(at).timestamp() if at else time.time())
    if not context.visible.any():
        raise NewskgError(
            f"No article was out by {when(context.now)}; the first is of "
            f"{when(index.dates.min())}. Give a later `--at`."
        )
    _check(index, request)
    if user_id is not None:
        reader = readers_of(snapshot, [user_id])(user_id)
        # Without `at`, a click stamped by a clock that runs ahead still counts as read.
        reader = reader.until(context.now) if at else reader
        if not len(reader.read):
            logger.warning("No click by '%s' is known, so this is a new reader's feed.", user_id)
    else:
        reader = Reader.untimed(index.places(history or []))
        if missing := [id for id in history or [] if id not in index.position]:
            names = ", ".join(missing[:10])
            logger.warning("Left out of the history, as there is no such article: %s.", names)
    if not (items := feed(context, model, reader, request)):
        logger.warning("Every article is read already, or ruled out by the options.")
    return items


def _check(index: ArticleIndex, request: Request) -> None:
    topics = index.topics
    for category in named(request.categories, topics.categories):
        if category not in topics.categories:
            raise unknown("category", category, topics.categories)
    if request.max_age is not None and (undated := np.count_nonzero(~index.dated)):
        logger.info("max_age leaves out articles with no date: %s.", f"{undated:,}")
    for topic in request.topics:
        if topics.find(topic) is None:
            raise UnknownTopic(topic)
