"""A reader's feed: a shortlist, ranked by a model, each article with its reason."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from newsdata.errors import NewskgError
from newsdata.tables import Log
from recommend import saved
from recommend.activity import Activity
from recommend.corpus import Corpus
from recommend.devices import check_device
from recommend.impressions import HOUR, UNLABELLED, Impressions
from recommend.models import MODELS
from recommend.newsroom import Newsroom
from recommend.protocols import Question
from recommend.ragged import Ragged
from recommend.reasons import Reasons
from recommend.shortlist import shortlist, without_repeats
from recommend.splits import before, when
from recommend.trends import Trends

logger = logging.getLogger(__name__)

LONGEST_FEED = 1000
# The reads that shape the shortlist and the reasons.
RECENT_READS = 50


@dataclass(frozen=True)
class Recommendation:
    article_id: str
    title: str
    score: float
    """It orders one feed, and means nothing beside another feed's."""
    why: str


def feed(
    newsroom: Newsroom,
    name: str,
    *,
    user_id: str | None = None,
    history: Sequence[str] | None = None,
    k: int = 10,
    at: datetime | None = None,
    device: str = "auto",
    fall_back: bool = False,
) -> list[Recommendation]:
    """The best `k` unread articles for a reader, or for a history of ids, oldest first.

    With `at` (UTC unless it has a zone), nothing later is known. With `fall_back`, a model that
    has not been trained yet gives way to `popular`.
    """
    if not 1 <= k <= LONGEST_FEED:
        raise NewskgError(f"k must be from 1 to {LONGEST_FEED}, not {k}.")
    if user_id is not None and history is not None:
        raise NewskgError("Give a reader's id or a history, not both.")
    if newsroom.articles.is_empty():
        raise NewskgError("There are no articles to recommend. Run `newskg ingest` first.")
    check_device(device)
    if fall_back and name in MODELS and not saved.is_ready(newsroom.models, name):
        logger.info("Ranking by trend alone. For a personal feed, run `newskg train %s`.", name)
        name = "popular"
    model = saved.load(newsroom.models, name, device)
    until = (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp() if at else time.time()
    corpus = Corpus(newsroom)
    logs = [before(log, until + 1e-6) for log in newsroom.logs]
    activity = Activity(corpus, logs)
    # A click stamped by a clock that runs ahead was still made.
    read = _read(corpus, logs if at else newsroom.logs, user_id, history)
    out = np.flatnonzero(activity.available[: corpus.stored] <= until)
    if not len(out):
        raise NewskgError(
            f"No article was out by {when(until)}; the first is of "
            f"{when(activity.available[: corpus.stored].min())}. Give a later `--at`."
        )
    # The hour under way counts in full, since nothing later than `until` is in the logs.
    hour, trends = int((until if at else _latest(activity, out)) // HOUR) + 1, Trends(activity)
    # A model that takes no notice of the history is given no reason from the history.
    followed = read[read < corpus.stored][-RECENT_READS:] if model.personal else read[:0]
    candidates = shortlist(trends, out, read, followed, hour, k)
    if not len(candidates):
        logger.warning("This reader has read every article there is.")
        return []
    scores = model.score(Question.live(trends, _impression(read, candidates, hour)))
    order = np.argsort(-scores, kind="stable")
    best = order[without_repeats(corpus, candidates[order])[:k]]
    chosen = candidates[best]
    reasons = Reasons(trends, model, followed, hour).explain(chosen)
    titles = corpus.titles(chosen).fill_null("")
    rows = zip(corpus.ids.gather(chosen), titles, scores[best].tolist(), reasons, strict=True)
    return [Recommendation(id, title, round(score, 4), why) for id, title, score, why in rows]


def _read(
    corpus: Corpus, logs: Sequence[Log], user_id: str | None, history: Sequence[str] | None
) -> np.ndarray:
    if user_id is not None:
        own = pl.col("user_id") == user_id
        logs = [Log(log.name, log.impressions.filter(own), log.clicks.filter(own)) for log in logs]
        if not len(read := Activity(corpus, logs).reads["article"].to_numpy()):
            logger.warning("No click by '%s' is known, so this is a new reader's feed.", user_id)
        return read
    ids = pl.Series(list(history or []), dtype=pl.String).unique(maintain_order=True)
    read = corpus.positions(ids)
    if len(missing := ids.filter(read < 0)):
        logger.warning(
            "Left out of the history, as there is no such article: %s.", ", ".join(missing.head(10))
        )
    return read[read >= 0]


def _latest(activity: Activity, out: np.ndarray) -> float:
    """The time of the latest data. Times of ingestion count only if there is no other."""
    times = np.append(activity.times, activity.corpus.published[out])
    times = times[~np.isnan(times)]
    return float((times if len(times) else activity.available[out]).max())


def _impression(read: np.ndarray, candidates: np.ndarray, hour: int) -> Impressions:
    about = pl.DataFrame({"log": "", "id": "", "reader": "", "time": float(hour * HOUR)})
    shown = Ragged(candidates, np.array([len(candidates)]))
    labels = shown.holding(np.full(len(candidates), UNLABELLED))
    return Impressions(about, Ragged(read, np.array([len(read)])), shown, labels)
