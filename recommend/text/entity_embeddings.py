"""Entity embeddings, from which the knowledge-aware models start.

An entity's embedding has three parts: a knowledge graph embedding (TransE or TransR) fitted to the
workspace's graph, the word embedding of its name, and an imported vector such as MIND's.
"""

import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
import torch

from encoders.translation import Method, TranslationConfig, fit_translation
from newsdata import progress
from newsdata.ontology import CO_OCCURS, OPEN_RELATION, RELATION_TYPES
from newsdata.tables import words_of
from recommend.checkpoints import Arrays, cached_fit, fingerprint
from recommend.graph import GraphArrays, entity_keys, positions
from recommend.matrices import count_matrix, normalize
from recommend.text.tokens import lengths_of
from recommend.text.word_embeddings import WordEmbeddings

MOST_TRIPLES = 1_000_000


@dataclass(frozen=True)
class EntityEmbeddings:
    keys: pl.Series
    """The `entity_keys` of the entities that were in a triple at training time."""
    points: np.ndarray
    """[keys, width]: the knowledge graph embeddings of those entities."""
    relations: pl.Series
    """The first is the open relation. It also stands for any relation that is added later."""
    shifts: np.ndarray
    """[2 * relations, width]: each relation's translation vector, then that of its inverse."""
    axes: np.ndarray
    """[imported width, width]: the principal axes of the imported vectors."""

    def table(self, graph: GraphArrays, needed: np.ndarray, words: WordEmbeddings) -> np.ndarray:
        """[entities, graph + name + imported]: the embeddings. Only `needed` rows are filled.

        An entity that is new since training (cold start) gets the mean point of its known
        neighbours.
        """
        known, points = self._matched(graph)[0], self._padded_points
        around = graph.neighbours.take(needed)
        around = around.with_values(known[around.values]).where(known[around.values] >= 0)
        sums = count_matrix(around, len(points)) @ points
        neighbour_means = sums / np.maximum(around.lengths, 1)[:, None]
        entities = graph.entities[needed]
        parts = [
            np.where(known[needed, None] >= 0, points[known[needed]], neighbour_means),
            words.embed(entities.select(words_of(pl.col("name"))).to_series()),
            normalize(imported_or_translated(graph, needed, len(self.axes)) @ self.axes),
        ]
        table = np.zeros((len(graph), sum(part.shape[1] for part in parts)), dtype=np.float32)
        table[needed] = np.hstack(parts)
        return table

    def link_relations(self, graph: GraphArrays) -> np.ndarray:
        """The row in `shifts` of each of the graph's links."""
        return self._matched(graph)[1]

    def links_read(self, graph: GraphArrays) -> np.ndarray:
        """A mask of the graph's links from which `table` may estimate their head's embedding."""
        new = self._matched(graph)[0] < 0
        typed = (graph.links["relation"] != CO_OCCURS).to_numpy() if len(self.axes) else False
        return new.repeat(graph.neighbours.lengths) | typed

    def _matched(self, graph: GraphArrays) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the graph's entities and links. A feed asks again for each new article."""
        for entities, known, shifts in self._last_matched.copy():
            if entities() is graph.entities:
                return known, shifts
        known = positions(entity_keys(graph.entities), self.keys)
        relations = positions(graph.links["relation"], self.relations).clip(0)
        shifts = 2 * relations + graph.links["backwards"].to_numpy()
        # A feed uses two graphs while it takes in a new one.
        self._last_matched[:] = [
            *self._last_matched[-1:],
            (weakref.ref(graph.entities), known, shifts),
        ]
        return known, shifts

    @cached_property
    def _last_matched(self) -> list[tuple[weakref.ref, np.ndarray, np.ndarray]]:
        return []

    @cached_property
    def _padded_points(self) -> np.ndarray:
        return np.pad(self.points, ((0, 1), (0, 0)))


