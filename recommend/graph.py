"""The knowledge graph as models see it.

`GraphFrames` holds the tables that were read from a store. `GraphArrays` replaces their ids by
positions, and derives the triples, neighbours and matrices that models and feeds need.
"""

import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from scipy import sparse

from newsdata import graph_schema as schema
from newsdata.graph_schema import select
from newsdata.ontology import CO_OCCURS, HARMLESS
from newsdata.tables import VECTORS
from recommend import signatures
from recommend.ragged import Ragged, stable_order

# The columns that models and feeds use.
ENTITIES = select(schema.ENTITIES, "id", "name", "type", "qid")
EDGES = select(schema.RELATIONS, *schema.RELATION_KEY, "confidence", "origin", "former")
FACTS = select(
    schema.FACTS,
    *("id", "article_id", "subject_id", "relation", "object_id"),
    *("sentence", "confidence", "former"),
)
CO_OCCURRENCES = select(schema.CO_OCCURRENCES, "source_id", "target_id", "count")
MENTIONS = schema.MENTION_EDGES
GROUPS = select(schema.ARTICLES, "id", "story", "same_news")
REPORTS = select(schema.REPORTS, "article_id", "event_id")
TOLD_REPORTS = pl.Schema(
    select(schema.REPORTS, "id", *REPORTS, "kind", "status", "sentence", "confidence")
    | {"summary": pl.String()}
)

# The most neighbours that are kept for one entity.
NEIGHBOURS = 16
WHEREABOUTS = ["BASED_IN", "LOCATED_IN", "LIVES_IN", "BORN_IN", "CITIZEN_OF"]


@dataclass(frozen=True)
class GraphFrames:
    entities: pl.DataFrame = field(default_factory=ENTITIES.to_frame)
    edges: pl.DataFrame = field(default_factory=EDGES.to_frame)
    co_occurrences: pl.DataFrame = field(default_factory=CO_OCCURRENCES.to_frame)
    mentions: pl.DataFrame = field(default_factory=MENTIONS.to_frame)
    vectors: pl.DataFrame = field(default_factory=VECTORS.to_frame)
    facts: pl.DataFrame = field(default_factory=FACTS.to_frame)
    """Only feeds use the facts, to quote the sentence behind a reason."""
    groups: pl.DataFrame = field(default_factory=GROUPS.to_frame)
    """Each article's story, and its group of the same news if `build --analytics` found one."""
    reports: pl.DataFrame = field(default_factory=REPORTS.to_frame)
    told_reports: pl.DataFrame = field(default_factory=TOLD_REPORTS.to_frame)
    """The reports that a feed's reason may quote. Some have their event in words, as `summary`."""


