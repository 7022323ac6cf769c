"""`fusion`: two rankers that share their embeddings. This file fits, saves and loads both.

- Feeds are ranked by a network that is trained on the next click: see `next_click`.
- Logged impressions, as in the benchmarks, are ranked here, by a linear model over the features of
  `recommend.features`, corrected by gradient-boosted trees. `fusion_training` has its stages.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor

from recommend.behaviour.click_graph import CLICKS, around_reads, clicks_without, edges_in
from recommend.behaviour.protocols import PROTOCOLS, Question
from recommend.dataset import Corpus
from recommend.devices import choose_device, parallel_map
from recommend.features import feature_matrix, signal_of
from recommend.features.plda import PldaProjection
from recommend.feed.candidates import Candidates
from recommend.models.base import SIGNALS, FitResult, Model, Scored, TrainingData
from recommend.models.embedding_cache import EmbeddingCache
from recommend.models.fusion_inputs import FusionInputs, lists_of
from recommend.models.fusion_training import FittedFusion, train_fusion
from recommend.models.network_training import load_weights, save_weights
from recommend.models.next_click import NextClickRanker
from recommend.models.next_click_training import train_next_click
from recommend.models.tree_scoring import BoostedTrees
from recommend.neural.arrays import NO_ARTICLES, NO_EXAMPLES, Examples
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.fusion import NETWORK_FEATURES, Fusion, FusionConfig, grouped_scores
from recommend.neural.network import encode
from recommend.neural.next_click import NextClickNetwork
from recommend.ragged import Ragged
from recommend.text.lexicon import Lexicon
from recommend.text.sentence_embeddings import SentenceEncoder

# A little over a quarter of an evaluation's batch, so that up to four cores get equal shares.
CANDIDATES_FOR_A_CORE = 251_000
# Of the impressions that are made from a click alone, the linear model needs only this many.
MOST_DRAWN = 4000
NEXT_CLICK_WEIGHTS = "next_click.safetensors"


@dataclass
class FusionModel(Model):
    Config = FusionConfig
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "no-graph": {"graph": False},
        "no-sentences": {"sentences": False},
        "no-tastes": {"tastes": 0},
        "no-trend": {"trend": False},
        "no-trees": {"trees": 0},
        "no-encoder": {"encoder": False},
        "no-gate": {"gate": False},
    }

    inputs: FusionInputs
    fitted: FittedFusion
    next_click: NextClickRanker | None
    """None if it was trained on too few clicks, or by a release that had no such network."""

    def __post_init__(self) -> None:
        names, self.network = self.fitted.features, self.fitted.network.eval()
        signals = [SIGNALS.index(signal_of(name)) for name in [*names, *NETWORK_FEATURES]]
        one_hot = np.eye(len(SIGNALS), dtype=np.float32)[signals]
        self._signal_matrix = torch.tensor(one_hot, device=self.inputs.device)
        self._trees = [
            text and BoostedTrees(text, one_hot[: len(names)]) for text in self.fitted.trees
        ]
        self._news = EmbeddingCache(self._encode, self.inputs.signatures)

    @classmethod
    def capacity(cls, config: FusionConfig) -> float:
        return config.candidates

    @classmethod
    def fit(cls, training: TrainingData, config: FusionConfig) -> tuple[Self, FitResult]:
        alone = training.trends.activity.clicks["log"].unique().implode()
        drawn = training.impressions.about["log"].is_in(alone).to_numpy()
        surplus = np.random.default_rng(training.seed).permutation(np.flatnonzero(drawn))[
            MOST_DRAWN:
        ]
        rows = np.delete(np.arange(len(drawn)), surplus)
        listed = replace(training, impressions=training.impressions.take(rows))
        lists = lists_of(listed.impressions, config.history)
        inputs = FusionInputs.fit(listed, config, lists.articles)
        fitted, result = train_fusion(inputs, listed, lists, bool(drawn.all()))
        next_click, epochs = train_next_click(inputs, training, fitted.network)
        return cls(inputs, fitted, next_click), replace(result, epochs=result.epochs + epochs)

    def score_next_click(self, candidates: Candidates, explain: bool) -> Scored | None:
        return self.next_click.score(candidates, explain) if self.next_click else None

    def score(self, question: Question) -> np.ndarray:
        impressions, corpus = question.impressions, question.trends.corpus
        shown = impressions.shown
        steps = impressions.steps(shown.lengths, CANDIDATES_FOR_A_CORE)
        if len(steps) < 2:
            return self._score(question)
        # Fill the caches that the threads share, so that each is computed only once. The sentence
        # encoder comes first and alone: if it has to run, it uses all cores itself.
        articles = lists_of(impressions, self.inputs.config.history).articles
        self.inputs.vectors.add(corpus, articles)
        shares = np.array_split(articles, min(torch.get_num_threads(), len(steps)))
        jobs: list[Callable[[], object]] = [partial(self._news.add, corpus, s) for s in shares]
        jobs += [partial(self.inputs.log_features, question.take(steps[0][:1]))]
        jobs += [partial(self.inputs.terms.add, corpus, articles)]
        parallel_map(lambda job: job(), jobs)
        scores = np.empty(len(shown.values))
        parts = parallel_map(lambda rows: self._score(question.take(rows)), steps)
        scores[shown.places(np.concatenate(steps))] = np.concatenate(parts)
        return scores

    def explain(self, question: Question) -> Scored:
        parts, features = self._linear(question)
        if (trees := self._trees[PROTOCOLS.index(question.protocol)]) and len(features):
            parts += trees.parts(features)
        return Scored(parts.sum(axis=0), dict(zip(SIGNALS, parts, strict=True)))

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        (self.next_click.prepare if self.next_click else self._prepare_impressions)(
            corpus, articles
        )

    def save_prepared(self, corpus: Corpus) -> None:
        if self.next_click:
            self.next_click.news.save(corpus)

    def preload(self, corpus: Corpus) -> None:
        if encoder := self.inputs.encoder:
            encoder.preload(corpus.dataset.cache, str(self.inputs.device))

    def _prepare_impressions(self, corpus: Corpus, articles: np.ndarray) -> None:
        self.inputs.terms.add(corpus, articles)
        self._news.add(corpus, articles)

    def without(self, readers: set[str], articles: set[str]) -> Self | None:
        clicks = clicks_without(self.fitted.clicks, articles)
        if len(clicks) == len(self.fitted.clicks):
            return None
        return replace(self, fitted=replace(self.fitted, clicks=clicks))

    def save(self, folder: Path) -> None:
        inputs, fitted = self.inputs, self.fitted
        inputs.lexicon.save(folder)
        save_weights(self.network, folder)
        save_file(asdict(fitted.plda) if fitted.plda else {}, folder / "tastes.safetensors")
        details = {
            "sentence_encoder": inputs.encoder and asdict(inputs.encoder),
            "features": fitted.features,
            "trees": fitted.trees,
            "click_graph": fitted.clicks.to_dict(as_series=False),
        }
        if self.next_click:
            details["next_click_features"] = self.next_click.features
            save_weights(self.next_click.network, folder, NEXT_CLICK_WEIGHTS)
        (folder / "fusion.json").write_text(json.dumps(details), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, config: FusionConfig, device: str) -> Self:
        details = json.loads((folder / "fusion.json").read_text(encoding="utf-8"))
        lexicon, weights, names = Lexicon.load(folder), load_weights(folder), details["features"]
        encoder = details["sentence_encoder"] and SentenceEncoder(**details["sentence_encoder"])
        inputs = FusionInputs(config, lexicon, encoder, choose_device(device))
        network = Fusion(config, *lexicon.start_vectors(), weights["axes"], len(names))
        network.load_state_dict(weights)
        plda = PldaProjection(**load_file(folder / "tastes.safetensors")) if config.tastes else None
        clicks = pl.DataFrame(details["click_graph"], CLICKS)
        fitted = FittedFusion(network.to(inputs.device), plda, names, details["trees"], clicks)
        if "next_click_features" not in details:
            return cls(inputs, fitted, None)
        vectors = *lexicon.start_vectors(), weights["axes"]
        ranker = NextClickNetwork(config, *vectors, details["next_click_features"])
        ranker.load_state_dict(load_weights(folder, NEXT_CLICK_WEIGHTS))
        return cls(inputs, fitted, NextClickRanker(inputs, ranker.to(inputs.device), folder.name))

    def _score(self, question: Question) -> np.ndarray:
        parts, features = self._linear(question)
        trees = self._trees[PROTOCOLS.index(question.protocol)]
        return parts.sum(axis=0) + (trees.added(features) if trees and len(features) else 0)

    def _linear(self, question: Question) -> tuple[np.ndarray, np.ndarray]:
        """The linear score [signals, candidates], and the trees' input [candidates, features]."""
        inputs, network, corpus = self.inputs, self.network, question.trends.corpus
        if not len(question.impressions.shown.values):
            return np.zeros((len(SIGNALS), 0), dtype=np.float32), np.empty(0)
        lists = lists_of(question.impressions, inputs.config.history)
        columns = inputs.content_features(corpus, lists, self.fitted.plda)
        columns |= inputs.log_features(question)
        features = feature_matrix([columns[name] for name in self.fitted.features])
        news, followed = self._news.of(corpus, lists.articles).tensor_split([-network.width], 1)
        clicked, popularity = question.impressions.clicked, inputs.popularity(question)
        examples = Examples(lists.history, lists.shown, clicked, features[None], popularity)
        head = PROTOCOLS.index(question.protocol)
        data = DeviceData(NO_ARTICLES, examples, inputs.device)
        return grouped_scores(network, news, followed, data, head, self._signal_matrix), features

    @torch.no_grad()
    def _encode(self, corpus: Corpus, articles: np.ndarray) -> Tensor:
        """Each article's embedding, concatenated with the term that the click graph adds to it."""
        inputs, clicks = self.inputs, self.fitted.clicks
        clicks = clicks.filter(pl.col("article").is_in(corpus.ids.gather(articles).implode()))
        all_read, row = Ragged(articles, np.array([len(articles)])), np.zeros(1, dtype=np.int64)
        edges = edges_in(corpus, clicks)
        graph = around_reads([edges], row, all_read, partial(inputs.node_vectors, corpus))
        examples = replace(NO_EXAMPLES, history=all_read, shown=all_read, click_graph=graph)
        data = DeviceData(inputs.arrays(corpus, articles), examples, inputs.device)
        news = encode(self.network, data, np.arange(len(articles)))
        return torch.cat([news, self.network.clicks(Batch(data, row).click_graph)], dim=1)
