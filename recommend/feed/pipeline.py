"""A reader's feed: candidate retrieval, ranking, reranking, reasons, and perhaps a trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from newsdata.errors import NewskgError
from newsdata.sql.rules import Rule
from recommend.behaviour.histories import Reader
from recommend.feed.articles import ArticleIndex
from recommend.feed.candidates import CANDIDATES, Candidates, retrieve
from recommend.feed.exploration import Draw, draw_trial, with_trial
from recommend.feed.filters import Filter
from recommend.feed.most_read import rank_most_read
from recommend.feed.pins import choose_pins, with_pins
from recommend.feed.rank import rank
from recommend.feed.reasons import Reason, Reasons, item
from recommend.feed.request import Recommendation, Request
from recommend.feed.rerank import Pick, rerank
from recommend.feed.snapshot import LARGEST_POOL, NOTHING, CandidatePool, FeedContext
from recommend.models.base import Model, Scored

# For each place in a long feed; and how many times as many if those did not fill it.
CANDIDATES_A_PLACE, WIDER = 3, 6
# Until a reader has read this much, a topic with little news is filled from the archive.
NEW_READER = 5
PINNED, BOOSTED = "Pinned by the editors.", "Promoted by the editors."


@dataclass(frozen=True)
class Selection:
    """A feed before its reasons are written."""

    candidates: Candidates
    scored: Scored
    picks: list[Pick]
    allowed: Filter
    pins: dict[int, Rule]
    """The rule of each pinned candidate."""
    dropped: dict[int, int]
    """For each candidate that reranking dropped or put last, the article that it gave way to."""

    @property
    def articles(self) -> np.ndarray:
        return self.candidates.articles[[pick.candidate for pick in self.picks]]

    def trial(self) -> Draw | None:
        pinned = self.candidates.articles[list(self.pins)].tolist()
        return draw_trial(self.candidates, self.allowed, self.articles.tolist(), pinned)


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
    reasons = Reasons(context, request, candidates.recent, topics)
    items = [_item(selection, request, reasons, pick) for pick in selection.picks]
    if not request.most_read and (draw := selection.trial()):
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
        selection = arrange(candidates, scored, request, allowed)
        full = sum(not pick.out_of_order for pick in selection.picks) == request.k
        if full or len(candidates.articles) == len(allowed.everything()):
            break
    return selection


def arrange(candidates: Candidates, scored: Scored, request: Request, allowed: Filter) -> Selection:
    """Reranking fills the places that pins leave, so nothing that it does can move a pin."""
    scores, shown, pins = scored.scores, allowed.excluded, []
    if (steering := request.steering) and (steering.rules.all or steering.feedback):
        scores = scores + steering.lifts(candidates.articles)
        pins = choose_pins(steering, candidates, scores, allowed, request.k)
        shown = np.append(shown, candidates.articles[[pin.candidate for pin in pins]])
    picks, dropped = rerank(candidates, scores, shown, request.k - len(pins), request)
    for pin in pins:
        dropped.pop(pin.candidate, None)
    rules = {pin.candidate: pin.rule for pin in pins}
    return Selection(candidates, scored, with_pins(picks, pins), allowed, rules, dropped)


def candidate_lists(
    context: FeedContext, reader: Reader, request: Request, allowed: Filter
) -> Iterator[Candidates]:
    """The candidates of the current articles; then, for a feed that needs them, wider lists."""
    topics = _topics(context, request)
    required = request.steering.required(context, allowed) if request.steering else NOTHING
    # A disliked article says nothing of the reader's interests, even if they opened it.
    unwanted = np.append(context.gone, request.disliked)
    reader = reader.where(~np.isin(reader.read, unwanted)) if len(unwanted) else reader
    filled = topics if len(reader.read) < NEW_READER else []
    for pool, count in _pools(context, request.k, allowed, filled):
        candidates = retrieve(context, pool, reader, topics, allowed, count, required)
        if len(candidates.articles):
            yield candidates


def warm(context: FeedContext, model: Model | None) -> None:
    """Work out what a snapshot and a model leave until it is first needed."""
    feed(context, model, Reader.untimed(context.pool.articles[:1]), Request(k=1))
    index = context.articles
    index.facts, index.reports, index.topics  # noqa: B018


def warm_related(index: ArticleIndex) -> None:
    """The same, for what only related lists need."""
    index.by_word, index.by_entity, index.graph.adjacency  # noqa: B018


def _item(selection: Selection, request: Request, reasons: Reasons, pick: Pick) -> Recommendation:
    """An item that is there by a rule says so."""
    candidates = selection.candidates
    context, article = candidates.context, candidates.articles[pick.candidate]
    if pick.candidate in selection.pins:
        return replace(item(context, article, pick.score, Reason(PINNED)), rule="pin")
    told = item(
        context, article, pick.score, reasons.why(pick, candidates, selection.scored.signals)
    )
    if request.steering and request.steering.rules.lifts(article) > 0:
        return replace(told, why=f"{BOOSTED} {told.why}", rule="boost")
    return told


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
