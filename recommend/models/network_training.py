"""What all models with a network share: the stages of training, and the file of weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from newsdata import progress
from newsdata.errors import NewskgError
from recommend.behaviour.impressions import Impressions
from recommend.models.base import TrainingData
from recommend.neural.arrays import Examples
from recommend.neural.batches import DeviceData
from recommend.neural.distributed import SINGLE_PROCESS
from recommend.neural.network import BaseNetwork, HistoryPretraining
from recommend.neural.settings import NetworkConfig
from recommend.neural.training_loop import Trainer, TrainerState
from recommend.ragged import renumbered

WEIGHTS = "network.safetensors"


def pretrain_on_histories(
    network: BaseNetwork, data: DeviceData, training: TrainingData, config: NetworkConfig
) -> None:
    """One self-supervised pass over each reader's latest history. A second pass would overfit."""
    train = training.train_rows
    rows = train[training.impressions.take(train).latest_of_each_reader()]
    rows = rows[data.examples.history.lengths[rows] > 1]
    if config.history_weight:
        with progress.task("Learning from histories", len(rows)) as advance:
            settings = replace(config, negatives=1, per_click=False, warmup=0.0)
            trainer = trainer_for(HistoryPretraining(network), data, training, settings, advance)
            trainer.single_pass(rows)


def train_with_early_stopping(
    label: str,
    network: BaseNetwork,
    data: DeviceData,
    training: TrainingData,
    config: NetworkConfig,
) -> TrainerState:
    """Train on the start of the log until the AUC on its end stops improving."""
    train, validation = training.train_rows, training.validation_rows
    with progress.task(label, config.epochs * len(train)) as advance:
        return trainer_for(network, data, training, config, advance).fit(train, validation)


def train_on_validation(
    network: BaseNetwork, data: DeviceData, training: TrainingData, config: NetworkConfig
) -> None:
    """One pass over the validation set, because the end of the log is most like the future."""
    rows = training.validation_rows
    with progress.task("Learning from the end of the log", len(rows)) as advance:
        trainer_for(network, data, training, replace(config, warmup=0.0), advance).single_pass(rows)


def examples_of(impressions: Impressions, history: int) -> tuple[np.ndarray, Examples]:
    """The articles that the impressions use, and the impressions as indices into that array."""
    read, shown = impressions.history.tail(history), impressions.shown
    articles, numbers = renumbered(np.append(read.values, shown.values))
    reads, candidates = np.split(numbers, [len(read.values)])
    examples = Examples(read.with_values(reads), shown.with_values(candidates), impressions.clicked)
    return articles, examples


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch inside the block, and restore the caller's random state afterwards."""
    with torch.random.fork_rng(range(torch.cuda.device_count()) if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def save_weights(network: torch.nn.Module, folder: Path, file: str = WEIGHTS) -> None:
    # On a GPU a GRU's weights are views of one buffer, which safetensors may refuse.
    weights = {name: values.cpu().contiguous() for name, values in network.state_dict().items()}
    if not all(values.isfinite().all() for values in weights.values()):
        raise NewskgError("Training diverged, so nothing was saved. Lower `learning_rate`.")
    save_file(weights, folder / file)


def load_weights(folder: Path, file: str = WEIGHTS) -> dict[str, torch.Tensor]:
    weights = load_file(folder / file)
    if not all(values.isfinite().all() for values in weights.values()):
        raise ValueError("some weights are not numbers")
    return weights


def trainer_for(
    network: BaseNetwork,
    data: DeviceData,
    training: TrainingData,
    config: NetworkConfig,
    advance: progress.Advance,
) -> Trainer:
    """A trainer that resumes from a checkpoint, if one exists for exactly this stage."""
    checkpoints, weights = training.checkpoints, network.state_dict()
    # Only the first stage's key includes the weights. A later stage's weights follow from the
    # earlier stages, and on a GPU they differ in the last bits from run to run.
    start = [part.shape if checkpoints.stages else part.cpu().numpy() for part in weights.values()]
    settings = str(data.device), config, training.seed, training.validation_from
    stage = checkpoints.stage(list(weights), *start, data.articles, data.examples, *settings)
    group = training.group or SINGLE_PROCESS
    return Trainer(network, data, config, training.seed, advance, stage, group)
