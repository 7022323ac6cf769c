"""`pad-mpfn`: a `RankerModel` that also stores a click graph and a memory bank of readers."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
import torch

from recommend.behaviour.click_graph import (
    CLICKS,
    around_reads,
    clicks_to_keep,
    clicks_without,
    edges_in,
    training_graphs,
)
from recommend.behaviour.protocols import Question
from recommend.dataset import Corpus
from recommend.devices import choose_device
from recommend.graph import positions
from recommend.models.base import TrainingData
from recommend.models.network_training import examples_of, load_weights
from recommend.models.ranker import RankerModel
from recommend.neural.arrays import Examples
from recommend.neural.pad_mpfn import PadMpfn, PadMpfnConfig
from recommend.text.lexicon import Lexicon

TABLES = "tables.json"


class PadMpfnModel(RankerModel):
    Config = PadMpfnConfig
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "no-neighbours": {"neighbours": 0},
        "no-popularity": {"popularity": False},
        "no-click-graph": {"followers": 0},
        "no-fusion": {"fusion": False},
    }

    def __init__(
        self,
        config: PadMpfnConfig,
        lexicon: Lexicon,
        device: torch.device,
        readers: pl.Series,
        clicks: pl.DataFrame,
    ) -> None:
        """`readers` has the id for each row of the bank. `clicks` has the schema `CLICKS`."""
        self.readers, self.clicks = readers, clicks
        self._edges: WeakKeyDictionary[Corpus, np.ndarray] = WeakKeyDictionary()
        super().__init__(config, lexicon, device)

    def build(self) -> PadMpfn:
        return PadMpfn(self.config, self.lexicon.start_vectors()[0], len(self.readers))

    @classmethod
    def untrained(
        cls, training: TrainingData, config: PadMpfnConfig, lexicon: Lexicon, device: torch.device
    ) -> Self:
        by_time = training.impressions.about.sort("time", descending=True, maintain_order=True)
        readers = by_time["reader"].unique(maintain_order=True).head(config.bank * config.remembers)
        corpus, reads = training.trends.corpus, training.trends.activity.reads
        clicks = clicks_to_keep(corpus, reads, config.followers * config.follows)
        return cls(config, lexicon, device, readers, clicks)

    def training_examples(self, training: TrainingData) -> tuple[np.ndarray, Examples]:
        impressions, reads = training.impressions, training.trends.activity.reads
        graphs, graph_of = training_graphs(reads, impressions.hours, self.config.followers)
        return self._examples(Question.live(training.trends, impressions), graphs, graph_of)

    def examples(self, question: Question) -> tuple[np.ndarray, Examples]:
        edges = self._edges_in(question.trends.corpus)
        read = np.isin(edges[0], question.impressions.history.values, kind="table")
        return self._examples(question, [edges[:, read]], np.zeros(len(question.known), np.int64))

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        edges = self._edges_in(corpus)
        super().prepare(corpus, np.append(articles, edges[1, np.isin(edges[0], articles)]))

    def without(self, readers: set[str], articles: set[str]) -> Self | None:
        kept = ~self.readers.is_in(list(readers))
        clicks = clicks_without(self.clicks, articles)
        if kept.all() and len(clicks) == len(self.clicks):
            return None
        rest = type(self)(self.config, self.lexicon, self.device, self.readers.filter(kept), clicks)
        weights = self.network.state_dict()
        weights["bank.vectors"] = weights["bank.vectors"][np.flatnonzero(kept)]
        rest.network.load_state_dict(weights)
        return rest

    def save(self, folder: Path) -> None:
        super().save(folder)
        tables = {"readers": self.readers.to_list(), "clicks": self.clicks.to_dict(as_series=False)}
        (folder / TABLES).write_text(json.dumps(tables), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, config: PadMpfnConfig, device: str) -> Self:
        tables = json.loads((folder / TABLES).read_text(encoding="utf-8"))
        readers = pl.Series(tables["readers"], dtype=pl.String)
        clicks = pl.DataFrame(tables["clicks"], CLICKS)
        if readers.is_duplicated().any() or not (clicks["count"].fill_null(0) > 0).all():
            raise ValueError(f"{TABLES} is not as training writes it")
        model = cls(config, Lexicon.load(folder), choose_device(device), readers, clicks)
        model.network.load_state_dict(load_weights(folder))
        return model

    def _examples(
        self, question: Question, graphs: list[np.ndarray], graph_of: np.ndarray
    ) -> tuple[np.ndarray, Examples]:
        impressions = question.impressions
        history = impressions.history.tail(self.config.history)
        # Give each node its article's number instead of an embedding: the network encodes it.
        graph = around_reads(graphs, graph_of, history, lambda articles: articles)
        needed, examples = examples_of(impressions, self.config.history)
        articles = np.union1d(needed, graph.vectors)
        rows, nodes = np.searchsorted(articles, needed), np.searchsorted(articles, graph.vectors)
        return articles, replace(
            examples,
            history=history.with_values(rows[examples.history.values]),
            shown=examples.shown.with_values(rows[examples.shown.values]),
            popularity=question.popularity(history),
            click_graph=replace(graph, articles=nodes[graph.articles], vectors=np.empty(0)),
            readers=positions(impressions.about["reader"], self.readers),
            times=impressions.times,
        )

    def _edges_in(self, corpus: Corpus) -> np.ndarray:
        if (edges := self._edges.get(corpus)) is None:
            edges = self._edges[corpus] = edges_in(corpus, self.clicks)
        return edges
