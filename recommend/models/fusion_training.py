"""Training `fusion`, from what needs least data to what needs most."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch

from newsdata import progress
from recommend.behaviour.click_graph import around_reads, clicks_to_keep, training_graphs
from recommend.behaviour.protocols import Question
from recommend.features import side_by_side
from recommend.features.plda import PldaProjection
from recommend.metrics import auc, ranks_of
from recommend.models.base import FitResult, TrainingData
from recommend.models.boosted_trees import Pairs, best_tree_count, fit_trees
from recommend.models.fusion_inputs import FusionInputs, Lists, numbered
from recommend.models.network_training import (
    catch_up,
    learn_from_histories,
    seeded,
    split_of,
    teach,
)
from recommend.neural.arrays import Examples
from recommend.neural.batches import DeviceData
from recommend.neural.fusion import (
    MATCHES,
    FrozenNewsEncoder,
    Fusion,
    FusionConfig,
    find_directions,
    solve_heads,
)
from recommend.neural.network import BaseNetwork, encode, score
from recommend.ragged import batches
from recommend.text.entity_embeddings import principal_axes

# A history may hold the clicks of its reader's earlier impressions. So in training, each of this
# many groups of readers is measured by the tastes found in the others.
FOLDS = 4
# Bound the memory of counting, and the time that trees take on a long log.
CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE, CANDIDATES_FOR_TREES = 200_000, 4000, 1_000_000
# Of the learning rate, once the news encoder learns from clicks too.
GENTLE = 0.15
# A network's stage is kept if it gains this many standard errors. Less is most often luck.
SURE = 2.0
# Towards the start weights; about a thousand impressions match the first. Which topics appeal
# changes from day to day, so that needs a longer log.
PULL, TOPIC_PULL = 250.0, 1000.0
# Where the heads start, and so what a log too small to learn from is ranked by.
START_WEIGHTS = {
    "reader_match": 1.0,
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
class Learnt:
    network: Fusion
    tastes: PldaProjection | None
    features: list[str]
    """The names of what the heads and the trees read, in order."""
    trees: list[str | None]
    """For each head, in LightGBM's text format; None where trees did not help."""
    clicks: pl.DataFrame
    """The click graph of the training logs: article, follower (both ids) and count."""


def learn(inputs: FusionInputs, training: TrainingData, lists: Lists) -> tuple[Learnt, FitResult]:
    config, corpus, reads = inputs.config, training.trends.corpus, training.trends.activity.reads
    with progress.task("Counting trends and interests", len(training.impressions)) as advance:
        tastes, *others = _tastes(inputs, training, lists)
        data, names = _data(inputs, training, lists, others, advance)
    with seeded(training.seed, inputs.device):
        sentences = data.articles.sentences
        axes = np.zeros((0, 0)) if sentences is None else principal_axes(sentences, config.width)
        start = *inputs.lexicon.start_vectors(), torch.tensor(axes, dtype=torch.float32)
        network = Fusion(config, *start, len(names)).to(inputs.device)
        trees, outcome = _train(network, data, names, training, config)
    clicks = clicks_to_keep(corpus, reads, config.followers)
    return Learnt(network, tastes, names, trees, clicks), outcome


def _folds(training: TrainingData) -> np.ndarray:
    return training.impressions.about["reader"].rank("dense").to_numpy() % FOLDS


def _tastes(
    inputs: FusionInputs, training: TrainingData, lists: Lists
) -> list[PldaProjection | None]:
    """Of all readers, then of all but each fold's."""
    if not inputs.config.tastes:
        return [None] * (1 + FOLDS)
    rows, folds = training.impressions.latest_of_each_reader(), _folds(training)
    vectors = inputs.vectors(training.trends.corpus, lists.articles)
    return [
        PldaProjection.fit(
            vectors, lists.whole.take(rows[folds[rows] != fold]), inputs.config.tastes
        )
        for fold in range(-1, FOLDS)
    ]


