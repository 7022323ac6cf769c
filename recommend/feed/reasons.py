"""Why an article is in a feed: the evidence behind a signal that raised its score."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from recommend.behaviour.stream import DAY
from recommend.feed.candidates import Candidates
from recommend.feed.paths import GraphPath, PathFinder, StatedFact
from recommend.feed.request import Recommendation, Request
from recommend.feed.rerank import Pick
from recommend.feed.snapshot import POOL_SPAN, FeedContext
from recommend.feed.topics import CATEGORY
from recommend.feed.wording import Writer, counted, quoted, section

# A signal about the reader's own interests is the reason if it added this much to the log-odds,
# which makes a click a tenth more likely, however much more a trend added. Of two such signals,
# the one that says more counts for more.
REAL_RISE = 0.1
SPECIFIC = {"event": 6, "story": 4, "ties": 4, "graph": 1.5, "topic": 1, "text": 1, "readers": 1}
# Otherwise any signal may be, if it added this much, and this share of what the strongest added.
LEAST_RISE, LEAST_SHARE = 0.02, 0.2
# A signal counts for less each time that it has been given, and if its evidence is vague.
REPEATED, VAGUE = 0.6, 0.3
# The cosine of words from which a person would agree that two texts are alike.
ALIKE = 0.15
FEWEST_TRENDING, FEWEST_WORTH_TELLING = 3, 5
# With fewer, a reason would give away what one other person has read.
FEWEST_READERS_IN_COMMON = 3
OFTEN = 3
# A reader follows a story after this many of its articles.
FOLLOWING = 2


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
    """The relation or the event that the text tells of, if any."""


class Reasons:
    """For one feed, from its top."""

    def __init__(
        self, context: FeedContext, request: Request, read: np.ndarray, topics: Sequence[int]
    ) -> None:
        self._context, self._index, self._read = context, context.articles, read
        self._topics, self._write, self._given = topics, Writer(), Counter[str]()
        self._sensitive, self._quotable = self._index.cards.sensitive, quotable(context, request)
        self._named = read[self._quotable[read]]
        """The reads that a reason may name, or draw a path from."""

    def why(self, pick: Pick, candidates: Candidates, signals: dict[str, np.ndarray]) -> Reason:
        article = int(candidates.articles[pick.candidate])
        rises = {name: float(values[pick.candidate]) for name, values in signals.items()}
        rises["topic"] = pick.followed
        rises.pop("other", None)
        strongest = max(rises.values())
        least = max(LEAST_RISE, LEAST_SHARE * strongest)
        if rises["topic"] == strongest > 0:
            rises, least = {"topic": strongest}, 0
        topic = int(candidates.topics[pick.candidate])
        found: dict[str, Evidence | None] = {}

        def evidence(signal: str) -> Evidence | None:
            if signal not in found:
                found[signal] = self._evidence(signal, article, pick, topic)
            return found[signal]

        specific = {
            n: r * SPECIFIC[n] for n, r in rises.items() if n in SPECIFIC and r >= REAL_RISE
        }
        signal = self._choose(specific, evidence, vague=0) or self._choose(
            {name: rise for name, rise in rises.items() if rise >= least}, evidence, VAGUE
        )
        self._given[signal] += 1
        return self.told(evidence(signal) or self._filler(article))

    def _choose(
        self, rises: dict[str, float], evidence: Callable[[str], Evidence | None], vague: float
    ) -> str:
        """The best signal that has evidence, or "". Evidence is sought only while it can win."""
        weights = {name: rise * REPEATED ** self._given[name] for name, rise in rises.items()}
        best, chosen = 0.0, ""
        for name in sorted(weights, key=weights.__getitem__, reverse=True):
            if weights[name] <= best:
                break
            found = evidence(name)
            if found and (weight := weights[name] * (vague if found.vague else 1)) > best:
                best, chosen = weight, name
        return chosen

    def told(self, evidence: Evidence) -> Reason:
        return Reason(self._write(evidence.wording, **evidence.values), evidence.fact)

    def clicks(self, article: int) -> Evidence:
        """For a list of the most read."""
        if self._sensitive[article]:
            return self._filler(article)
        # A bounce or a new reader's click counts for part of one, which must not round to none.
        readers = counted(max(self._context.clicks_today[article], 1), "reader")
        return self._trend(article) or Evidence("read", {"readers": readers})

    def _trend(self, article: int) -> Evidence | None:
        context, today = self._context, self._context.as_of == self._context.now
        if not (clicks := round(context.clicks_today[article])):
            return self._all_readers(article)
        values: dict[str, object] = {"readers": counted(clicks, "reader")}
        if clicks >= max(context.today.upper_quartile, FEWEST_TRENDING):
            return Evidence("trending" if today else "trending, then", values)
        return Evidence("being read", values, True) if today else self._all_readers(article)

    def _evidence(self, signal: str, article: int, pick: Pick, topic: int) -> Evidence | None:
        # Nobody is told that a sensitive article is popular, or who else reads it.
        if self._sensitive[article] and signal in ("readers", "trend", "appeal"):
            return None
        match signal:
            case "topic":
                followed = self._index.topics[topic]
                if followed.kind == CATEGORY:
                    return Evidence("followed category", {"name": section(followed.name)})
                return _followed(followed.name, self._index.facts.is_about(article, topic))
            case "story":
                return self._story(article)
            case "event":
                return self._event(article)
            case "graph" | "ties":
                path = self._paths.best(article, tie=signal == "ties")
                return self._path(path) if path else None
            case "text" if len(self._read):
                return self._text(article, pick)
            case "category":
                return self._category(article)
            case "readers" if len(self._named):
                return self._readers(article)
            case "trend":
                return self._trend(article)
            case "fresh":
                return self._fresh(article)
            # With no reads, all that a text can be like is what readers at large have chosen.
            case "appeal" | "text" if not self._sensitive[article]:
                return self._all_readers(article) or Evidence("appeal", vague=True)
        return None

    @cached_property
    def _paths(self) -> PathFinder:
        entities = [topic for topic in self._topics if topic < self._index.topics.entities]
        followed = np.array(entities, dtype=np.int64)
        return PathFinder(self._index.facts, self._named, followed, self._quotable)

    def _story(self, article: int) -> Evidence | None:
        index, story = self._index, self._index.stories[article]
        reads = self._named[index.stories[self._named] == story]
        if not story or not len(reads):
            return None
        last = reads[np.argmax(index.dates[reads])]
        values: dict[str, object] = {"read": self._title(last)}
        if not (index.dated[[article, last]].all() and index.dates[article] > index.dates[last]):
            return Evidence("story", values)
        newest = index.dates[(index.stories == story) & self._context.visible].max()
        latest = len(reads) >= FOLLOWING and index.dates[article] == newest
        return Evidence("story, latest" if latest else "story, later", values)

    def _event(self, article: int) -> Evidence | None:
        event = self._index.reports.shared(article, self._named, self._context.visible)
        if not event or not self._quotable[article]:
            return None
        words, read = event.report.words, self._title(event.read)
        values: dict[str, object] = {"event": words, "status": event.status, "read": read}
        return Evidence("event" if words else f"event, {event.status}", values, fact=event.report)

    def _text(self, article: int, pick: Pick) -> Evidence:
        like_reads = pick.like_reads * self._quotable[self._read]
        if like_reads.max() >= ALIKE:
            return Evidence("text", {"read": self._title(self._read[like_reads.argmax()])})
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
        if path.in_passing:
            return Evidence("fact, mention" if path.fact else "mention", values, True, path.fact)
        return Evidence(kind, values, path.through_hub and kind != "entity, often", path.fact)

    def _category(self, article: int) -> Evidence | None:
        categories = self._index.categories
        same = self._read[categories[self._read] == categories[article]]
        named = same[self._quotable[same]]
        if not (name := self._section(article)) or not len(named):
            return None
        values: dict[str, object] = {"name": name, "read": self._title(named[-1])}
        if len(same) < OFTEN:
            return Evidence("category, once", values)
        return Evidence("category", values | {"same": len(same), "reads": len(self._read)})

    def _readers(self, article: int) -> Evidence | None:
        clicks = self._context.recent.clicks
        theirs = np.isin(clicks.readers, clicks.readers[clicks.articles == article], kind="table")
        shared, counts = (
            np.bincount(clicks.articles, weights, len(self._index))[self._named]
            for weights in (clicks.weights * theirs, clicks.weights)
        )
        shared[shared < FEWEST_READERS_IN_COMMON] = 0
        if not shared.any():
            return None
        # Everything has readers in common with what everyone has read.
        telling = np.argmax(shared / np.sqrt(counts + 1))
        return Evidence("readers", {"read": self._title(self._named[telling])})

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


def quotable(context: FeedContext, request: Request) -> np.ndarray:
    """A mask of the articles whose title or sentence a reason may give."""
    mask = context.visible & ~context.articles.cards.sensitive
    if (steering := request.steering) and steering.rules.blocks:
        mask &= ~steering.rules.blocked
    if steering and steering.feedback:
        mask &= ~steering.hidden
    return mask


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
