"""Training `fusion` to rank impressions, from the stage that needs least data to the last.

1. Pretrain the news encoder on histories.
2. Fit the linear heads by logistic regression.
3. Train the reader encoder and the heads, with the news encoder frozen.
4. Fine-tune the whole network.
5. Fit gradient-boosted trees to the errors that remain.

Stages 3 to 5 are kept only if they help on the validation set, which is the end of the log. They
are skipped for a log of clicks alone, whose drawn negatives are too easy to teach them anything.
"""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch

from newsdata import progress
from recommend.behaviour.click_graph import clicks_to_keep
from recommend.features import PRIOR_WEIGHTS
from recommend.features.plda import PldaProjection
from recommend.features.similarity import ImpressionLists
from recommend.metrics import auc, ranks_of
from recommend.models.base import FitResult, TrainingData
from recommend.models.boosted_trees import Pairs, best_tree_count, fit_trees
from recommend.models.fusion_inputs import FusionInputs
from recommend.models.network_training import (
    pretrain_on_histories,
    seeded,
    train_on_validation,
    train_with_early_stopping,
)
from recommend.neural.batches import DeviceData
from recommend.neural.fusion import (
    NETWORK_FEATURES,
    FrozenNewsEncoder,
    Fusion,
    FusionConfig,
    find_directions,
    solve_heads,
)
from recommend.neural.network import BaseNetwork, encode, score
from recommend.neural.training_loop import head_qualities
from recommend.text.entity_embeddings import principal_axes

# Limits the time that the trees take on a long log.
CANDIDATES_FOR_TREES = 1_000_000
# Fine-tuning the whole network uses this share of the learning rate.
FINE_TUNING_RATE = 0.15
# A stage is kept if validation AUC gains over this many standard errors. Less is usually noise.
MIN_STANDARD_ERRORS = 2.0
# The strength of the L2 penalty towards `PRIOR_WEIGHTS`. The first is worth about a thousand
# impressions. The topics' penalty is stronger, because their appeal changes from day to day.
PRIOR_STRENGTH, TOPIC_PRIOR_STRENGTH = 250.0, 1000.0


@dataclass(frozen=True)
class FittedFusion:
    network: Fusion
    plda: PldaProjection | None
    features: list[str]
    """The names of the features, in the order in which the heads and the trees read them."""
    trees: list[str | None]
    """For each head, in LightGBM's text format; None where trees did not help."""
    clicks: pl.DataFrame
    """The click graph of the training logs: article, follower (both ids) and count."""


def train_fusion(
    inputs: FusionInputs, training: TrainingData, lists: ImpressionLists, drawn: bool
) -> tuple[FittedFusion, FitResult]:
    """`drawn` says that every impression was made from a click and drawn negatives."""
    config, corpus, reads = inputs.config, training.trends.corpus, training.trends.activity.reads
    with progress.task("Counting trends and interests", len(training.impressions)) as advance:
        plda, data, names = inputs.for_training(training, lists, advance)
    with seeded(training.seed, inputs.device):
        sentences = data.articles.sentences
        axes = np.zeros((0, 0)) if sentences is None else principal_axes(sentences, config.width)
        start = *inputs.lexicon.start_vectors(), torch.tensor(axes, dtype=torch.float32)
        network = Fusion(config, *start, len(names)).to(inputs.device)
        trees, result = _run_stages(network, data, names, training, config, drawn)
    clicks = clicks_to_keep(corpus, reads, config.followers)
    return FittedFusion(network, plda, names, trees, clicks), result


def _run_stages(
    network: Fusion,
    data: DeviceData,
    names: list[str],
    training: TrainingData,
    config: FusionConfig,
    drawn: bool,
) -> tuple[list[str | None], FitResult]:
    """Train the network in place. Return each head's trees, and the result for the card."""
    early, late = training.train_rows, training.validation_rows
    everything = np.arange(len(training.impressions))
    priors = np.array([_prior(name) for name in [*names, *NETWORK_FEATURES]], np.float32).T
    pretrain_on_histories(network, data, training, config)
    with progress.task("Weighing the evidence"):
        news = encode(network, data, np.arange(len(data.articles.words)))
        find_directions(network, news, data)
        solve_heads(network, news, data, early, priors, training.seed)
    if not len(late):
        return [None, None], FitResult(device=str(data.device))
    if drawn:
        reached = round(100 * float(np.mean(head_qualities(network, data, late))), 2)
        return [None, None], FitResult(0, reached, str(data.device))
    frozen = FrozenNewsEncoder(network, news)
    fine_tuning = replace(config, learning_rate=FINE_TUNING_RATE * config.learning_rate, patience=1)
    gate_epochs = _train_if_significant("Training the gates", frozen, data, training, config)
    full_epochs = _train_if_significant(
        "Training the whole network", network, data, training, fine_tuning
    )
    with progress.task("Growing trees"):
        pairs = [_pairs(network, data, training, rows) for rows in (early, late)]
        clicked = data.examples.clicked.take(_latest(training, late))
        counts, aucs = [], []
        for train, validation in zip(*pairs, strict=True):
            count, added = best_tree_count(train, validation, config.trees, training.seed)
            counts.append(count)
            aucs.append(auc(ranks_of(clicked.with_values(validation.start + added)), clicked))
    # Validation is over, so now learn from the validation set too.
    if gate_epochs or full_epochs:
        train_on_validation(network if full_epochs else frozen, data, training, fine_tuning)
    else:
        solve_heads(network, news, data, everything, priors, training.seed)
    trees: list[str | None] = [None, None]
    if any(counts):
        with progress.task("Growing trees on the whole log"):
            heads = zip(_pairs(network, data, training, everything), counts, strict=True)
            trees = [fit_trees(head, n, training.seed) if n else None for head, n in heads]
    reached = round(100 * float(np.mean(aucs)), 2)
    return trees, FitResult(gate_epochs + full_epochs, reached, str(data.device))


def _prior(feature: str) -> tuple[float, float]:
    strength = TOPIC_PRIOR_STRENGTH if feature.startswith("topic") else PRIOR_STRENGTH
    return PRIOR_WEIGHTS.get(feature, 0), strength


def _train_if_significant(
    label: str, network: BaseNetwork, data: DeviceData, training: TrainingData, config: FusionConfig
) -> int:
    """Train, and undo it unless validation AUC gains significantly. Return the epochs kept."""
    rows, start = training.validation_rows, deepcopy(network.state_dict())

    def aucs() -> np.ndarray:
        return np.mean(head_qualities(network, data, rows), axis=0)

    epochs = train_with_early_stopping(label, network, data, training, config).best_epochs
    if not epochs:
        return 0
    trained, reached = deepcopy(network.state_dict()), aucs()
    network.load_state_dict(start)
    gains = reached - aucs()
    if gains.mean() <= MIN_STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)):
        return 0
    network.load_state_dict(trained)
    return epochs


def _latest(training: TrainingData, rows: np.ndarray) -> np.ndarray:
    return rows[training.impressions.take(rows).latest(CANDIDATES_FOR_TREES)]


def _pairs(
    network: Fusion, data: DeviceData, training: TrainingData, rows: np.ndarray
) -> list[Pairs]:
    """The trees' data for each head.

    It leaves out `NETWORK_FEATURES`, because the network was trained on these same clicks.
    """
    rows, examples = _latest(training, rows), data.examples
    assert examples.features is not None
    places, clicked = examples.shown.places(rows), examples.clicked.take(rows)
    return [
        Pairs.of(features[places], scores, clicked, training.seed)
        for features, scores in zip(examples.features, score(network, data, rows), strict=True)
    ]
