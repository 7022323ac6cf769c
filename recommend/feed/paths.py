"""The best path in the graph from what a reader has read, or follows, to a candidate."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from newsdata.ontology import HARMLESS, relation_phrase
from recommend.graph import GraphArrays
from recommend.ragged import Ragged

# Everything is somewhere: that Oslo is in Norway is no reason to read about either.
WHEREABOUTS = ["BASED_IN", "LOCATED_IN", "LIVES_IN", "BORN_IN", "CITIZEN_OF"]
# A nationality, a faith or a leaning. Its name is often an adjective, and a reader would not care
# to be told that they keep reading about one.
GROUP = "Group"
# An article is not about an entity whose salience is below this.
PASSING = 0.3
LEAST_CONFIDENCE = 0.6
# A fact is a weaker tie than an entity in common.
ONE_STEP = 0.6
# An entity in more articles than this times the square root of their number, and than the floor,
# ties anything to anything. A fixed share would find no hub in a large newsroom.
HUB_FACTOR, HUB_FLOOR = 1.5, 10
THROUGH_HUB = 1e-3


@dataclass(frozen=True)
class GraphPath:
    read: int | None
    """The article that was read, unless the reader follows `start`."""
    reads: int
    """How many of the reads mention `start`."""
    start: str
    end: str
    """The entity that the candidate mentions."""
    fact: str | None
    """What joins them, unless they are the same."""
    through_hub: bool
    in_passing: bool
    """Whether either article only mentions its end of the path."""


class Facts:
    """The part of the graph that may be told to a reader."""

    def __init__(self, graph: GraphArrays) -> None:
        self.mentioned, self.rarity = graph.mentioned, graph.rarity
        self.names: list[str] = graph.entities["name"].to_list()
        self.salience = graph.mentions["salience"].to_numpy()
        self.weights = 0.2 + self.salience
        self.groups = np.flatnonzero(graph.entities["type"].to_numpy() == GROUP)
        counts = np.bincount(self.mentioned.values, minlength=len(graph))
        articles = np.count_nonzero(self.mentioned.lengths)
        self.hubs = counts > max(HUB_FACTOR * articles**0.5, HUB_FLOOR)
        self._told = graph.edges.filter(
            pl.col("relation").is_in(HARMLESS),
            ~pl.col("relation").is_in(WHEREABOUTS),
            ~pl.any_horizontal(pl.col("head", "tail").is_in(self.groups.tolist())),
            pl.col("confidence") >= LEAST_CONFIDENCE,
            # The phrases are in the present tense.
            ~pl.col("former"),
        ).select("head", "relation", "tail", "confidence")
        heads, tails = self._told["head"].to_numpy(), self._told["tail"].to_numpy()
        own, rows = np.arange(len(graph)), np.arange(len(heads))
        ends, sure = np.concatenate([own, heads, tails]), self._told["confidence"].to_numpy()

        def by_entity(itself: np.ndarray, forwards: np.ndarray, back: np.ndarray) -> Ragged:
            return Ragged.grouped(ends, np.concatenate([itself, forwards, back]), len(graph))

        self.steps = by_entity(own, tails, heads)
        """For each entity: itself, then those that a fact joins it to."""
        self.rows = by_entity(np.full(len(own), -1), rows, rows).values
        self.strengths = by_entity(np.ones(len(own)), ONE_STEP * sure, ONE_STEP * sure).values

    def sentence(self, row: int) -> str:
        head, relation, tail, _ = self._told.row(row)
        return f"{self.names[head]} {relation_phrase(relation)} {self.names[tail]}"


class PathFinder:
    def __init__(self, facts: Facts, history: np.ndarray, followed: np.ndarray) -> None:
        self._facts, mentioned = facts, facts.mentioned
        places = mentioned.places(history)
        self._entities, self._salience = mentioned.values[places], facts.salience[places]
        self._reads = history.repeat(mentioned.lengths[history])
        self._interest = np.bincount(self._entities, facts.weights[places], len(facts.names))
        self._interest[facts.groups] = 0
        self._interest[followed] += 1

    def best(self, candidate: int) -> GraphPath | None:
        """One through rare entities that both articles are about beats one through a hub."""
        facts, first = self._facts, self._facts.mentioned.starts[candidate]
        own = facts.mentioned[candidate]
        places = facts.steps.places(own)
        known = np.flatnonzero(self._interest[facts.steps.values[places]])
        if not len(known):
            return None
        which = np.arange(len(own)).repeat(facts.steps.lengths[own])[known]
        places = places[known]
        starts, ends = facts.steps.values[places], own[which]
        hub = facts.hubs[starts] | facts.hubs[ends]
        strengths = np.log1p(self._interest[starts]) * facts.weights[first + which]
        strengths *= facts.strengths[places] * np.minimum(facts.rarity[starts], facts.rarity[ends])
        best = np.argmax(np.where(hub, THROUGH_HUB * strengths, strengths))
        # The read in which it is most salient; the latest such.
        about = np.flatnonzero(self._entities == starts[best])[::-1]
        read = int(self._reads[about[np.argmax(self._salience[about])]]) if len(about) else None
        there = self._salience[about].max() if len(about) else 1
        row = int(facts.rows[places[best]])
        return GraphPath(
            read,
            len(about),
            facts.names[starts[best]],
            facts.names[ends[best]],
            facts.sentence(row) if row >= 0 else None,
            bool(hub[best]),
            bool(min(there, facts.salience[first + which[best]]) < PASSING),
        )
