"""The entity graph as matrices: which links exist, which could, and what two entities share."""

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.ontology import CO_OCCURS, DAMAGING, OPEN_RELATION

NEVER_SUGGESTED = {OPEN_RELATION, *DAMAGING}
# A second object of these would contradict the first, or be a wider place around it.
ONE_OBJECT = {"BASED_IN", "BORN_IN", "LIVES_IN", "LOCATED_IN", "SPOUSE_OF", "SUBSIDIARY_OF"}
# A pair of types with less of a relation's links than this is taken for a mistake in extraction.
LEAST_TYPE_SHARE = 0.1
NEIGHBOURS_NAMED = 3


class Relation:
    """One relation's links, and what they say about the links that it may lack."""

    def __init__(self, name: str, links: sparse.csr_array, types: np.ndarray) -> None:
        self.name, self.links, self.types = name, links, types
        heads, tails = links.nonzero()
        pairs = np.zeros((types.max() + 1,) * 2)
        np.add.at(pairs, (types[heads], types[tails]), 1)
        self.type_pairs = pairs >= LEAST_TYPE_SHARE * len(heads)

        # Among entities of a type: the share that has one such link, and of those, a second.
        objects = np.diff(links.indptr)
        everyone, one, more = (np.bincount(types, objects >= least)[types] for least in range(3))
        second = 0 if name in ONE_OBJECT else more / (one + 1)
        self.lacking = np.where(objects == 0, one / everyone, second)
        self.subjects_of = np.bincount(tails, minlength=len(types))

    def allows(self, heads: np.ndarray | int, tails: np.ndarray | int) -> np.ndarray:
        """Whether the types fit, and the head has room for another object."""
        fits = self.type_pairs[self.types[heads], self.types[tails]] & (self.lacking[heads] > 0)
        return fits & (self.lacking[tails] > 0) if self.name == "SPOUSE_OF" else fits


class LinkGraph:
    """Entities are numbered in the order of their ids, so the order of rows makes no difference."""

    def __init__(
        self, entities: pl.DataFrame, edges: pl.DataFrame, co_occurrences: pl.DataFrame
    ) -> None:
        entities = entities.sort("id")
        self.ids, self.names = entities["id"], entities["name"]
        self.kinds = pl.Series(sorted({*edges["relation"], CO_OCCURS}))
        edges = edges.select(
            "relation",
            "origin",
            head=_number("subject_id", self.ids),
            kind=_number("relation", self.kinds),
            tail=_number("object_id", self.ids),
        )
        together = co_occurrences.select(
            "count",
            head=_number("source_id", self.ids),
            kind=pl.lit(self.kinds.index_of(CO_OCCURS), pl.Int64),
            tail=_number("target_id", self.ids),
        )
        # An inferred link only repeats its premises, so it is known but not learnt from.
        learnt = edges.filter(pl.col("origin") != "inferred"), together
        triples = pl.concat(table.select("head", "kind", "tail") for table in learnt)
        self.triples = triples.unique().sort(pl.all()).to_numpy()

        typed = edges.filter(pl.col("relation") != OPEN_RELATION)
        types = entities["type"].rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
        self.relations = {
            kind: Relation(name, self._matrix(links), types)
            for (kind, name), links in typed.group_by("kind", "relation")
            if name not in NEVER_SUGGESTED
        }
        self._typed = self._undirected(typed)
        self.sentences = self._undirected(together, together["count"].to_numpy())
        self._neighbours = self._undirected(edges) + self.sentences

    def candidates(self, entity: int) -> np.ndarray:
        """The entities within two steps that no typed relation joins to this one yet."""
        own = self._neighbours[[entity]]
        near = (own + own @ self._neighbours).indices
        return np.setdiff1d(near, [entity, *self._typed[[entity]].indices])

    def evidence(self, first: int, second: int) -> str:
        """What two entities share. A neighbour with few links says most, and is named first."""
        hints = []
        if count := int(self.sentences[first, second]):
            hints.append(f"named together in {count} sentence{'s' * (count > 1)}")
        shared = np.intersect1d(*(self._neighbours[[end]].indices for end in (first, second)))
        if len(shared):
            order = np.diff(self._neighbours.indptr)[shared].argsort(kind="stable")
            named = ", ".join(self.names.gather(shared[order[:NEIGHBOURS_NAMED]]))
            more = len(shared) - NEIGHBOURS_NAMED
            hints.append(f"both linked to {named}" + f" and {more} more" * (more > 0))
        return "; ".join(hints) or "related in another way"

    def _matrix(self, edges: pl.DataFrame, values: np.ndarray | None = None) -> sparse.csr_array:
        cells = edges["head"].to_numpy(), edges["tail"].to_numpy()
        values = np.ones(len(edges)) if values is None else values
        return sparse.csr_array((values, cells), (len(self.ids),) * 2)

    def _undirected(
        self, edges: pl.DataFrame, values: np.ndarray | None = None
    ) -> sparse.csr_array:
        links = self._matrix(edges, values)
        return links + links.T


def _number(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).cast(pl.Enum(values)).to_physical().cast(pl.Int64)