def _data(
    inputs: FusionInputs,
    training: TrainingData,
    lists: Lists,
    tastes: list[PldaProjection | None],
    advance: progress.Advance,
) -> tuple[DeviceData, list[str]]:
    """With each head's features; and their names."""
    trends, impressions, config = training.trends, training.impressions, inputs.config
    corpus, shown = trends.corpus, impressions.shown
    stale = Question.stale(trends, impressions, min(training.check_from, impressions.times.max()))
    questions, features = (stale, Question.live(trends, impressions)), None
    folds = _folds(training)
    for fold, others in enumerate(tastes):
        own = np.flatnonzero(folds == fold)
        for rows in batches(own, shown.lengths[own], CANDIDATES_AT_ONCE, IMPRESSIONS_AT_ONCE):
            part = numbered(impressions.take(rows), config.history)
            interests = inputs.interests(corpus, part, others)
            for head, question in enumerate(questions):
                columns = interests | inputs.counts(question.take(rows))
                if features is None:
                    shape = len(questions), len(shown.values), len(columns)
                    features = np.empty(shape, dtype=np.float32)
                features[head, shown.places(rows)] = side_by_side(list(columns.values()))
            advance(len(rows))
    click_graph = around_reads(
        *training_graphs(trends.activity.reads, impressions.hours, config.followers),
        impressions.history.tail(config.history),
        lambda nodes: inputs.gists(corpus, nodes),
    )
    popularity = inputs.popularity(stale)
    examples = Examples(
        lists.history, lists.shown, impressions.clicked, features, popularity, click_graph
    )
    return DeviceData(inputs.arrays(corpus, lists.articles), examples, inputs.device), list(columns)


def _train(
    network: Fusion,
    data: DeviceData,
    names: list[str],
    training: TrainingData,
    config: FusionConfig,
) -> tuple[list[str | None], FitResult]:
    """A later stage stays only if it helps on the end of the log."""
    split, everything = split_of(training), np.arange(len(training.impressions))
    priors = np.array([_prior(name) for name in [*names, *MATCHES]], np.float32).T
    learn_from_histories(network, data, training, config)
    with progress.task("Weighing the evidence"):
        news = encode(network, data, np.arange(len(data.articles.words)))
        find_directions(network, news, data)
        solve_heads(network, news, data, split.learn, priors, training.seed)
    if not len(split.check):
        return [None, None], FitResult(device=str(data.device))
    readers = FrozenNewsEncoder(network, news)
    gentle = replace(config, learning_rate=GENTLE * config.learning_rate, patience=1)
    gated = _surely("Training the gates", readers, data, training, config)
    whole = _surely("Training the whole network", network, data, training, gentle)
    with progress.task("Growing trees"):
        pairs = [_pairs(network, data, training, rows) for rows in (split.learn, split.check)]
        clicked = data.examples.clicked.take(_latest(training, split.check))
        counts, aucs = [], []
        for early, late in zip(*pairs, strict=True):
            count, added = best_tree_count(early, late, config.trees, training.seed)
            counts.append(count)
            aucs.append(auc(ranks_of(clicked.with_values(late.start + added)), clicked))
    if gated or whole:
        catch_up(network if whole else readers, data, training, gentle)
    else:
        solve_heads(network, news, data, everything, priors, training.seed)
    trees: list[str | None] = [None, None]
    if any(counts):
        with progress.task("Growing trees on the whole log"):
            heads = zip(_pairs(network, data, training, everything), counts, strict=True)
            trees = [fit_trees(head, n, training.seed) if n else None for head, n in heads]
    reached = round(100 * float(np.mean(aucs)), 2)
    return trees, FitResult(gated + whole, reached, str(data.device))


def _prior(feature: str) -> tuple[float, float]:
    return START_WEIGHTS.get(feature, 0), TOPIC_PULL if feature.startswith("topic") else PULL


def _surely(
    doing: str, network: BaseNetwork, data: DeviceData, training: TrainingData, config: FusionConfig
) -> int:
    """Train, and undo that unless it clearly helps on the end of the log. Gives the epochs kept."""
    rows, start = split_of(training).check, deepcopy(network.state_dict())
    clicked = data.examples.clicked.take(rows)

    def aucs() -> np.ndarray:
        heads = score(network, data, rows)
        return np.mean(
            [auc(ranks_of(clicked.with_values(head)), clicked) for head in heads], axis=0
        )

    if not (epochs := teach(doing, network, data, training, config).epochs):
        return 0
    trained, reached = deepcopy(network.state_dict()), aucs()
    network.load_state_dict(start)
    gains = reached - aucs()
    if gains.mean() <= SURE * gains.std() / np.sqrt(len(gains)):
        return 0
    network.load_state_dict(trained)
    return epochs


def _latest(training: TrainingData, rows: np.ndarray) -> np.ndarray:
    return rows[training.impressions.take(rows).latest(CANDIDATES_FOR_TREES)]


def _pairs(
    network: Fusion, data: DeviceData, training: TrainingData, rows: np.ndarray
) -> list[Pairs]:
    """For each head. Trees never read the network's matches, which have seen these clicks."""
    rows, examples = _latest(training, rows), data.examples
    assert examples.features is not None
    places, clicked = examples.shown.places(rows), examples.clicked.take(rows)
    return [
        Pairs.of(features[places], scores, clicked, training.seed)
        for features, scores in zip(examples.features, score(network, data, rows), strict=True)
    ]
