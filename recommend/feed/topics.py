"""What a reader can follow: categories, and the graph's entities."""

from collections import ChainMap, Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from newsdata.categories import named
from newsdata.ontology import DAMAGING
from recommend.dataset import Corpus
from recommend.feed.wording import display_name
from recommend.graph import GraphArrays
from recommend.ragged import Ragged

CATEGORY = "Category"
PREFIX = "category:"
# Of the topics on offer. Nationalities and abstractions make poor ones.
SHARES = {CATEGORY: 0.35, "Person": 0.25, "Organization": 0.3, "Place": 0.15}
SHARES |= dict.fromkeys(("Event", "Work", "Product"), 0.07)
FEWEST_ARTICLES = 2
# A topic is not offered beside one with this share of their articles in common.
MOST_OVERLAP = 0.7
CONSIDERED, MOST_OFFERED, TYPICAL = 1000, 100, 40


@dataclass(frozen=True)
class Topic:
    id: str
    name: str
    kind: str
    """`Category`, or an entity's type."""
    articles: int


class Topics:
    """A topic's number is its entity's position, or else follows the entities."""

    def __init__(self, corpus: Corpus, graph: GraphArrays) -> None:
        filed = np.flatnonzero(corpus.categories)
        self._graph, self.entities = graph, len(graph)
        self.categories: list[str] = (
            corpus.articles["category"].drop_nulls().unique().sort().to_list()
        )
        """Category n of the corpus stands at n - 1."""
        # "Sport" and "sport" are one topic, under the first of their numbers.
        firsts: dict[str, int] = {}
        spellings = enumerate(self.categories)
        sections = np.array([firsts.setdefault(name.casefold(), n) for n, name in spellings], int)
        own = Ragged.grouped(sections[corpus.categories[filed] - 1], filed, len(sections))
        mentions = graph.by_entity
        mentioning = mentions.with_values(graph.mentioned.rows[mentions.values])
        self.articles = Ragged.joined([mentioning, own])
        """Each topic's articles, in the order of their positions."""
        salience = graph.mentions["salience"].to_numpy()[mentions.values]
        self.salience = self.articles.with_values(np.append(salience, np.ones(len(filed))))
        by_id = zip((PREFIX + name for name in self.categories), sections.tolist(), strict=True)
        # Of an entity and a category with one name, the category wins.
        self._numbers = ChainMap(
            {key: self.entities + n for key, n in (*firsts.items(), *by_id)}, graph.numbers
        )
        self._offered: tuple[np.ndarray | None, list[int]] = None, []

    def __getitem__(self, number: int) -> Topic:
        count = int(self.articles.lengths[number])
        if number >= self.entities:
            name = self.categories[number - self.entities]
            return Topic(PREFIX + name, name, CATEGORY, count)
        entity = self._graph.entities.row(int(number), named=True)
        return Topic(entity["id"], display_name(entity["name"]), entity["type"], count)

    def find(self, topic: str) -> int | None:
        """By id, or by name in any case."""
        return self._numbers.get(topic, self._numbers.get(topic.strip().casefold()))

    def numbers(self, topics: Iterable[str]) -> list[int]:
        return list(dict.fromkeys(n for topic in topics if (n := self.find(topic)) is not None))

    def filed_as(self, categories: str | Sequence[str] | None) -> list[int]:
        """The corpus's numbers for some categories, however they are capitalised."""
        wanted = set(named(categories, self.categories))
        return [n for n, name in enumerate(self.categories, 1) if name in wanted]

    def offered(self, current: np.ndarray, count: int) -> list[Topic]:
        """Topics for a new reader, by kind: those that the `current` articles are most about."""
        if self._offered[0] is not current:
            self._offered = current, self._most_current(current)
        topics = [self[number] for number in self._offered[1][: max(count, 0)]]
        return sorted(topics, key=lambda topic: list(SHARES).index(topic.kind))

    def _most_current(self, current: np.ndarray) -> list[int]:
        among = np.isin(self.articles.values, current, kind="table")
        merit = self.articles.with_values(among * self.salience.values**2).sums()
        merit[self.articles.with_values(among).sums() < FEWEST_ARTICLES] = 0
        # Nobody should be asked to follow a killer, least of all one who is named so by mistake.
        merit[self._graph.edges.filter(pl.col("relation").is_in(DAMAGING))["head"].to_numpy()] = 0
        best = np.argsort(-merit, kind="stable")[: min(np.count_nonzero(merit), CONSIDERED)]
        typical = merit[best[:TYPICAL][-1]] if len(best) else 0
        turns, ahead = {}, Counter[str]()
        topics = {number: self[number] for number in best.tolist()}
        for number, topic in topics.items():
            if (kind := topic.kind) in SHARES:
                turns[number] = (ahead[kind] + 0.5) / SHARES[kind]
                # A kind's turn does not make up for a topic that is hardly in the news.
                turns[number] *= max(typical / merit[number], 1)
                ahead[kind] += 1
        names = {number: topics[number].name.casefold() for number in turns}
        sections = {name for number, name in names.items() if number >= self.entities}
        chosen: dict[int, set[int]] = {}
        for number in sorted(turns, key=turns.__getitem__):
            if number < self.entities and names[number] in sections:
                continue
            own = set(self.articles[number].tolist())
            if len(chosen) == MOST_OFFERED:
                break
            if not any(names[number] == names[n] or _overlap(own, chosen[n]) for n in chosen):
                chosen[number] = own
        return list(chosen)


def _overlap(own: set[int], theirs: set[int]) -> bool:
    shared = len(own & theirs)
    return shared > MOST_OVERLAP * (len(own) + len(theirs) - shared)
