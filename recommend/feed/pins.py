"""Which articles the editors' pins choose for a feed, and where they go in it."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from newsdata.sql.rules import Rule
from recommend.feed.candidates import Candidates
from recommend.feed.filters import Filter
from recommend.feed.rerank import Pick
from recommend.feed.steering import Matched, Steering, latest_allowed


@dataclass(frozen=True)
class Pin:
    rule: Rule
    candidate: int
    """Its article's place among the candidates."""
    position: int
    """From 1. It is past the rule's own if another pin has that."""


def choose_pins(
    steering: Steering, candidates: Candidates, scores: np.ndarray, allowed: Filter, k: int
) -> list[Pin]:
    """The pins of a feed of `k` articles, from the top.

    Of two pins for one position the newer gets it, and the older takes the next free one.
    """
    asked = sorted(steering.rules.pins, key=lambda pin: (_position(pin), -pin.instruction.id))
    chosen: dict[int, Matched] = {}
    # A pin of one article has no other choice, so it chooses before those of entities and sections.
    for pin in sorted(asked, key=lambda pin: pin.breadth > 0):
        if _position(pin) <= k and (places := _choices(pin, candidates, allowed, chosen)):
            chosen[max(places, key=scores.__getitem__)] = pin
    placed: dict[int, Pin] = {}
    waiting = []
    for candidate, pin in sorted(chosen.items(), key=lambda pair: asked.index(pair[1])):
        if _position(pin) in placed:
            waiting.append((candidate, pin))
        else:
            placed[_position(pin)] = Pin(_rule(pin), candidate, _position(pin))
    for candidate, pin in waiting:
        if free := next((n for n in range(_position(pin), k + 1) if n not in placed), None):
            placed[free] = Pin(_rule(pin), candidate, free)
    return [placed[position] for position in sorted(placed)]


def with_pins(picks: list[Pick], pins: list[Pin]) -> list[Pick]:
    """A pin takes its neighbour's score, so that scores still order the feed."""
    picks = list(picks)
    for pin in pins:
        place = min(pin.position - 1, len(picks))
        score = picks[min(place, len(picks) - 1)].score if picks else 0.0
        picks.insert(place, Pick(pin.candidate, score, 0.0, np.zeros(0)))
    return picks


def _choices(
    pin: Matched, candidates: Candidates, allowed: Filter, taken: dict[int, Matched]
) -> list[int]:
    """The places among the candidates of the articles that a pin may show."""
    # A later page names the earlier pages in `exclude`, and one of those has had this pin.
    if np.isin(allowed.excluded, pin.articles).any():
        return []
    context, articles = candidates.context, candidates.articles
    own = np.flatnonzero(np.isin(articles, latest_allowed(context, pin, allowed)))
    places = [place for place in own.tolist() if place not in taken]
    if (entity := pin.entity) is None:
        return places
    is_about = context.articles.facts.is_about
    return [place for place in places if is_about(articles[place], entity)] or places


def _rule(pin: Matched) -> Rule:
    return cast(Rule, pin.instruction)


def _position(pin: Matched) -> int:
    return _rule(pin).position or 1
