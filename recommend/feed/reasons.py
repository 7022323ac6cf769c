"""Why an article is in a feed: the evidence behind a signal that raised its score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from recommend.behaviour.stream import DAY
from recommend.feed.candidates import Candidates
from recommend.feed.paths import GraphPath, PathFinder, StatedFact
from recommend.feed.request import Recommendation
from recommend.feed.rerank import Pick
from recommend.feed.snapshot import POOL_SPAN, FeedContext
from recommend.feed.topics import CATEGORY
from recommend.feed.wording import Writer, counted, quoted, section

# A signal may be the reason if it added this much, in the unit of the scores, and this
# share of what the strongest one added.
LEAST_RISE, LEAST_SHARE = 0.02, 0.2
# Among those, one counts for less each time that it has been given, and if its evidence is vague.
REPEATED, VAGUE = 0.6, 0.3
# The cosine of words from which a person would agree that two texts are alike.
ALIKE = 0.15
FEWEST_TRENDING, FEWEST_WORTH_TELLING = 3, 5
# With fewer, a reason would give away what one other person has read.
FEWEST_READERS_IN_COMMON = 3
OFTEN = 3


@dataclass(frozen=True)
class Evidence:
    wording: str
    values: dict[str, object] = field(default_factory=dict)
    vague: bool = False
    fact: StatedFact | None = None


@dataclass(frozen=True)
class Reason:
    text: str
    fact: StatedFact | None = None
    """The relation that the text states, if it states one."""


class Reasons:
    """For one feed, from its top."""

    def __init__(self, context: FeedContext, read: np.ndarray, topics: Sequence[int]) -> None:
        self._context, self._index, self._read = context, context.articles, read
        self._topics, self._write, self._given = topics, Writer(), Counter[str]()

    def why(self, pick: Pick, candidates: Candidates, signals: dict[str, np.ndarray]) -> Reason:
        article = int(candidates.articles[pick.candidate])
        rises = {name: float(values[pick.candidate]) for name, values in signals.items()}
        rises["topic"] = pick.followed
        rises.pop("other", None)
        least = max(LEAST_RISE, LEAST_SHARE * max(rises.values()))
        weights = {n: r * REPEATED ** self._given[n] for n, r in rises.items() if r >= least}
        if rises["topic"] == max(rises.values()) > 0:
            weights = {"topic": rises["topic"]}
        best, given, chosen = 0.0, "", None
        for name in sorted(weights, key=weights.__getitem__, reverse=True):
            if weights[name] <= best:
                break
            evidence = self._evidence(name, article, pick, int(candidates.topics[pick.candidate]))
            if evidence and (weight := weights[name] * (VAGUE if evidence.vague else 1)) > best:
                best, given, chosen = weight, name, evidence
        self._given[given] += 1
        return self.told(chosen or self._filler(article))

    def told(self, evidence: Evidence) -> Reason:
        return Reason(self._write(evidence.wording, **evidence.values), evidence.fact)

    def trend(self, article: int) -> Evidence | None:
        context, today = self._context, self._context.as_of == self._context.now
        if not (clicks := round(context.clicks_today[article])):
            return self._all_readers(article)
        values: dict[str, object] = {"readers": counted(clicks, "reader")}
        if clicks >= self._trending_from:
            return Evidence("trending" if today else "trending, then", values)
        return Evidence("being read", values, True) if today else self._all_readers(article)

    @cached_property
    def _trending_from(self) -> float:
        """The clicks in a day that put an article in the top quarter of those that had any."""
        clicks = self._context.clicks_today
        return max(float(np.quantile(clicks[clicks > 0], 0.75)), FEWEST_TRENDING)

    def _evidence(self, signal: str, article: int, pick: Pick, topic: int) -> Evidence | None:
        match signal:
            case "topic":
                followed = self._index.topics[topic]
                if followed.kind == CATEGORY:
                    return Evidence("followed category", {"name": section(followed.name)})
                return _followed(followed.name, self._index.facts.is_about(article, topic))
            case "graph" | "ties":
                path = self._paths.best(article)
                return self._path(path) if path else None
            case "text" if len(self._read):
                return self._text(article, pick)
            case "category":
                return self._category(article)
            case "readers" if len(self._read):
                return self._readers(article)
            case "trend":
                return self.trend(article)
            case "fresh":
                return self._fresh(article)
            # With no reads, all that a text can be like is what readers at large have chosen.
            case "appeal" | "text":
                return self._all_readers(article) or Evidence("appeal", vague=True)
        return None

    @cached_property
    def _paths(self) -> PathFinder:
        entities = [topic for topic in self._topics if topic < self._index.topics.entities]
        followed, visible = np.array(entities, dtype=np.int64), self._context.visible
        return PathFinder(self._index.facts, self._read, followed, visible)

    def _text(self, article: int, pick: Pick) -> Evidence:
        if pick.like_reads.max() >= ALIKE:
            return Evidence("text", {"read": self._title(self._read[pick.like_reads.argmax()])})
        # A name that two texts share is a likeness of texts. A fact between two names is not.
        path = self._paths.best(article)
        if path and path.read is not None and not path.fact:
            return self._path(path)
        return Evidence("taste", vague=True)

    def _path(self, path: GraphPath) -> Evidence:
        values = path_values(path)
        if path.read is None:
            if path.fact:
                return Evidence("fact, followed", values, fact=path.fact)
            return _followed(path.start, not path.in_passing)
        kind = "fact" if path.fact else "entity, often" if path.reads >= OFTEN else "entity"
        values |= {"read": self._title(path.read), "reads": path.reads}
        if path.in_passing and not path.fact:
            return Evidence("mention", values, vague=True)
        return Evidence(kind, values, path.through_hub and kind != "entity, often", path.fact)

    def _category(self, article: int) -> Evidence | None:
        categories = self._index.categories
        same = self._read[categories[self._read] == categories[article]]
        if not (name := self._section(article)) or not len(same):
            return None
        values: dict[str, object] = {"name": name, "read": self._title(same[-1])}
        if len(same) < OFTEN:
            return Evidence("category, once", values)
        return Evidence("category", values | {"same": len(same), "reads": len(self._read)})

    def _readers(self, article: int) -> Evidence | None:
        clicks = self._context.recent.clicks
        theirs = np.isin(clicks.readers, clicks.readers[clicks.articles == article], kind="table")
        shared, counts = (
            np.bincount(clicks.articles, weights, len(self._index))[self._read]
            for weights in (clicks.weights * theirs, clicks.weights)
        )
        shared[shared < FEWEST_READERS_IN_COMMON] = 0
        if not shared.any():
            return None
        # Everything has readers in common with what everyone has read.
        telling = np.argmax(shared / np.sqrt(counts + 1))
        return Evidence("readers", {"read": self._title(self._read[telling])})

    def _all_readers(self, article: int) -> Evidence | None:
        if (count := self._context.readers_of(article)) < FEWEST_WORTH_TELLING:
            return None
        return Evidence("read", {"readers": counted(count, "reader")}, vague=True)

    def _fresh(self, article: int) -> Evidence | None:
        if not self._index.dated[article]:
            return None
        age = float(self._context.true_ages(np.array([article]))[0])
        if age < 24:
            ago = f"{counted(int(age), 'hour')} ago" if age >= 1 else "within the hour"
            return Evidence("new", {"ago": ago})
        if self._index.dates[article] < self._context.newest - DAY:
            return None
        return Evidence("latest", {"filed": self._filed(article)}, vague=True)

    def _filler(self, article: int) -> Evidence:
        """For an article that nothing which can be told has raised. It claims no cause."""
        categories = self._index.categories
        name = self._section(article)
        if name and len(self._read) >= OFTEN and categories[article] not in categories[self._read]:
            return Evidence("different", {"name": name})
        if not self._index.dated[article]:
            return Evidence("undated", {"filed": self._filed(article)})
        old = self._index.dates[article] < self._context.newest - POOL_SPAN
        return Evidence("archive" if old else "other", {"filed": self._filed(article)})

    def _section(self, article: int) -> str | None:
        number = self._index.categories[article]
        return section(self._index.topics.categories[number - 1]) if number else None

    def _filed(self, article: int) -> str:
        return f", in {name}" if (name := self._section(article)) else ""

    def _title(self, article: int) -> str:
        return quoted(self._index.titles[int(article)])


def item(context: FeedContext, article: int, score: float, reason: Reason) -> Recommendation:
    index, fact = context.articles, reason.fact
    title, score = index.titles[int(article)], round(float(score), 4)
    source = (fact.sentence, index.ids[fact.article], fact.id) if fact else ()
    card = index.cards[article]
    return Recommendation(index.ids[article], title, score, reason.text, *source, **card)


def path_values(path: GraphPath) -> dict[str, object]:
    """What the wordings of a path are filled with."""
    return {"start": path.start, "end": path.end, "fact": path.fact and path.fact.words}


def _followed(name: str, is_subject: bool) -> Evidence:
    return Evidence("followed entity" if is_subject else "followed mention", {"name": name})
