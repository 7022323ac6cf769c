"""The best path in the graph from something that a reader has read to a candidate."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from newsdata.ontology import RELATION_TYPES
from recommend.graph import GraphArrays

# A relation that is not listed, whether open or a user's own, may say anything about a person.
SAFE_RELATIONS = [name for name, kind in RELATION_TYPES.items() if not kind.damaging]
LEAST_CONFIDENCE = 0.6
# A fact is a weaker tie than an entity in common.
ONE_STEP = 0.6
# An entity in more articles than this times the square root of their number, and than the floor,
# ties anything to anything. A fixed share would find no hub in a large newsroom.
HUB_FACTOR, HUB_FLOOR = 1.5, 10


@dataclass(frozen=True)
class GraphPath:
    read: int
    """The article that was read."""
    start: str
    """The entity that it mentions."""
    end: str
    """The entity that the candidate mentions."""
    fact: str | None
    """What joins them, unless they are the same."""
    through_hub: bool
    strength: float


class PathFinder:
    def __init__(self, graph: GraphArrays, history: np.ndarray) -> None:
        self.graph, self.names = graph, graph.entities["name"]
        mentioned = graph.mentioned
        articles = np.count_nonzero(mentioned.lengths)
        counts = np.bincount(mentioned.values, minlength=len(graph))
        self.hubs = counts > max(HUB_FACTOR * articles**0.5, HUB_FLOOR)
        self.salience = graph.mentions["salience"].to_numpy()
        self.followed: dict[int, tuple[float, int]] = {}
        """For each entity, its weight and the read in which it is most salient; the latest such."""
        reads: dict[int, int] = defaultdict(int)
        for article in history.tolist():
            for entity, weight in self._subjects(article):
                reads[entity] += 1
                if weight >= self.followed.get(entity, (0, 0))[0]:
                    self.followed[entity] = weight, article
        for entity, (weight, article) in self.followed.items():
            self.followed[entity] = weight * (1 + np.log(reads[entity]) / 2), article
        self.facts: dict[int, list[tuple[int, dict[str, Any]]]] = defaultdict(list)
        """For each entity, the followed entities that a fact joins it to."""
        ends = [pl.col(end).is_in(list(self.followed)) for end in ("head", "tail")]
        told = graph.edges.filter(
            pl.any_horizontal(ends),
            pl.col("relation").is_in(SAFE_RELATIONS),
            pl.col("confidence") >= LEAST_CONFIDENCE,
            # The phrases are in the present tense.
            ~pl.col("former"),
        )
        for edge in told.iter_rows(named=True):
            for start, end in (edge["head"], edge["tail"]), (edge["tail"], edge["head"]):
                if start in self.followed:
                    self.facts[end].append((start, edge))

    def best(self, candidate: int) -> GraphPath | None:
        """One through rare entities that both articles are about beats one through a hub."""
        paths = []
        for end, weight in self._subjects(candidate):
            if end in self.followed:
                paths.append(self._path(end, end, weight, None))
            for start, edge in self.facts.get(end, []):
                phrase = RELATION_TYPES[edge["relation"]].phrase
                fact = f"{self.names[edge['head']]} {phrase} {self.names[edge['tail']]}"
                paths.append(self._path(start, end, weight * ONE_STEP * edge["confidence"], fact))
        return max(paths, key=lambda path: (not path.through_hub, path.strength), default=None)

    def _path(self, start: int, end: int, weight: float, fact: str | None) -> GraphPath:
        followed, read = self.followed[start]
        strength = followed * weight * self.graph.rarity[[start, end]].min()
        hub = bool(self.hubs[[start, end]].any())
        return GraphPath(read, self.names[start], self.names[end], fact, hub, strength)

    def _subjects(self, article: int) -> list[tuple[int, float]]:
        places = self.graph.mentioned.places(np.array([article]))
        entities, weights = self.graph.mentioned.values[places], 0.2 + self.salience[places]
        return list(zip(entities.tolist(), weights.tolist(), strict=True))
