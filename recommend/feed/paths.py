"""The best path in the graph from what a reader has read, or follows, to a candidate."""

import copy
from dataclasses import dataclass

import numpy as np
import polars as pl

from newsdata.ontology import HARMLESS, relation_phrase
from recommend.feed.wording import display_name
from recommend.graph import FACTS, WHEREABOUTS, GraphArrays
from recommend.ragged import Ragged

# A nationality, a faith or a leaning. Its name is often an adjective, and a reader would not care
# to be told that they keep reading about one.
GROUP = "Group"
# An article is not about an entity whose salience is below this.
PASSING = 0.3
LEAST_CONFIDENCE = 0.6
# What a fact or an edge must meet for a reason to state it.
TELLABLE = (
    pl.col("relation").is_in(HARMLESS),
    ~pl.col("relation").is_in(WHEREABOUTS),
    pl.col("confidence") >= LEAST_CONFIDENCE,
    # The phrases are in the present tense.
    ~pl.col("former"),
)
# A relation that neither the read nor the offered article states needs this many that do.
FEWEST_SOURCES = 3
# A fact is a weaker tie than an entity in common.
ONE_STEP = 0.6
# An entity in more articles than this times the square root of their number, and than the floor,
# ties anything to anything. A fixed share would find no hub in a large newsroom.
HUB_FACTOR, HUB_FLOOR = 1.5, 10
THROUGH_HUB = 1e-3

Step = tuple[int, int, int, int, bool]
"""A relation's row or -1, two entities, the second's row of the mentions, and if one is a hub."""


@dataclass(frozen=True)
class StatedFact:
    """A relation or an event, and one article's statement of it."""

    words: str
    """Such as "Ada Quill leads Norvik"."""
    id: str | None
    """The fact's. An event has none."""
    sentence: str
    article: int


@dataclass(frozen=True)
class GraphPath:
    read: int | None
    """The article that was read, unless the reader follows `start`."""
    reads: int
    """How many of the reads are about `start`."""
    start: str
    end: str
    """The entity that the candidate mentions."""
    fact: StatedFact | None
    """What joins them, unless they are the same."""
    through_hub: bool
    in_passing: bool
    """Whether either article only mentions its end of the path."""


def tellable(facts: pl.LazyFrame) -> pl.DataFrame:
    """Of a build's facts, those that a reason may quote. The others need not be held in memory."""
    return facts.filter(*TELLABLE).select(*FACTS).collect()


class Facts:
    """The part of the graph that may be told to a reader.

    `titles` and `originals` are by article. Copies of one text have the same original.
    """

    def __init__(self, graph: GraphArrays, titles: pl.Series, originals: np.ndarray) -> None:
        self.originals = originals
        self.mentioned, self.rarity = graph.mentioned, graph.idf
        self._names = graph.entities["name"]
        self.salience = graph.mentions["salience"].to_numpy()
        self.about = _about(graph.mentions, titles)
        """For each row of the mentions, whether it is more than a passing one."""
        self.weights = 0.2 + self.salience
        self.groups = np.flatnonzero(graph.entities["type"].eq_missing(GROUP).to_numpy())
        self.people = graph.entities["type"].eq_missing("Person").to_numpy()
        counts = np.bincount(self.mentioned.values, minlength=len(graph))
        articles = np.count_nonzero(self.mentioned.lengths)
        self.hubs = counts > max(HUB_FACTOR * articles**0.5, HUB_FLOOR)
        self._graph = graph
        self._find_relations()

    def moved(
        self,
        graph: GraphArrays,
        titles: pl.Series,
        originals: np.ndarray,
        places: np.ndarray,
        edited: np.ndarray,
    ) -> "Facts":
        """For the result of `GraphArrays.moved` with these `places`."""
        facts = copy.copy(self)
        facts._graph, facts.mentioned, facts.originals = graph, graph.mentioned, originals
        if len(rows := graph.mentioned.places(edited)):
            facts.about = self.about.copy()
            facts.about[rows] = _about(graph.mentions[rows], titles)
        if graph.has_same("facts", self._graph):
            facts.sources = self.sources.with_values(places[self.sources.values])
        else:
            facts._find_relations()
        return facts

    def name(self, entity: int) -> str:
        return display_name(self._names[entity])

    def _find_relations(self) -> None:
        graph, originals = self._graph, self.originals
        key = ["head", "relation", "tail"]
        facts = graph.facts.filter(*TELLABLE, pl.col("article") < len(originals))
        self._relations = (
            graph.edges.filter(
                *TELLABLE,
                ~pl.any_horizontal(pl.col("head", "tail").is_in(self.groups.tolist())),
            )
            .join(facts, on=key, how="semi", maintain_order="left")
            .select(*key, "confidence")
        )
        self._facts = facts.join(self._relations.select(key).with_row_index("row"), on=key).sort(
            "row", "confidence", "id", descending=[False, True, False]
        )
        lengths = np.bincount(self._facts["row"].to_numpy(), minlength=len(self._relations))
        self.sources = Ragged(self._facts["article"].to_numpy(), lengths)
        """For each relation, the articles that state it, the most confident first."""

        heads, tails = self._relations["head"].to_numpy(), self._relations["tail"].to_numpy()
        own, rows = np.arange(len(graph)), np.arange(len(heads))
        ends, sure = np.concatenate([own, heads, tails]), self._relations["confidence"].to_numpy()

        def by_entity(itself: np.ndarray, forwards: np.ndarray, back: np.ndarray) -> Ragged:
            return Ragged.grouped(ends, np.concatenate([itself, forwards, back]), len(graph))

        self.steps = by_entity(own, tails, heads)
        """For each entity: itself, then those that a fact joins it to."""
        self.rows = by_entity(np.full(len(own), -1), rows, rows).values
        self.strengths = by_entity(np.ones(len(own)), ONE_STEP * sure, ONE_STEP * sure).values

    def stated(self, row: int, article: int) -> StatedFact:
        """A relation, as one of its `sources` states it."""
        place = self.sources.starts[row] + np.argmax(self.sources[row] == article)
        fact = self._facts.row(int(place), named=True)
        subject, object_ = self.name(fact["head"]), self.name(fact["tail"])
        words = f"{subject} {relation_phrase(fact['relation'])} {object_}"
        return StatedFact(words, fact["id"], fact["sentence"], int(article))

    def is_about(self, article: int, entity: int) -> bool:
        """Whether an article that mentions an entity does so more than in passing."""
        place = self.mentioned.starts[article] + np.argmax(self.mentioned[article] == entity)
        return bool(self.about[place])


