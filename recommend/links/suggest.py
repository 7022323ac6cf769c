"""Links that an entity probably lacks, ranked by TransE or TransR. They are guesses, not facts."""

from collections.abc import Iterator, Set
from functools import cached_property
from pathlib import Path
from typing import cast, get_args

import numpy as np
import polars as pl
import torch
from scipy.special import softmax

from encoders.translation import Method, Translation, TranslationConfig, fit_translation
from newsdata.errors import NewskgError, unknown
from newsdata.progress import task
from recommend.fit_cache import Arrays, fingerprint, fitted_once
from recommend.links.graph import LinkGraph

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

# A country is near thousands of possible subjects; only those closest to it are scored in full.
SUBJECTS_SCORED = 200
# Added to counts, so that a link with no shared sentence, or a first-time object, stays possible.
NO_SENTENCE, NO_SUBJECT = 0.01, 0.1
# Vectors fitted to a sparse graph are too sure of themselves.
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
    return Suggester(graph, cache, method).suggest(entity_id, k, refused - {entity_id})


class Suggester:
    """One graph, ready to be asked about many entities."""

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
            if (pair := frozenset((head, tail))) not in rows and without.isdisjoint(
                ids[[head, tail]]
            ):
                link = ids[head], names[head], relation, ids[tail], names[tail]
                rows[pair] = *link, float(f"{score:.3g}"), self.graph.evidence(head, tail)
        return pl.DataFrame(list(rows.values()), SUGGESTIONS, orient="row")

    def _scored(self, entity: int) -> Iterator[tuple[float, int, str, int]]:
        others = self.graph.candidates(entity)
        for kind, relation in self.graph.relations.items():
            if len(tails := others[relation.allows(entity, others)]):
                scores = self._chances(np.array([entity]), kind)[0, tails]
                for tail, score in zip(tails.tolist(), scores.tolist(), strict=True):
                    yield score, entity, relation.name, tail
            if len(heads := others[relation.allows(others, entity)]):
                fit = self._model.scores(torch.tensor([entity]), kind, backwards=True)[0].numpy()
                heads = heads[np.argsort(-fit[heads], kind="stable")[:SUBJECTS_SCORED]]
                scores = self._chances(heads, kind)[:, entity]
                for head, score in zip(heads.tolist(), scores.tolist(), strict=True):
                    yield score, head, relation.name, entity

    def _chances(self, heads: np.ndarray, kind: int) -> np.ndarray:
        """P(the head lacks such a link) P(tail | head, relation). [heads, entities]

        Unlike distances, these compare across relations. The vectors know neither how often two
        entities share a sentence nor that a film is seldom an employer, so both weigh in. Known
        links keep their share: one that fits well leaves little for the runners-up.
        """
        relation = self.graph.relations[kind]
        scores = self._model.scores(torch.tensor(heads), kind).numpy() / TEMPERATURE
        scores += np.log(self.graph.sentences[heads].toarray() + NO_SENTENCE)
        scores += np.log(relation.subjects_of + NO_SUBJECT) / 2
        scores[~relation.allows(heads[:, None], np.arange(scores.shape[1]))] = -np.inf
        scores[np.arange(len(heads)), heads] = -np.inf
        return relation.lacking[heads, None] * softmax(scores, axis=1)

    @cached_property
    def _model(self) -> Translation:
        graph, config = self.graph, self.config
        inputs = graph.triples, len(graph.ids), len(graph.kinds), config

        def fit() -> Arrays:
            with task("Fitting entity vectors", config.epochs_for(len(graph.triples))) as advance:
                model = fit_translation(*inputs, on_epoch=lambda _: advance(1))
            return {name: part.numpy() for name, part in vars(model).items() if part is not None}

        arrays = fitted_once(self.cache, fingerprint(*inputs), fit, kept=len(get_args(Method)))
        return Translation(**{name: torch.from_numpy(array) for name, array in arrays.items()})
