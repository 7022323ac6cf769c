"""What editors' rules and a reader's feedback do to a list.

From the strongest down: a block, a mute or "less like this" takes an article out of every list. A
pin sets its place in a feed. A boost, a bury or likeness to a disliked article changes its score.

Steering comes with a request. The requests of training and replay have none.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from newsdata.sql.rules import Instruction
from recommend.behaviour.stream import latest
from recommend.feed.articles import ArticleIndex
from recommend.feed.candidates import Allowed
from recommend.feed.snapshot import NOTHING, FeedContext
from recommend.feed.topics import PREFIX
from recommend.matrices import row_products, summed

# In the unit of the scores. A whole entity or section gains less, or it would fill the feed.
BOOST_ARTICLE, BOOST_GROUP, BURY = 4.0, 2.0, -6.0
# A candidate loses this much times its cosine with the disliked articles, by words and by entities.
LESS_WORDS, LESS_ENTITIES, MOST_LESS = 8.0, 3.0, 4.0
# Likeness and stories are taken from this many of the latest disliked articles.
RECENT_DISLIKES = 50
# A pin or a boost of an entity or a section brings this many candidates. Only the newest of such
# boosts bring any, which bounds the time of a feed.
BROUGHT_BY_A_RULE, BRINGING_BOOSTS = 10, 20


@dataclass(frozen=True, eq=False)
class Matched:
    """A rule or a piece of feedback, with the articles that it is about."""

    instruction: Instruction
    articles: np.ndarray
    entity: int | None = None
    """The position of its entity in the graph."""

    @property
    def breadth(self) -> int:
        """0 for an article, 1 for an entity, 2 for a section."""
        return 0 if self.instruction.article_id else 1 if self.instruction.entity_id else 2


def match(index: ArticleIndex, instruction: Instruction, entity_id: str | None) -> Matched:
    """`entity_id` is the id that the instruction's entity has in this index."""
    topics = index.topics
    if instruction.article_id:
        article = index.stored_at(instruction.article_id)
        return Matched(instruction, NOTHING if article is None else np.array([article]))
    if instruction.category:
        # The spelling that was stored may no longer be on any article.
        filed = topics.filed_as([instruction.category])
        topic = topics.find(PREFIX + topics.categories[filed[0] - 1]) if filed else None
        return Matched(instruction, NOTHING if topic is None else topics.articles[topic])
    entity = topics.find(entity_id) if entity_id else None
    return Matched(instruction, NOTHING if entity is None else topics.articles[entity], entity)


class RuleSet:
    """The editors' rules at one time, on one index. All readers and threads share it."""

    def __init__(self, index: ArticleIndex, rules: Sequence[Matched]) -> None:
        """`rules` has the oldest first."""
        self.all = rules
        self.blocks, self.pins = _with_action(rules, "block"), _with_action(rules, "pin")
        self.blocked = _covered(index, self.blocks)
        self._deciding = np.full(len(index), len(rules), dtype=np.int32)
        self._lifts = np.zeros(len(rules) + 1)
        # Boosts and buries do not add up. The narrowest decides, and of those the newest.
        for number, rule in sorted(enumerate(rules), key=lambda pair: -pair[1].breadth):
            if (action := rule.instruction.action) in ("boost", "bury"):
                boost = BOOST_GROUP if rule.breadth else BOOST_ARTICLE
                self._lifts[number] = BURY if action == "bury" else boost
                self._deciding[rule.articles] = number
        boosts = _with_action(rules, "boost")
        self.group_boosts = [boost for boost in reversed(boosts) if boost.breadth]
        single = (rule.articles for rule in [*self.pins, *boosts] if not rule.breadth)
        self.named = np.concatenate([NOTHING, *single])
        """The articles that are pinned or boosted by their ids."""

    def lifts(self, articles: np.ndarray) -> np.ndarray:
        return self._lifts[self._deciding[articles]]

    def lifting(self, article: int) -> Instruction | None:
        """The boost or the bury that decides an article's lift."""
        number = self._deciding[article]
        return self.all[number].instruction if number < len(self.all) else None


@dataclass(frozen=True, eq=False)
class Steering:
    """The editors' rules, and one reader's feedback."""

    index: ArticleIndex
    rules: RuleSet
    feedback: Sequence[Matched] = field(default_factory=tuple)
    """The oldest first."""

    @cached_property
    def hidden(self) -> np.ndarray:
        """A mask of the articles that the reader has muted or disliked."""
        return _covered(self.index, self.feedback)

    @cached_property
    def disliked(self) -> np.ndarray:
        dislikes = (each.articles for each in _with_action(self.feedback, "less"))
        return latest(np.concatenate([NOTHING, *dislikes]), RECENT_DISLIKES)

    def removing(self, article: int) -> Instruction | None:
        """The block, or else the feedback, that takes an article out."""
        removals = *self.rules.blocks, *self.feedback
        return next((r.instruction for r in removals if _covered(self.index, [r])[article]), None)

    def entity_of(self, instruction: Instruction) -> int | None:
        matched = *self.rules.all, *self.feedback
        return next(each.entity for each in matched if each.instruction is instruction)

    def lifts(self, articles: np.ndarray) -> np.ndarray:
        """What is added to each article's score."""
        return self.rules.lifts(articles) - self.dislike(articles)

    def dislike(self, articles: np.ndarray) -> np.ndarray:
        """What each article loses for being like the disliked ones."""
        loss, ones = np.zeros(len(articles)), np.ones(len(self.disliked))
        if len(self.disliked):
            for matrix, weight in (
                (self.index.words, LESS_WORDS),
                (self.index.subjects, LESS_ENTITIES),
            ):
                disliked = summed(matrix, self.disliked, ones)
                loss += weight * row_products(matrix, articles, disliked)[0]
        return np.minimum(loss, MOST_LESS)

    def required(self, context: FeedContext, allows: Allowed) -> np.ndarray:
        """The pinned and boosted articles that must be among the candidates."""
        rules = self.rules
        if not rules.all:
            return NOTHING
        boosts = rules.group_boosts[:BRINGING_BOOSTS]
        groups = [pin for pin in rules.pins if pin.breadth] + boosts
        brought = (latest_allowed(context, rule, allows) for rule in groups)
        return np.concatenate([rules.named[allows(rules.named)], *brought])


def latest_allowed(context: FeedContext, rule: Matched, allows: Allowed) -> np.ndarray:
    """The candidates that a rule brings."""
    return context.most_current(rule.articles[allows(rule.articles)], BROUGHT_BY_A_RULE)


def _with_action(matched: Sequence[Matched], action: str) -> list[Matched]:
    return [each for each in matched if each.instruction.action == action]


def _covered(index: ArticleIndex, matched: Sequence[Matched]) -> np.ndarray:
    """A mask of their articles, and of the same texts under other ids."""
    texts = np.zeros(len(index), dtype=bool)
    for each in matched:
        texts[index.originals[each.articles]] = True
    return texts[index.originals]
