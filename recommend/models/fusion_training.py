"""Training `fusion`, from what needs least data to what needs most."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch

from newsdata import progress
from recommend.batching import batches
from recommend.behaviour.click_graph import around_reads, clicks_to_keep, training_graphs
from recommend.behaviour.protocols import Question
from recommend.entity_vectors import principal_axes
from recommend.evidence.features import side_by_side
from recommend.evidence.tastes import Tastes
from recommend.metrics import auc, ranks_of
from recommend.models.base import Lesson, Outcome
from recommend.models.fusion_inputs import Inputs, Lists, numbered
from recommend.models.neural import catch_up, learn_from_histories, seeded, split_of, teach
from recommend.models.trees import Pairs, grow_trees, useful_trees
from recommend.neural.arrays import Examples
from recommend.neural.batches import Data
from recommend.neural.fusion import MATCHES, Fusion, FusionConfig
from recommend.neural.network import Network
from recommend.neural.scoring import encode, score
from recommend.neural.stages import Readers, find_directions, solve_heads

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
    tastes: Tastes | None
    features: list[str]
    """The names of what the heads and the trees read, in order."""
    trees: list[str | None]
    """For each head, in LightGBM's text format; None where trees did not help."""
    clicks: pl.DataFrame
    """The click graph of the training logs: article, follower (both ids) and count."""


def learn(inputs: Inputs, lesson: Lesson, lists: Lists) -> tuple[Learnt, Outcome]:
    config, corpus, reads = inputs.config, lesson.trends.corpus, lesson.trends.activity.reads
    with progress.task("Counting trends and interests", len(lesson.impressions)) as advance:
        tastes, *others = _tastes(inputs, lesson, lists)
        data, names = _data(inputs, lesson, lists, others, advance)
    with seeded(lesson.seed, inputs.device):
        sentences = data.articles.sentences
        axes = np.zeros((0, 0)) if sentences is None else principal_axes(sentences, config.width)
        start = *inputs.lexicon.start_vectors(), torch.tensor(axes, dtype=torch.float32)
        network = Fusion(config, *start, len(names)).to(inputs.device)
        trees, outcome = _train(network, data, names, lesson, config)
    clicks = clicks_to_keep(corpus, reads, config.followers)
    return Learnt(network, tastes, names, trees, clicks), outcome


def _folds(lesson: Lesson) -> np.ndarray:
    return lesson.impressions.about["reader"].rank("dense").to_numpy() % FOLDS


def _tastes(inputs: Inputs, lesson: Lesson, lists: Lists) -> list[Tastes | None]:
    """Of all readers, then of all but each fold's."""
    if not inputs.config.tastes:
        return [None] * (1 + FOLDS)
    rows, folds = lesson.impressions.latest_of_each_reader(), _folds(lesson)
    vectors = inputs.vectors(lesson.trends.corpus, lists.articles)
    return [
        Tastes.fit(vectors, lists.whole.take(rows[folds[rows] != fold]), inputs.config.tastes)
        for fold in range(-1, FOLDS)
    ]


def _data(
    inputs: Inputs,
    lesson: Lesson,
    lists: Lists,
    tastes: list[Tastes | None],
    advance: progress.Advance,
) -> tuple[Data, list[str]]:
    """With each head's features; and their names."""
    trends, impressions, config = lesson.trends, lesson.impressions, inputs.config
    corpus, shown = trends.corpus, impressions.shown
    stale = Question.stale(trends, impressions, min(lesson.check_from, impressions.times.max()))
    questions, features = (stale, Question.live(trends, impressions)), None
    folds = _folds(lesson)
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
    return Data(inputs.arrays(corpus, lists.articles), examples, inputs.device), list(columns)


def _train(
    network: Fusion, data: Data, names: list[str], lesson: Lesson, config: FusionConfig
) -> tuple[list[str | None], Outcome]:
    """A later stage stays only if it helps on the end of the log."""
    split, everything = split_of(lesson), np.arange(len(lesson.impressions))
    priors = np.array([_prior(name) for name in [*names, *MATCHES]], np.float32).T
    learn_from_histories(network, data, lesson, config)
    with progress.task("Weighing the evidence"):
        news = encode(network, data, np.arange(len(data.articles.words)))
        find_directions(network, news, data)
        solve_heads(network, news, data, split.learn, priors, lesson.seed)
    if not len(split.check):
        return [None, None], Outcome(device=str(data.device))
    readers = Readers(network, news)
    gentle = replace(config, learning_rate=GENTLE * config.learning_rate, patience=1)
    gated = _surely("Training the gates", readers, data, lesson, config)
    whole = _surely("Training the whole network", network, data, lesson, gentle)
    with progress.task("Growing trees"):
        pairs = [_pairs(network, data, lesson, rows) for rows in (split.learn, split.check)]
        clicked = data.examples.clicked.take(_latest(lesson, split.check))
        counts, aucs = [], []
        for early, late in zip(*pairs, strict=True):
            count, added = useful_trees(early, late, config.trees, lesson.seed)
            counts.append(count)
            aucs.append(auc(ranks_of(clicked.holding(late.start + added)), clicked))
    if gated or whole:
        catch_up(network if whole else readers, data, lesson, gentle)
    else:
        solve_heads(network, news, data, everything, priors, lesson.seed)
    trees: list[str | None] = [None, None]
    if any(counts):
        with progress.task("Growing trees on the whole log"):
            heads = zip(_pairs(network, data, lesson, everything), counts, strict=True)
            trees = [grow_trees(head, n, lesson.seed) if n else None for head, n in heads]
    reached = round(100 * float(np.mean(aucs)), 2)
    return trees, Outcome(gated + whole, reached, str(data.device))


def _prior(feature: str) -> tuple[float, float]:
    return START_WEIGHTS.get(feature, 0), TOPIC_PULL if feature.startswith("topic") else PULL


def _surely(doing: str, network: Network, data: Data, lesson: Lesson, config: FusionConfig) -> int:
    """Train, and undo that unless it clearly helps on the end of the log. Gives the epochs kept."""
    rows, start = split_of(lesson).check, deepcopy(network.state_dict())
    clicked = data.examples.clicked.take(rows)

    def aucs() -> np.ndarray:
        heads = score(network, data, rows)
        return np.mean([auc(ranks_of(clicked.holding(head)), clicked) for head in heads], axis=0)

    if not (epochs := teach(doing, network, data, lesson, config).epochs):
        return 0
    trained, reached = deepcopy(network.state_dict()), aucs()
    network.load_state_dict(start)
    gains = reached - aucs()
    if gains.mean() <= SURE * gains.std() / np.sqrt(len(gains)):
        return 0
    network.load_state_dict(trained)
    return epochs


def _latest(lesson: Lesson, rows: np.ndarray) -> np.ndarray:
    return rows[lesson.impressions.take(rows).latest(CANDIDATES_FOR_TREES)]


def _pairs(network: Fusion, data: Data, lesson: Lesson, rows: np.ndarray) -> list[Pairs]:
    """For each head. Trees never read the network's matches, which have seen these clicks."""
    rows, examples = _latest(lesson, rows), data.examples
    assert examples.features is not None
    places, clicked = examples.shown.places(rows), examples.clicked.take(rows)
    return [
        Pairs.of(features[places], scores, clicked, lesson.seed)
        for features, scores in zip(examples.features, score(network, data, rows), strict=True)
    ]