def _about(mentions: pl.DataFrame, titles: pl.Series) -> np.ndarray:
    salient = pl.col("salience") >= PASSING
    # Salience is relative, so in an article with few names a single mention has much of it.
    enough = pl.col("count").ne_missing(1) | (pl.col("salience") == 1)
    about = mentions.select(salient & enough).to_series().to_numpy(writable=True)
    doubtful = mentions.with_row_index().filter(salient, ~enough, pl.col("article") < len(titles))
    doubtful = doubtful.with_columns(title=titles.gather(doubtful["article"])).explode("names")
    in_title = doubtful.filter(pl.col("title").str.contains(pl.col("names"), literal=True))
    about[in_title["index"].to_numpy()] = True
    return about


class PathFinder:
    """For one reader. `quotable` is a mask of the articles that a reason may name or quote."""

    def __init__(
        self, facts: Facts, history: np.ndarray, followed: np.ndarray, quotable: np.ndarray
    ) -> None:
        self._facts, self._history, self._quotable = facts, set(history.tolist()), quotable
        mentioned = facts.mentioned
        self._places = places = mentioned.places(history)
        self._entities = mentioned.values[places]
        self._reads = history.repeat(mentioned.lengths[history])
        self._interest = np.bincount(self._entities, facts.weights[places], len(facts.hubs))
        self._interest[facts.groups] = 0
        self._interest[followed] += 1
        self._last: tuple[int, list[Step]] = -1, []

    def best(self, candidate: int, *, tie: bool = False) -> GraphPath | None:
        """With `tie`, of those that have a fact.

        What both articles are about comes before passing mentions, and rare entities before hubs.
        """
        in_passing = None
        for row, start, end, place, hub in self._steps(candidate):
            about = self._facts.about[place]
            if (tie and row < 0) or (in_passing and not about):
                continue
            fact = self._supported(row, start, end, candidate) if row >= 0 else None
            if row < 0 or fact:
                path = self._path(start, end, fact, about, hub)
                if not path.in_passing:
                    return path
                in_passing = in_passing or path
        return in_passing

    def _steps(self, candidate: int) -> list[Step]:
        """Each step from an interest to one of the candidate's entities, the strongest first."""
        if self._last[0] == candidate:
            return self._last[1]
        facts, first = self._facts, self._facts.mentioned.starts[candidate]
        own = facts.mentioned[candidate]
        places = facts.steps.places(own)
        known = self._interest[facts.steps.values[places]].nonzero()[0]
        which = np.arange(len(own)).repeat(facts.steps.lengths[own])[known]
        places = places[known]
        starts, ends = facts.steps.values[places], own[which]
        hub = facts.hubs[starts] | facts.hubs[ends]
        strengths = np.log1p(self._interest[starts]) * facts.weights[first + which]
        strengths *= facts.strengths[places] * np.minimum(facts.rarity[starts], facts.rarity[ends])
        order = np.argsort(-np.where(hub, THROUGH_HUB * strengths, strengths), kind="stable")
        columns = facts.rows[places], starts, ends, first + which, hub
        steps = list(zip(*(column[order].tolist() for column in columns), strict=True))
        self._last = candidate, steps
        return steps

    def _supported(self, row: int, start: int, end: int, candidate: int) -> StatedFact | None:
        """The relation, if the candidate, a read or enough different texts state it."""
        facts = self._facts
        sources = facts.sources[row][self._quotable[facts.sources[row]]]
        listed = sources.tolist()
        offered = [candidate] if candidate in listed else []
        read = [source for source in listed if source in self._history]
        if len(set(facts.originals[sources].tolist())) >= FEWEST_SOURCES:
            return facts.stated(row, [*offered, *read, *listed][0])
        # What only one of the two articles says of a person may be about a namesake in the other.
        if read and (offered or not facts.people[end]):
            return facts.stated(row, read[0])
        if offered and not facts.people[start]:
            return facts.stated(row, candidate)
        return None

    def _path(
        self, start: int, end: int, fact: StatedFact | None, about: bool, through_hub: bool
    ) -> GraphPath:
        """`about` is whether the candidate is about `end`."""
        facts, latest_first = self._facts, (self._entities == start).nonzero()[0][::-1]
        reads, places = self._reads[latest_first].tolist(), self._places[latest_first]
        read = None
        if reads:
            stating = fact.article if fact else None
            at = reads.index(stating) if stating in reads else facts.salience[places].argmax()
            read, about = reads[at], about and facts.about[places[at]]
        count = int(np.count_nonzero(facts.salience[places] >= PASSING))
        names = facts.name(start), facts.name(end)
        return GraphPath(read, count, *names, fact, through_hub, not about)
