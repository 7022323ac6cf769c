"""Reads the rules and the feedback that steer a request, for live feeds and `recommend` alike."""

import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from newsdata.catalogue import Catalogue
from newsdata.entity_ids import current_id
from newsdata.sql.rules import Feedback, Instruction
from recommend.feed.articles import ArticleIndex
from recommend.feed.snapshot import FeedContext
from recommend.feed.steering import Matched, RuleSet, Steering, match


@dataclass(frozen=True)
class _Compiled:
    """The rules of one version on one index, for a time in which none starts or ends."""

    index: weakref.ref[ArticleIndex]
    version: int
    since: float
    until: float
    rules: RuleSet
    merged: dict[str, str | None] = field(default_factory=dict)
    """The current ids of entities that the index's graph lacks."""


class SteeringSource:
    """Asks the catalogue each time, so any process's change holds for the next request."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._compiled: _Compiled | None = None

    def of(self, context: FeedContext, user: str | None) -> Steering:
        """It costs two small queries, except just after a change."""
        feedback = [] if user is None else self._catalogue.feedback.of(user)
        return self._steering(context, self._rules(context), feedback)

    def of_each(self, context: FeedContext, users: Iterable[str]) -> Callable[[str], Steering]:
        """Looks up any of these readers, from one state of the catalogue."""
        rules, feedback = self._rules(context), self._catalogue.feedback.of_each(users)
        return lambda user: self._steering(context, rules, feedback.get(user, []))

    def _steering(
        self, context: FeedContext, compiled: _Compiled, feedback: Sequence[Feedback]
    ) -> Steering:
        index, given = context.articles, (f for f in feedback if f.time.timestamp() <= context.now)
        matched = [self._match(index, each, compiled.merged) for each in given]
        return Steering(index, compiled.rules, matched)

    def _rules(self, context: FeedContext) -> _Compiled:
        index, now, last = context.articles, context.now, self._compiled
        # Taken first: a rule that arrives while the others are read leaves the result out of date.
        version = self._catalogue.rules.version()
        same = last and last.index() is index and last.version == version
        if last and same and last.since <= now < last.until:
            return last
        unended = self._catalogue.rules.unended(datetime.fromtimestamp(now, UTC))
        started = [rule for rule, _ in unended if rule.starts_at.timestamp() <= now]
        changes = [time for rule, end in unended for time in (rule.starts_at.timestamp(), end)]
        until = min((time for time in changes if time > now), default=math.inf)
        merged: dict[str, str | None] = {}
        rules = RuleSet(index, [self._match(index, rule, merged) for rule in started])
        self._compiled = last = _Compiled(weakref.ref(index), version, now, until, rules, merged)
        return last

    def _match(
        self, index: ArticleIndex, instruction: Instruction, merged: dict[str, str | None]
    ) -> Matched:
        """An entity that has joined another is found under its new id."""
        entity = instruction.entity_id
        if entity and index.topics.find(entity) is None:
            if entity not in merged:
                merged[entity] = current_id(self._catalogue, entity)
            entity = merged[entity]
        return match(index, instruction, entity)
