"""`fusion`: from a newsroom to the arrays and features of `recommend.neural.fusion`."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import torch
from safetensors.torch import load_file

from newsdata import progress
from recommend.click_graph import around_reads, click_edges
from recommend.corpus import Corpus
from recommend.devices import choose_device
from recommend.entity_vectors import principal_axes
from recommend.impressions import HOUR
from recommend.interest import interest_features
from recommend.lexicon import Lexicon
from recommend.models.base import Lesson, Model, Outcome
from recommend.models.neural import (
    WEIGHTS,
    catch_up,
    examples_of,
    learn_from_histories,
    save_weights,
    seeded,
    split_of,
    teach,
)
from recommend.neural import loop
from recommend.neural.batches import Data
from recommend.neural.fusion import MATCHES, TOPICS, Fusion, FusionConfig
from recommend.neural.stages import Readers, find_directions, solve_heads
from recommend.protocols import PROTOCOLS, Question
from recommend.sentences import SentenceEncoder, choose_encoder
from recommend.tokens import article_words
from recommend.trends import Moments

# The click graph is drawn afresh this often in training, each time from earlier reads only.
CLICK_GRAPHS = 6
# Of the learning rate, once the news encoder learns from clicks too.
GENTLE = 0.15
# Where the heads start, and so what a log too small to learn from is ranked by.
START_WEIGHTS = {
    "reader": 1.0,
    "attended": 1.0,
    "typical": -2.0,
    "sentences_centre": 2.0,
    "words_centre": 0.5,
    "terms": 2.0,
    "entities": 1.0,
    "paths": 0.5,
    "category": 0.5,
    "lift_1": 0.3,
    "lift_6": 0.3,
    "lift_48": 0.3,
    "age": -0.1,
}


@dataclass(frozen=True)
class Preparer:
    """All of the model but its network."""

    config: FusionConfig
    lexicon: Lexicon
    encoder: SentenceEncoder | None
    device: torch.device

    def data(
        self, questions: Sequence[Question], graphs: Sequence[np.ndarray], graph_of: np.ndarray
    ) -> tuple[Data, list[str]]:
        """For the same impressions under one protocol or both; and the names of the features."""
        first, config, vocabulary = questions[0], self.config, self.lexicon.words
        corpus, impressions = first.trends.corpus, first.impressions
        articles, examples = examples_of(impressions, config.history)
        arrays = self.lexicon.arrays(corpus, articles, config)
        words = article_words(corpus, articles, config.words)
        vectors = {"words": vocabulary.gists(words)}
        if self.encoder:
            vectors["sentences"] = self.encoder.vectors(corpus, articles, str(self.device))
        interest = interest_features(
            corpus, articles, vectors, vocabulary.terms(words), examples.history, examples.shown
        )
        for head, question in enumerate(questions):
            columns = interest | question.trends.features(question.candidates)
            if not head:
                shape = len(questions), len(examples.shown.values), len(columns)
                features = np.empty(shape, dtype=np.float32)
            np.stack(list(columns.values()), axis=1, out=features[head])
        history = impressions.history.tail(config.history)
        reads, back = Moments.of(history, impressions, first.known).distinct()
        click_graph = around_reads(
            graphs,
            graph_of,
            history,
            lambda nodes: vocabulary.gists(article_words(corpus, nodes, config.words)),
        )
        examples = replace(
            examples,
            features=features,
            popularity=first.trends.popularity(reads)[back],
            click_graph=click_graph,
        )
        arrays = replace(arrays, sentences=vectors.get("sentences"))
        return Data(arrays, examples, self.device), list(columns)


@dataclass
class FusionModel(Model):
    Config = FusionConfig

    preparer: Preparer
    network: Fusion
    clicks: pl.DataFrame
    """The click graph of the training logs: article, follower (both ids) and count."""

    @classmethod
    def capacity(cls, config: FusionConfig) -> float:
        return config.candidates

    @classmethod
    def fit(cls, lesson: Lesson, config: FusionConfig) -> tuple[Self, Outcome]:
        trends, impressions = lesson.trends, lesson.impressions
        corpus, reads, device = trends.corpus, trends.activity.reads, choose_device(lesson.device)
        # First, so that an encoder that cannot be had fails before any long work.
        name = choose_encoder(corpus.newsroom.sentence_encoder, corpus.newsroom.articles)
        needed = examples_of(impressions, config.history)[0]
        encoder = SentenceEncoder.fit(name, corpus, needed, str(device)) if name else None
        lexicon = Lexicon.fit(corpus, config, lesson.seed, device)
        preparer = Preparer(config, lexicon, encoder, device)
        hours = np.sort(impressions.hours)
        drawn = np.unique(hours[np.arange(CLICK_GRAPHS) * len(hours) // CLICK_GRAPHS])
        with progress.task("Counting trends and interests"):
            data, names = preparer.data(
                [
                    Question.stale(
                        trends, impressions, min(lesson.check_from, impressions.times.max())
                    ),
                    Question.live(trends, impressions),
                ],
                [click_edges(reads, hour * HOUR, config.followers) for hour in drawn],
                np.searchsorted(drawn, impressions.hours, side="right") - 1,
            )
        with seeded(lesson.seed, device):
            axes = _principal_axes(data.articles.sentences, config.width)
            network = Fusion(config, *lexicon.start_vectors(), axes, len(names)).to(device)
            outcome = _train(network, data, names, lesson, config)
        article, follower, count = click_edges(reads, np.inf, config.followers)
        ids = corpus.ids
        clicks = {"article": ids.gather(article), "follower": ids.gather(follower), "count": count}
        return cls(preparer, network, pl.DataFrame(clicks)), outcome

    def score(self, question: Question) -> np.ndarray:
        rows = np.arange(len(question.impressions))
        graphs = [self._click_edges(question.trends.corpus)]
        data, _ = self.preparer.data([question], graphs, np.zeros_like(rows))
        return loop.score(self.network, data, rows)[PROTOCOLS.index(question.protocol)]

    def nearest_reads(self, corpus: Corpus, articles: np.ndarray, read: np.ndarray) -> np.ndarray:
        return self.preparer.lexicon.nearest_reads(
            corpus, articles, read, self.preparer.config.words
        )

    def save(self, folder: Path) -> None:
        self.preparer.lexicon.save(folder)
        save_weights(self.network, folder)
        details = {
            "sentence_encoder": self.preparer.encoder and asdict(self.preparer.encoder),
            "click_graph": self.clicks.to_dict(as_series=False),
        }
        (folder / "fusion.json").write_text(json.dumps(details), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, config: FusionConfig, device: str) -> Self:
        details = json.loads((folder / "fusion.json").read_text(encoding="utf-8"))
        lexicon, weights = Lexicon.load(folder), load_file(folder / WEIGHTS)
        encoder = details["sentence_encoder"] and SentenceEncoder(**details["sentence_encoder"])
        preparer = Preparer(config, lexicon, encoder, choose_device(device))
        features = weights["heads.linear"].shape[1] - len(MATCHES) - TOPICS
        network = Fusion(config, *lexicon.start_vectors(), weights["axes"], features)
        network.load_state_dict(weights)
        schema = {"article": pl.String, "follower": pl.String, "count": pl.Int64}
        clicks = pl.DataFrame(details["click_graph"], schema)
        return cls(preparer, network.to(preparer.device), clicks)

    def _click_edges(self, corpus: Corpus) -> np.ndarray:
        ends = [corpus.positions(self.clicks[name]) for name in ("article", "follower")]
        edges = np.stack([*ends, self.clicks["count"].to_numpy()])
        return edges[:, (edges >= 0).all(axis=0)]


def _train(
    network: Fusion, data: Data, names: list[str], lesson: Lesson, config: FusionConfig
) -> Outcome:
    """From what needs least data to what needs most. A later stage stays only if it helps."""
    split, everything = split_of(lesson), np.arange(len(lesson.impressions))
    start = np.array([START_WEIGHTS.get(name, 0) for name in [*names, *MATCHES]], np.float32)
    start = np.pad(start, (0, TOPICS))
    learn_from_histories(network, data, lesson, config)
    with progress.task("Weighing the evidence"):
        news = loop.encode(network, data, np.arange(len(data.articles.words)))
        find_directions(network, news, data)
        solve_heads(network, news, data, split.learn, start, lesson.seed)
    readers = Readers(network, news)
    gated = teach("Training the gates", readers, data, lesson, config)
    gentle = replace(config, learning_rate=GENTLE * config.learning_rate, patience=1)
    whole = teach("Training the whole network", network, data, lesson, gentle)
    if gated.epochs or whole.epochs:
        catch_up(network if whole.epochs else readers, data, lesson, gentle)
    elif len(split.check):
        solve_heads(network, news, data, everything, start, lesson.seed)
    return Outcome(gated.epochs + whole.epochs, whole.auc, str(data.device))


def _principal_axes(sentences: np.ndarray | None, count: int) -> torch.Tensor:
    return (
        torch.zeros(0, 0) if sentences is None else torch.tensor(principal_axes(sentences, count))
    )
