"""Link prediction: suggesting relations that an entity probably has but the graph lacks.

`LinkGraph` finds the candidates, and `LinkPredictor` ranks them with TransE or TransR embeddings. A
suggestion is a guess, not a fact.
"""

from collections.abc import Iterator, Set
from functools import cached_property
from pathlib import Path
from typing import cast, get_args

import numpy as np
import polars as pl
import torch
from scipy import sparse
from scipy.special import softmax

from encoders.translation import Method, Translation, TranslationConfig, fit_translation
from newsdata.errors import NewskgError, unknown
from newsdata.ontology import CO_OCCURS, DAMAGING, OPEN_RELATION
from newsdata.progress import task
from recommend.checkpoints import Arrays, cached_fit, fingerprint

NEVER_SUGGESTED = {OPEN_RELATION, *DAMAGING}
# Relations with one object for each subject. A second object would contradict the first, or would
# be a wider place around it.
FUNCTIONAL = {"BASED_IN", "BORN_IN", "LIVES_IN", "LOCATED_IN", "SPOUSE_OF", "SUBSIDIARY_OF"}
# A pair of entity types with less than this share of a relation's links is taken to be an
# extraction error.
LEAST_TYPE_SHARE = 0.1
# How many shared neighbours a suggestion's evidence names.
NEIGHBOURS_NAMED = 3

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

# A country has thousands of possible subjects. Only this many of the closest are scored in full.
SUBJECTS_SCORED = 200
# Added to counts, so that a link stays possible if its entities share no sentence, or if its object
# has no such link yet.
SENTENCE_SMOOTHING, DEGREE_SMOOTHING = 0.01, 0.1
# Softens the scores, because embeddings of a sparse graph are overconfident.
TEMPERATURE = 2.0


def suggest(
    entity_id: str,
    entities: pl.DataFrame,
    edges: pl.DataFrame,
    co_occurrences: pl.DataFrame,
    cache: Path,
    *,
    rejected: pl.DataFrame | None = None,
    method: str = "transe",
    k: int = 10,
) -> pl.DataFrame:
    """Up to `k` SUGGESTIONS with the entity as subject or object, the likeliest first.

    `entities` has id, name and type; `edges` has subject_id, relation, object_id and origin;
    `co_occurrences` has source_id, target_id and count. Vectors are kept in the folder `cache`.
    The pairs in `rejected`, by subject_id and object_id, are not offered again.
    """
    graph = LinkGraph(entities, edges, co_occurrences)
    pairs = [] if rejected is None else rejected.select("subject_id", "object_id").rows()
    refused = {other for pair in pairs if entity_id in pair for other in pair}
    return LinkPredictor(graph, cache, method).suggest(entity_id, k, refused - {entity_id})


class LinkGraph:
    """The entity graph as sparse matrices. Entities are numbered by id, not by order of rows."""

    def __init__(
        self, entities: pl.DataFrame, edges: pl.DataFrame, co_occurrences: pl.DataFrame
    ) -> None:
        entities = entities.sort("id")
        self.ids, self.names = entities["id"], entities["name"]
        self.kinds = pl.Series(sorted({*edges["relation"], CO_OCCURS}))
        edges = edges.select(
            "relation",
            "origin",
            head=_index_in("subject_id", self.ids),
            kind=_index_in("relation", self.kinds),
            tail=_index_in("object_id", self.ids),
        )
        together = co_occurrences.select(
            "count",
            head=_index_in("source_id", self.ids),
            kind=pl.lit(self.kinds.index_of(CO_OCCURS), pl.Int64),
            tail=_index_in("target_id", self.ids),
        )
        # An inferred link only repeats its premises. It counts as known, but is not trained on.
        learnt = edges.filter(pl.col("origin") != "inferred"), together
        triples = pl.concat(table.select("head", "kind", "tail") for table in learnt)
        self.triples = triples.unique().sort(pl.all()).to_numpy()

        typed = edges.filter(pl.col("relation") != OPEN_RELATION)
        types = entities["type"].rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
        self.relations = {
            kind: _Relation(name, self._matrix(links), types)
            for (kind, name), links in typed.group_by("kind", "relation")
            if name not in NEVER_SUGGESTED
        }
        self._typed = self._undirected(typed)
        self.sentences = self._undirected(together)
        self._neighbours = self._undirected(edges) + self.sentences

    def candidates(self, entity: int) -> np.ndarray:
        """The entities within two steps that no typed relation joins to this one yet."""
        own = self._neighbours[[entity]]
        near = (own + own @ self._neighbours).indices
        return np.setdiff1d(near, [entity, *self._typed[[entity]].indices])

    def evidence(self, first: int, second: int) -> str:
        """What two entities share. The neighbours with the fewest links are named first."""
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

    def _matrix(self, edges: pl.DataFrame) -> sparse.csr_array:
        """[heads, tails]. An edge counts once, and a co-occurrence as often as its `count`."""
        cells = edges["head"].to_numpy(), edges["tail"].to_numpy()
        values = edges["count"].to_numpy() if "count" in edges else np.ones(len(edges))
        return sparse.csr_array((values, cells), (len(self.ids),) * 2)

    def _undirected(self, edges: pl.DataFrame) -> sparse.csr_array:
        links = self._matrix(edges)
        return links + links.T


