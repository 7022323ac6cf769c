"""Why an article is in a feed, or is not: the step of the pipeline that decided it.

Nothing is decided here. The filter names the check that failed, and reranking names the article
that a candidate gave way to.
"""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np

from newsdata.sql.rules import Instruction
from recommend.behaviour.histories import Reader
from recommend.feed.filters import Filter
from recommend.feed.pipeline import Selection, arrange, select
from recommend.feed.request import LONGEST_FEED, Request
from recommend.feed.rerank import click_rate_lifts, impression_discounts
from recommend.feed.snapshot import FeedContext
from recommend.feed.wording import quoted
from recommend.models.base import Model

LEAST_PART = 0.005


@dataclass(frozen=True)
class Explanation:
    step: str
    """The step that decided, such as `ranked`, `blocked` or `same story`."""
    text: str
    shown: bool = False
    rank: int | None = None
    """Its position from 1, in this feed or in a longer one."""
    parts: dict[str, float] = field(default_factory=dict)
    """What each signal, rule and feedback added to its score, the largest first."""
    rule_id: int | None = None
    other_article_id: str | None = None
    """The article that it gave way to."""


NOT_OUT = Explanation("not out", "It is not published yet.")
NOT_LOADED = Explanation("not loaded", "It is so new that the feed is still loading it.")


def explain(
    context: FeedContext, model: Model | None, reader: Reader, request: Request, article: int
) -> Explanation:
    allowed = Filter(context, request, reader)
    if check := allowed.failed_check(article):
        return _ruled_out(context, reader, request, article, check)
    selection = select(context, model, reader, request, explain=True)
    if selection is None:
        raise AssertionError("The filter allows an article, so there are candidates.")
    draw, served = selection.trial(), selection.articles.tolist()
    if draw and draw.article is not None:
        served = draw.applied_to(served, draw.article)
        if article == draw.article:
            text = "It is new and few have been shown it, so it has this feed's trial place."
            return Explanation("trial", text, True, served.index(article) + 1)
    if article not in selection.candidates.articles:
        where = (
            "It is current, but other articles were more read, newer or closer to this reader."
            if article in context.pool.articles
            else "It was neither published nor read lately."
        )
        return Explanation("not a candidate", f"It is not among the candidates. {where}")
    candidate = int(np.argmax(selection.candidates.articles == article))
    if article in served:
        return _placed(selection, request, candidate, served)
    if article in selection.articles:
        return Explanation(
            "trial", "It had the last free place, and lost it to a new article's trial."
        )
    longest = replace(request, k=LONGEST_FEED)
    selection = arrange(selection.candidates, selection.scored, longest, allowed)
    if candidate in selection.dropped:
        return _gave_way(selection, request, selection.dropped[candidate])
    return _placed(selection, request, candidate, served)


def _ruled_out(
    context: FeedContext, reader: Reader, request: Request, article: int, check: str
) -> Explanation:
    index = context.articles
    if check == "not out":
        return NOT_OUT
    if check == "expired":
        time = datetime.fromtimestamp(index.cards.expires[article], UTC)
        return Explanation("expired", f"It expired at {time:%Y-%m-%d %H:%M} UTC.")
    if request.steering and (removal := request.steering.removing(article)):
        target = _target(context, request, removal)
        if removal.action == "block":
            return Explanation("blocked", f"Rule {removal.id} blocks {target}.", rule_id=removal.id)
        if removal.action == "mute":
            return Explanation("muted", f"The reader has muted {target}.")
        return Explanation("less like this", "The reader has asked for less like it.")
    if check == "seen":
        read = index.originals[reader.read[reader.read < len(index)]]
        if index.originals[article] in read:
            return Explanation("read", "The reader has read it, or the same text under another id.")
        check = "exclude"
    return Explanation("filter", f"The filter {check} leaves it out.")


def _gave_way(selection: Selection, request: Request, other: int) -> Explanation:
    index = selection.candidates.context.articles
    if other in selection.articles:
        which = f"which is at position {int(np.argmax(selection.articles == other)) + 1}"
    elif other in selection.candidates.reader.read:
        which = "which the reader has read"
    elif other in request.disliked:
        which = "of which the reader wants less"
    else:
        which = "which is excluded" if index.ids[other] in request.exclude else "which is later"
    text = f"It is on the same story as {quoted(index.titles[other])}, {which}."
    return Explanation("same story", text, other_article_id=index.ids[other])


def _placed(
    selection: Selection, request: Request, candidate: int, served: list[int]
) -> Explanation:
    candidates, picks, steering = selection.candidates, selection.picks, request.steering
    context, one = candidates.context, candidates.articles[candidate : candidate + 1]
    place = next((n for n, pick in enumerate(picks) if pick.candidate == candidate), None)
    if place is None:
        return Explanation("ranked", f"It ranks below the first {len(picks):,} candidates.")
    shown = one[0] in served
    rank = (served.index(one[0]) if shown else place) + 1
    past = "" if shown else f", and the feed ends at {request.k}"
    if rule := selection.pins.get(candidate):
        text = f"Rule {rule.id} pins {_target(context, request, rule)}"
        text += f". It is at position {rank}{past}."
        return Explanation("pinned", text, shown, rank, rule_id=rule.id)
    parts = {name: values[candidate] for name, values in selection.scored.signals.items()}
    parts["click rate"] = click_rate_lifts(candidates)[candidate]
    parts["passed over"] = -impression_discounts(candidates)[candidate]
    parts["topic"], lifting = picks[place].followed, None
    text = f"It ranks {rank} of {len(candidates.articles):,} candidates{past}."
    if steering:
        parts |= {"rule": steering.rules.lifts(one)[0], "feedback": -steering.dislike(one)[0]}
        if lifting := steering.rules.lifting(one[0]):
            does = "boosts" if lifting.action == "boost" else "buries"
            text += f" Rule {lifting.id} {does} {_target(context, request, lifting)}."
    if one[0] in context.uncounted:
        text += " It is sensitive, so its clicks do not count."
    largest = sorted(parts.items(), key=lambda part: -abs(part[1]))
    told = {name: round(float(part), 2) for name, part in largest if abs(part) >= LEAST_PART}
    return Explanation("ranked", text, shown, rank, told, lifting.id if lifting else None)


def _target(context: FeedContext, request: Request, instruction: Instruction) -> str:
    if instruction.category:
        return f"the section {instruction.category}"
    if request.steering and (entity := request.steering.entity_of(instruction)) is not None:
        return context.articles.topics[entity].name
    return "this article"