class GraphArrays:
    """The graph with entities and articles as positions. It ignores the store's order of rows."""

    def __init__(self, frames: GraphFrames, article_ids: pl.Series) -> None:
        self._frames, self._article_ids = frames, article_ids
        self.entities = frames.entities.sort("name", "type", "id")
        self.vectors = frames.vectors
        self._mention_signatures: dict[tuple, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.entities)

    def moved(
        self, frames: GraphFrames, article_ids: pl.Series, places: np.ndarray
    ) -> "GraphArrays | None":
        """The same graph for other articles, in a fraction of the time; or None if it is another.

        `places` has each old article's new position, or -1. `frames` may have fewer facts and
        told reports.
        """
        if frames.mentions is not self._frames.mentions or (places < 0).any():
            return None
        added = article_ids.gather(np.delete(np.arange(len(article_ids)), places)).implode()
        columns = frames.mentions["article_id"], frames.reports["article_id"], frames.groups["id"]
        named = (ids.is_in(added) for ids in columns)
        rows = places[(self.mentioned.lengths > 0) | (np.diff(self.events.indptr) > 0)]
        if any(ids.any() for ids in named) or (np.diff(rows) < 0).any():
            return None

        def spread(lengths: np.ndarray) -> np.ndarray:
            moved = np.zeros(len(article_ids), dtype=lengths.dtype)
            moved[places] = lengths
            return moved

        def with_empty_rows(matrix: sparse.csr_array) -> sparse.csr_array:
            ends = np.pad(spread(np.diff(matrix.indptr)), (1, 0)).cumsum(dtype=matrix.indptr.dtype)
            shape = len(article_ids), matrix.shape[1]
            return sparse.csr_array((matrix.data, matrix.indices, ends), shape)

        # What has been worked out of the entities alone stays in the copy.
        graph = copy.copy(self)
        graph._frames, graph._article_ids = frames, article_ids
        graph.mentioned = Ragged(self.mentioned.values, spread(self.mentioned.lengths))
        graph.mentions = self.mentions.with_columns(article=graph.mentioned.rows)
        graph.subjects, graph.events = map(with_empty_rows, (self.subjects, self.events))
        graph._groups = pl.DataFrame({ids.name: spread(ids.to_numpy()) for ids in self._groups})
        for name in "facts", "told_reports":
            vars(graph).pop(name, None)
        return graph

    def has_same(self, table: Literal["facts", "told_reports"], other: "GraphArrays") -> bool:
        """For two of one build, from which edits and rejections may have taken rows."""
        return getattr(self._frames, table)["id"].equals(getattr(other._frames, table)["id"])

    def signatures(self, hops: int, last_links: np.ndarray | None = None) -> np.ndarray:
        """For each article, a hash of its mentions and the graph up to `hops` edges from them.

        `last_links` is a mask of the `links` that count for the last hop. By default all do.
        """
        key = hops, None if last_links is None else hash(last_links.tobytes())
        if key not in self._mention_signatures:
            entities = self.entities.select("name", "qid", key=entity_keys(self.entities))
            vectors = signatures.of_rows(self.vectors).sum(keepdims=True)
            nodes = signatures.combined(signatures.of_rows(entities), vectors)
            links = signatures.of_rows(self.links.select("relation", "backwards"))
            for hop in range(hops):
                around = signatures.combined(nodes[self.neighbours.values], links)
                if hop == 0 and last_links is not None:
                    around[~last_links] = 0
                around = signatures.of_sets(around, self.neighbours.lengths)
                nodes = signatures.combined(nodes, around)
            own = self.mentions.select(pl.col("names").list.join("\n"), rank=self.mentioned.columns)
            self._mention_signatures[key] = signatures.combined(
                nodes[self.mentioned.values], signatures.of_rows(own)
            )
        return signatures.of_sets(self._mention_signatures[key], self.mentioned.lengths)

    @cached_property
    def by_entity(self) -> Ragged:
        """For each entity, its rows of `mentions`."""
        return Ragged.grouped(self.mentioned.values, np.arange(len(self.mentions)), len(self))

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each entity's position, by its id and by its name in lower case.

        Of two with one name, the one in more articles has it.
        """
        order = np.argsort(self.by_entity.lengths, kind="stable")
        names = self.entities["name"].gather(order).to_list()
        numbers = {name.casefold(): n for name, n in zip(names, order.tolist(), strict=True)}
        numbers.update((id, n) for n, id in enumerate(self.entities["id"].to_list()))
        return numbers

    @cached_property
    def mentions(self) -> pl.DataFrame:
        """article, entity, salience, names, count; an article's most salient entity first."""
        frame = self._frames.mentions
        return (
            frame.select(
                "names",
                "count",
                pl.col("salience").fill_null(1.0),
                article=positions(frame["article_id"], self._article_ids),
                entity=self._positions(frame["entity_id"]),
            )
            .filter(pl.col("article") >= 0, pl.col("entity") >= 0)
            .sort("article", "salience", "entity", descending=[False, True, False])
        )

    @cached_property
    def mentioned(self) -> Ragged:
        """Each article's entities, in the order of `mentions`."""
        articles, entities = (self.mentions[name].to_numpy() for name in ("article", "entity"))
        return Ragged(entities, np.bincount(articles, minlength=len(self._article_ids)))

    @cached_property
    def edges(self) -> pl.DataFrame:
        """The stated, imported and inferred relations, with `head` and `tail` positions."""
        frame = self._frames.edges
        return (
            frame.with_columns(
                pl.col("confidence").fill_null(1.0),
                pl.col("former").fill_null(False),
                head=self._positions(frame["subject_id"]),
                tail=self._positions(frame["object_id"]),
            )
            .filter(pl.min_horizontal("head", "tail") >= 0, pl.col("head") != pl.col("tail"))
            .sort("head", "tail", "relation", "predicate")
        )

    @cached_property
    def facts(self) -> pl.DataFrame:
        """The facts, with `article`, `head` and `tail` positions in place of those ids."""
        frame = self._frames.facts
        return frame.select(
            pl.exclude("article_id", "subject_id", "object_id"),
            article=positions(frame["article_id"], self._article_ids),
            head=self._positions(frame["subject_id"]),
            tail=self._positions(frame["object_id"]),
        ).filter(pl.min_horizontal("article", "head", "tail") >= 0)

    @cached_property
    def told_reports(self) -> pl.DataFrame:
        """With each one's `article` position."""
        frame = self._frames.told_reports
        articles = positions(frame["article_id"], self._article_ids)
        return frame.with_columns(article=articles).filter(pl.col("article") >= 0)

    @cached_property
    def triples(self) -> pl.DataFrame:
        """head, relation, tail, weight: the edges, then the co-occurrences, which weigh less."""
        pairs = self._frames.co_occurrences
        one, other = self._positions(pairs["source_id"]), self._positions(pairs["target_id"])
        together = pairs.select(
            head=np.minimum(one, other),
            relation=pl.lit(CO_OCCURS),
            tail=np.maximum(one, other),
            weight=pl.col("count") / (pl.col("count") + 2),
        ).filter(pl.col("head") >= 0)
        stated = self.edges.select("head", "relation", "tail", weight=1 + pl.col("confidence"))
        return pl.concat([stated, together.sort("head", "tail")])

    @cached_property
    def links(self) -> pl.DataFrame:
        """For each entity as `head`, its strongest triples, one for each neighbour.

        A triple is listed from both of its ends. `backwards` marks the copy that starts at the
        triple's object.
        """
        forwards = self.triples.with_columns(backwards=False)
        backwards = self.triples.with_columns(
            head="tail", tail="head", backwards=pl.col("relation") != CO_OCCURS
        )
        both = pl.concat([forwards, backwards])
        heads, tails, weights = (both[name].to_numpy() for name in ("head", "tail", "weight"))
        rows = stable_order(np.unique(-weights).searchsorted(-weights))
        rows = rows[pl.Series(heads[rows] * len(self) + tails[rows]).is_first_distinct().to_numpy()]
        return both[Ragged.grouped(heads[rows], rows, len(self)).head(NEIGHBOURS).values]

    @cached_property
    def neighbours(self) -> Ragged:
        """Each entity's neighbours, in the order of `links`."""
        heads = self.links["head"].to_numpy()
        return Ragged(self.links["tail"].to_numpy(), np.bincount(heads, minlength=len(self)))

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """[entities, entities]: the weights of `links`."""
        places = self.neighbours.rows, self.neighbours.values
        weights = self.links["weight"].to_numpy()
        return sparse.csr_array((weights, places), shape=(len(self), len(self)), dtype=np.float32)

    @cached_property
    def ties(self) -> sparse.csr_array:
        """[entities, entities]: the confidence of the typed relations among `links`.

        Whereabouts are left out: that Oslo is in Norway is no reason to read about either.
        """
        typed = pl.col("relation").is_in(HARMLESS) & ~pl.col("relation").is_in(WHEREABOUTS)
        links = self.links.filter(typed)
        places = links["head"].to_numpy(), links["tail"].to_numpy()
        weights = links["weight"].to_numpy() - 1
        return sparse.csr_array((weights, places), shape=(len(self), len(self)), dtype=np.float32)

    @cached_property
    def events(self) -> sparse.csr_array:
        """[articles, events]: 1 where an article reports an event."""
        reports = self._frames.reports.select(*REPORTS).unique()
        articles = positions(reports["article_id"], self._article_ids)
        events = reports["event_id"].rank("dense").cast(pl.Int64).to_numpy()[articles >= 0]
        cells = np.ones(len(events)), (articles[articles >= 0], events)
        shape = len(self._article_ids), events.max(initial=0) + 1
        return sparse.csr_array(cells, shape=shape, dtype=np.float32)

    def groups(self, column: str) -> np.ndarray:
        """For each article, the number of its `story` or `same_news` from 1, or 0 for none."""
        return self._groups[column].to_numpy()

    @cached_property
    def _groups(self) -> pl.DataFrame:
        table = self._article_ids.rename("id").to_frame()
        table = table.join(self._frames.groups, on="id", how="left", maintain_order="left")
        return table.select(pl.exclude("id").rank("dense").fill_null(0).cast(pl.Int64))

    @cached_property
    def idf(self) -> np.ndarray:
        """Each entity's inverse document frequency. A common entity says little of an article."""
        counts = np.bincount(self.mentioned.values, minlength=len(self))
        return np.log1p(np.count_nonzero(self.mentioned.lengths) / np.maximum(counts, 1))

    @cached_property
    def subjects(self) -> sparse.csr_array:
        """[articles, entities]: salience times IDF, in rows of unit length."""
        mentioned = self.mentioned
        weights = (0.2 + self.mentions["salience"].to_numpy()) * self.idf[mentioned.values]
        weights /= np.sqrt(mentioned.with_values(weights**2).sums())[mentioned.rows]
        places, shape = (mentioned.rows, mentioned.values), (len(mentioned), len(self))
        return sparse.csr_array((weights, places), shape=shape, dtype=np.float32)

    def _positions(self, ids: pl.Series) -> np.ndarray:
        return positions(ids, self.entities["id"])


def positions(ids: pl.Series, among: pl.Series) -> np.ndarray:
    """The index of each id in `among`, or -1. `among` must have no duplicates."""
    table = among.rename("id").to_frame().with_row_index("position")
    found = ids.rename("id").to_frame().join(table, on="id", how="left", maintain_order="left")
    return found["position"].cast(pl.Int64).fill_null(-1).to_numpy()


def entity_keys(entities: pl.DataFrame) -> pl.Series:
    """A key for each entity that is the same in any workspace, for saved models to use.

    It is the Wikidata id, or else the type and the name. The entity's own id is added only when two
    entities would share a key.
    """
    name = pl.coalesce("qid", pl.concat_str("type", "name", separator=" ", ignore_nulls=True))
    key = pl.when(name.is_unique()).then(name).otherwise(name + " " + pl.col("id"))
    return entities.select(key).to_series()
