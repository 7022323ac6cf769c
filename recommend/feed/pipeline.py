"""A reader's feed: candidate retrieval, ranking, reranking, reasons, and perhaps a trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from newsdata.errors import NewskgError
from recommend.behaviour.histories import Reader
from recommend.feed.candidates import CANDIDATES, Candidates, retrieve
from recommend.feed.exploration import draw_trial, with_trial
from recommend.feed.filters import Filter
from recommend.feed.most_read import rank_most_read
from recommend.feed.rank import rank
from recommend.feed.reasons import Reasons, item
from recommend.feed.request import Recommendation, Request
from recommend.feed.rerank import Pick, rerank
from recommend.feed.snapshot import LARGEST_POOL, CandidatePool, FeedContext
from recommend.models.base import Model, Scored

# For each place in a long feed; and how many times as many if those did not fill it.
CANDIDATES_A_PLACE, WIDER = 3, 6
# Until a reader has read this much, a topic with little news is filled from the archive.
NEW_READER = 5


@dataclass(frozen=True)
class Selection:
    """A feed before its reasons are written."""

    candidates: Candidates
    scored: Scored
    picks: list[Pick]
    allowed: Filter

    @property
    def articles(self) -> np.ndarray:
        return self.candidates.articles[[pick.candidate for pick in self.picks]]


def feed(
    context: FeedContext, model: Model | None, reader: Reader, request: Request
) -> list[Recommendation]:
    return feed_with_propensities(context, model, reader, request)[0]


def feed_with_propensities(
    context: FeedContext, model: Model | None, reader: Reader, request: Request
) -> tuple[list[Recommendation], list[float] | None]:
    """With each item's chance of being shown, or None if no chance was involved."""
    if (selection := select(context, model, reader, request, explain=True)) is None:
        return [], None
    candidates, topics = selection.candidates, _topics(context, request)
    reasons = Reasons(context, candidates.recent, topics)
    items = [
        item(context, article, pick.score, reasons.why(pick, candidates, selection.scored.signals))
        for article, pick in zip(selection.articles, selection.picks, strict=True)
    ]
    if request.most_read:
        return items, None
    if draw := draw_trial(candidates, selection.allowed, selection.articles.tolist()):
        return with_trial(context, items, draw), draw.propensities
    return items, None


def select(
    context: FeedContext,
    model: Model | None,
    reader: Reader,
    request: Request,
    explain: bool,
    lists: Iterator[Candidates] | None = None,
) -> Selection | None:
    """None if the request allows no article. Models can share `lists`, from `candidate_lists`."""
    selection, allowed = None, Filter(context, request, reader)
    for candidates in lists or candidate_lists(context, reader, request, allowed):
        plain = request.most_read
        scored = rank_most_read(candidates) if plain else rank(model, candidates, explain)
        if not np.isfinite(scored.scores).all():
            raise NewskgError(
                "The model gives scores that are not numbers, so its training diverged. Train it "
                "again with a lower learning rate."
            )
        picks = rerank(
            candidates, scored.scores, allowed.excluded, request.k, request.diversity, not plain
        )
        selection = Selection(candidates, scored, picks, allowed)
        if len(picks) == request.k or len(candidates.articles) == len(allowed.everything()):
            break
    return selection


def candidate_lists(
    context: FeedContext, reader: Reader, request: Request, allowed: Filter
) -> Iterator[Candidates]:
    """The candidates of the current articles; then, for a feed that needs them, wider lists."""
    topics = _topics(context, request)
    reader = reader.where(~np.isin(reader.read, context.gone)) if len(context.gone) else reader
    filled = topics if len(reader.read) < NEW_READER else []
    for pool, count in _pools(context, request.k, allowed, filled):
        candidates = retrieve(context, pool, reader, topics, allowed, count)
        if len(candidates.articles):
            yield candidates


def warm(context: FeedContext, model: Model | None) -> None:
    """Work out what a snapshot and a model leave until it is first needed."""
    feed(context, model, Reader.untimed(context.pool.articles[:1]), Request(k=1))
    context.articles.facts, context.articles.topics  # noqa: B018


def _topics(context: FeedContext, request: Request) -> list[int]:
    return context.articles.topics.numbers(request.topics) if request.topics else []


def _pools(
    context: FeedContext, k: int, allowed: Filter, topics: Sequence[int]
) -> Iterator[tuple[CandidatePool, int]]:
    """Pools, each with how many to take from it: the current articles, then the archive."""
    index, pool, count = context.articles, context.pool, max(CANDIDATES, CANDIDATES_A_PLACE * k)
    if topics:
        each, lists = 2 * k // len(topics) + 2, (index.topics.articles[topic] for topic in topics)
        more = np.concatenate([context.most_current(own[allowed(own)], each) for own in lists])
        if not np.isin(more, pool.articles).all():
            pool = CandidatePool(index, np.union1d(pool.articles, more))
    yield pool, count
    rest, wider = allowed.everything(), WIDER * count
    yield CandidatePool(index, context.most_current(rest, count)), count
    yield CandidatePool(index, context.most_current(rest, max(LARGEST_POOL, wider))), wider
