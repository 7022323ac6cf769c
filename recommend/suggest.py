"""Links that an entity probably lacks, ranked by TransE or TransR. They are guesses, not facts."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import cast, get_args

import numpy as np
import polars as pl
import torch
from scipy import sparse

from encoders.translation import Method, Translation, TranslationConfig
from newsdata.errors import NewskgError, unknown
from newsdata.ontology import OPEN_RELATION, RELATION_TYPES
from recommend.link_vectors import cached_translation

SUGGESTIONS = pl.Schema(
    {
        "subject_id": pl.String(),
        "subject": pl.String(),
        "relation": pl.String(),
        "object_id": pl.String(),
        "object": pl.String(),
        "score": pl.Float64(),
        "why": pl.String(),
    }
)

CO_OCCURS = "CO_OCCURS"
NEVER_SUGGESTED = {OPEN_RELATION, *(name for name, r in RELATION_TYPES.items() if r.damaging)}
# A second object of these would contradict the first, or be a wider place around it.
ONE_OBJECT = {"BORN_IN", "BASED_IN", "LOCATED_IN", "LIVES_IN", "SUBSIDIARY_OF", "SPOUSE_OF"}
# A pair of types with less of a relation's links than this is taken for a mistake in extraction.
LEAST_TYPE_SHARE = 0.1
SUBJECTS_SCORED = 200
NEIGHBOURS_NAMED = 3
LEAST_SCORE = 0.0
TYPED_REPEATS = 1


def suggest(
    entity_id: str,
    entities: pl.DataFrame,
    edges: pl.DataFrame,
    co_occurrences: pl.DataFrame,
    cache: Path,
    *,
    method: str = "transe",
    k: int = 10,
) -> pl.DataFrame:
    """Up to `k` SUGGESTIONS with the entity as subject or object, the likeliest first.

    `entities` has id, name and type; `edges` has subject_id, relation, object_id and origin;
    `co_occurrences` has source_id, target_id and count. Vectors are kept in the folder `cache`.
    """
    return Suggester(entities, edges, co_occurrences, cache, method).suggest(entity_id, k)


class Suggester:
    """One graph, ready to be asked about many entities."""

    def __init__(
        self,
        entities: pl.DataFrame,
        edges: pl.DataFrame,
        co_occurrences: pl.DataFrame,
        cache: Path,
        method: str = "transe",
    ) -> None:
        if method not in get_args(Method):
            raise unknown("method", method, get_args(Method))
        self.config, self.cache = TranslationConfig(cast(Method, method)), cache
        self.entities = entities.select("id", "name", "type").sort("id")
        self.types = self.entities["type"].fill_null("").rank("dense").cast(pl.Int64).to_numpy()
        ids = pl.Enum(self.entities["id"])

        def number(column: str) -> pl.Expr:
            return pl.col(column).cast(ids).to_physical().cast(pl.Int64)

        self.edges = edges.select(
            "relation", "origin", head=number("subject_id"), tail=number("object_id")
        )
        self.together = co_occurrences.select(
            "count", head=number("source_id"), tail=number("target_id")
        )
        self.relations = sorted({*self.edges["relation"], CO_OCCURS})
        self.typed = self.edges.filter(pl.col("relation") != OPEN_RELATION)

    def suggest(self, entity_id: str, k: int = 10) -> pl.DataFrame:
        if k < 1:
            raise NewskgError(f"The number of suggestions must be at least 1, not {k}.")
        ids, names = self.entities["id"], self.entities["name"]
        entity = ids.index_of(entity_id)
        if entity is None:
            raise NewskgError(f"No entity has the id '{entity_id}'. Look it up by name.")
        rows, seen = [], set()
        for score, head, relation, tail in sorted(self._scored(entity), reverse=True):
            if len(rows) == k or score < LEAST_SCORE:
                break
            if (pair := frozenset((head, tail))) not in seen:
                seen.add(pair)
                link = ids[head], names[head], relation, ids[tail], names[tail]
                rows.append((*link, float(f"{score:.3g}"), self._why(head, tail)))
        return pl.DataFrame(rows, SUGGESTIONS, orient="row")

    def _scored(self, entity: int) -> Iterator[tuple[float, int, str, int]]:
        """P(the subject lacks such a link) x P(this object | subject, relation), for each link."""
        neighbours = self._neighbours
        own = neighbours[[entity]]
        near = np.zeros(len(self.types), dtype=bool)
        near[(own + own @ neighbours).indices] = True
        near[entity] = False
        for relation in self._links:
            kind = self.relations.index(relation)
            as_subject, as_object = self._open_to(entity, relation)
            if len(tails := np.flatnonzero(near & as_subject)):
                scores = self._chances(np.array([entity]), relation)[0]
                yield from ((scores[tail], entity, relation, tail) for tail in tails.tolist())
            if len(heads := np.flatnonzero(near & as_object)):
                fit = self._model.scores(torch.tensor([entity]), kind, backwards=True)[0].numpy()
                heads = heads[np.argsort(-fit[heads], kind="stable")[:SUBJECTS_SCORED]]
                scores = self._chances(heads, relation)[:, entity]
                for head, score in zip(heads.tolist(), scores, strict=True):
                    yield score, head, relation, entity

    def _chances(self, heads: np.ndarray, relation: str) -> np.ndarray:
        links = self._links[relation]
        scores = self._model.scores(torch.tensor(heads), self.relations.index(relation))
        possible = self._type_pairs(relation)[self.types[heads]][:, self.types]
        possible &= links[heads].toarray() == 0
        possible[np.arange(len(heads)), heads] = False
        chances = scores.masked_fill(torch.from_numpy(~possible), -torch.inf).softmax(dim=1)
        return chances.numpy() * self._need(relation)[heads, None]

    def _need(self, relation: str) -> np.ndarray:
        counts = np.diff(self._links[relation].indptr)
        size = self.types.max() + 1
        none, one, more = (np.bincount(self.types[counts >= n], minlength=size) for n in range(3))
        return (
            np.where(counts == 0, (one / (none + 1))[self.types], (more / (one + 1))[self.types])
            + 1e-6
        )

    def _open_to(self, entity: int, relation: str) -> tuple[np.ndarray, np.ndarray]:
        pairs, own = self._type_pairs(relation), self.types[entity]
        objects, subjects = pairs[own, self.types], pairs[self.types, own]
        if relation in ONE_OBJECT:
            settled = np.diff(self._links[relation].indptr) > 0
            objects &= ~settled[entity]
            subjects &= ~settled
        for head, tail in (
            self.typed.filter((pl.col("head") == entity) | (pl.col("tail") == entity))
            .select("head", "tail")
            .iter_rows()
        ):
            objects[[head, tail]] = subjects[[head, tail]] = False
        return objects, subjects

    def _type_pairs(self, relation: str) -> np.ndarray:
        heads, tails = self._links[relation].nonzero()
        counts = np.zeros((self.types.max() + 1,) * 2)
        np.add.at(counts, (self.types[heads], self.types[tails]), 1)
        return counts >= LEAST_TYPE_SHARE * len(heads)

    def _why(self, head: int, tail: int) -> str:
        return ""

    def _matrix(self, edges: pl.DataFrame) -> sparse.csr_array:
        cells = edges["head"].to_numpy(), edges["tail"].to_numpy()
        return sparse.csr_array((np.ones(len(edges)), cells), (len(self.types),) * 2)

    @cached_property
    def _links(self) -> dict[str, sparse.csr_array]:
        return {
            relation: self._matrix(links)
            for (relation,), links in self.typed.group_by("relation")
            if relation not in NEVER_SUGGESTED
        }

    @cached_property
    def _neighbours(self) -> sparse.csr_array:
        links = self._matrix(self.edges) + self._matrix(self.together)
        return links + links.T

    @cached_property
    def _model(self) -> Translation:
        kind = pl.col("relation").cast(pl.Enum(self.relations)).to_physical().cast(pl.Int64)
        stated = self.edges.filter(pl.col("origin") != "inferred").select("head", kind, "tail")
        together = self.together.with_columns(relation=pl.lit(CO_OCCURS)).select(
            "head", kind, "tail"
        )
        triples = (
            pl.concat([stated.unique()] * TYPED_REPEATS + [together]).sort(pl.all()).to_numpy()
        )
        return cached_translation(
            triples, len(self.types), len(self.relations), self.config, self.cache
        )