class LinkPredictor:
    """Suggests links for any entity of one graph. Embeddings are fitted once, and cached."""

    def __init__(self, graph: LinkGraph, cache: Path, method: str = "transe") -> None:
        if method not in get_args(Method):
            raise unknown("method", method, get_args(Method))
        self.graph, self.cache = graph, cache
        self.config = TranslationConfig(cast(Method, method))

    def suggest(self, entity_id: str, k: int = 10, without: Set[str] = frozenset()) -> pl.DataFrame:
        if k < 1:
            raise NewskgError(f"The number of suggestions must be at least 1, not {k}.")
        ids, names = self.graph.ids, self.graph.names
        entity = ids.index_of(entity_id)
        if entity is None:
            raise NewskgError(f"No entity has the id '{entity_id}'. Look it up by name.")
        rows: dict[frozenset[int], tuple] = {}
        for score, head, relation, tail in sorted(self._scored(entity), reverse=True):
            if len(rows) == k:
                break
            pair = frozenset((head, tail))
            if pair not in rows and without.isdisjoint(ids[[head, tail]]):
                link = ids[head], names[head], relation, ids[tail], names[tail]
                rows[pair] = *link, float(f"{score:.3g}"), self.graph.evidence(head, tail)
        return pl.DataFrame(list(rows.values()), SUGGESTIONS, orient="row")

    def _scored(self, entity: int) -> Iterator[tuple[float, int, str, int]]:
        """(score, head, relation, tail) for each candidate link from or to the entity."""
        others = self.graph.candidates(entity)
        for kind, relation in self.graph.relations.items():
            if len(tails := others[relation.allows(entity, others)]):
                scores = self._probabilities(np.array([entity]), kind)[0, tails]
                for tail, score in zip(tails.tolist(), scores.tolist(), strict=True):
                    yield score, entity, relation.name, tail
            if len(heads := others[relation.allows(others, entity)]):
                fit = self._model.scores(torch.tensor([entity]), kind, backwards=True)[0].numpy()
                heads = heads[np.argsort(-fit[heads], kind="stable")[:SUBJECTS_SCORED]]
                scores = self._probabilities(heads, kind)[:, entity]
                for head, score in zip(heads.tolist(), scores.tolist(), strict=True):
                    yield score, head, relation.name, entity

    def _probabilities(self, heads: np.ndarray, kind: int) -> np.ndarray:
        """[heads, entities]: P(the head is missing such a link) * P(tail | head, relation).

        Unlike distances, probabilities can be compared across relations. Two priors add what the
        embeddings do not know: how often the entities share a sentence, and how often the tail is
        this relation's object (a film is seldom an employer). Known links stay in the softmax, so
        one that fits well leaves little probability for the others.
        """
        relation = self.graph.relations[kind]
        scores = self._model.scores(torch.tensor(heads), kind).numpy() / TEMPERATURE
        scores += np.log(self.graph.sentences[heads].toarray() + SENTENCE_SMOOTHING)
        scores += np.log(relation.in_degree + DEGREE_SMOOTHING) / 2
        scores[~relation.allows(heads[:, None], np.arange(scores.shape[1]))] = -np.inf
        scores[np.arange(len(heads)), heads] = -np.inf
        return relation.missing_rate[heads, None] * softmax(scores, axis=1)

    @cached_property
    def _model(self) -> Translation:
        graph, config = self.graph, self.config
        inputs = graph.triples, len(graph.ids), len(graph.kinds), config

        def fit() -> Arrays:
            with task("Fitting entity vectors", config.epochs_for(len(graph.triples))) as advance:
                model = fit_translation(*inputs, on_epoch=lambda _: advance(1))
            return {name: part.numpy() for name, part in vars(model).items() if part is not None}

        arrays = cached_fit(self.cache, fingerprint(*inputs), fit, kept=len(get_args(Method)))
        return Translation(**{name: torch.from_numpy(array) for name, array in arrays.items()})


class _Relation:
    """One relation's links, and the statistics that say which further links are plausible."""

    def __init__(self, name: str, links: sparse.csr_array, types: np.ndarray) -> None:
        self.name, self.links, self.types = name, links, types
        heads, tails = links.nonzero()
        pairs = np.zeros((types.max() + 1,) * 2)
        np.add.at(pairs, (types[heads], types[tails]), 1)
        self.type_pairs = pairs >= LEAST_TYPE_SHARE * len(heads)

        # Estimate the probability that an entity is missing a link of this relation. If it has
        # none, that is the share of entities of its type that have one. Otherwise it is the share
        # of those that also have a second.
        objects = np.diff(links.indptr)
        everyone, one, more = (np.bincount(types, objects >= least)[types] for least in range(3))
        second = 0 if name in FUNCTIONAL else more / (one + 1)
        self.missing_rate = np.where(objects == 0, one / everyone, second)
        self.in_degree = np.bincount(tails, minlength=len(types))

    def allows(self, heads: np.ndarray | int, tails: np.ndarray | int) -> np.ndarray:
        """Whether the entity types fit the relation, and the head may have another object."""
        fits = self.type_pairs[self.types[heads], self.types[tails]]
        fits = fits & (self.missing_rate[heads] > 0)
        return fits & (self.missing_rate[tails] > 0) if self.name == "SPOUSE_OF" else fits


def _index_in(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).cast(pl.Enum(values)).to_physical().cast(pl.Int64)