def fit_entities(
    graph: GraphArrays, method: Method, width: int, seed: int, device: torch.device, cache: Path
) -> EntityEmbeddings:
    """Fit embeddings to the graph's strongest triples, or read them from the cache."""
    triples = graph.triples.sort("weight", descending=True, maintain_order=True).head(MOST_TRIPLES)
    built_in = [OPEN_RELATION, CO_OCCURS, *RELATION_TYPES]
    relations = pl.Series(built_in + sorted(set(triples["relation"].unique()) - set(built_in)))
    rows = np.stack(
        [triples["head"], positions(triples["relation"], relations), triples["tail"]], axis=1
    )
    config = TranslationConfig(method=method, width=width, seed=seed)
    linked = np.unique(rows[:, [0, 2]])

    def fit() -> Arrays:
        with progress.task("Learning entity vectors", config.epochs_for(len(rows))) as advance:
            fitted = fit_translation(
                rows, len(graph), len(relations), config, device, lambda loss: advance(1)
            )
        shifts = torch.stack([fitted.relations, fitted.inverses], dim=1).flatten(0, 1)
        return {"points": fitted.entities.numpy()[linked], "shifts": shifts.numpy()}

    key = fingerprint(rows, len(relations), config, config.epochs_for(len(rows)), device.type)
    arrays = cached_fit(cache / "entities", key, fit)
    points, shifts = arrays["points"], arrays["shifts"]
    scale = np.linalg.norm(points, axis=1).mean() if len(points) else 1
    lengths = lengths_of(graph.vectors["vector"])
    usual_width = int(np.bincount(lengths, minlength=1).argmax())
    imported = _imported(graph.entities["qid"], graph.vectors, usual_width)
    axes = principal_axes(imported[imported.any(axis=1)], width)
    return EntityEmbeddings(
        entity_keys(graph.entities).gather(linked), points / scale, relations, shifts / scale, axes
    )


def principal_axes(vectors: np.ndarray, count: int) -> np.ndarray:
    """[width, count]: the main axes of an uncentred PCA. Columns beyond `width` are zero."""
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :count]
    return np.pad(axes, ((0, 0), (0, count - axes.shape[1]))).astype(np.float32)


def imported_or_translated(graph: GraphArrays, needed: np.ndarray, width: int) -> np.ndarray:
    """[needed, width]: the imported vector of each entity. `needed` must be sorted.

    MIND's vectors come from TransE, so a missing one is estimated as head = tail - relation. The
    estimate is the mean over the entity's edges whose other end and Wikidata property both have a
    vector.
    """
    qids = graph.entities["qid"]
    own = _imported(qids.gather(needed), graph.vectors, width)
    properties = {name: kind.wikidata for name, kind in RELATION_TYPES.items()}
    links = graph.links[graph.neighbours.places(needed[~own.any(axis=1)])]
    links = links.filter(pl.col("relation").is_in(list(properties)))
    tails = _imported(qids.gather(links["tail"]), graph.vectors, width)
    kinds = links["relation"].replace_strict(properties, return_dtype=pl.String)
    shifts = _imported(kinds, graph.vectors, width)
    flipped = [name for name, kind in RELATION_TYPES.items() if kind.reversed_in_wikidata]
    signs = np.where(links["backwards"] ^ links["relation"].is_in(flipped), -1, 1)[:, None]
    known = tails.any(axis=1) & shifts.any(axis=1)
    rows = np.searchsorted(needed, links["head"].to_numpy()[known])
    np.add.at(own, rows, (tails - signs * shifts)[known])
    return own / np.bincount(rows, minlength=len(needed)).clip(1)[:, None]


def _imported(qids: pl.Series, vectors: pl.DataFrame, width: int) -> np.ndarray:
    """[qids, width]: the vector of each Wikidata id, or zeros if it has none of that width."""
    vectors = vectors.filter(pl.col("qid").is_in(qids.drop_nulls().implode()))
    vectors = vectors.filter(pl.col("vector").list.len() == width).unique("qid", keep="last")
    found = positions(qids, vectors["qid"])
    table = np.zeros((len(qids), width), dtype=np.float32)
    if width:
        numbers = vectors["vector"].gather(found[found >= 0]).explode().drop_nulls()
        table[found >= 0] = numbers.to_numpy().reshape(-1, width)
    return table
