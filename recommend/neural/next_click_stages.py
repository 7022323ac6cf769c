"""The stages in which the next-click network is trained, on prepared arrays.

1. Train the views and the gate with a listwise (softmax) loss, with the news encoder frozen.
2. Train the whole network, the encoder too, on the latest clicks.
3. Make one pass over the validation set, which is the end of the log.

An epoch is kept only if it helps on validation.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np

from recommend.neural.batches import DeviceData
from recommend.neural.fusion import FrozenNewsEncoder, FusionConfig
from recommend.neural.network import BaseNetwork, encode
from recommend.neural.next_click import NextClickNetwork
from recommend.neural.training_loop import Trainer

# Sampled softmax: each click keeps the candidates that the untrained ranking puts first, and a
# sample of the rest. An offset to their scores makes the sample stand for all of the rest.
HEAD, SAMPLED = 28, 12
LEARNING_RATE, WEIGHT_DECAY = 0.006, 0.05
# The last two stages use this share of the learning rate. Encoding is slow, so the second stage
# takes only this many clicks, in larger batches.
FINE_TUNING_RATE, FINE_TUNING_CLICKS, FINE_TUNING_BATCH = 0.1, 4096, 256
# A batch is this share of the clicks, within these sizes.
BATCH_SHARE, SMALLEST_BATCH, LARGEST_BATCH = 1 / 64, 32, 128

Stage = Callable[[str, int, BaseNetwork, FusionConfig], AbstractContextManager[Trainer]]
"""Gives a stage's trainer, from its label, its number of clicks, its network and its settings."""


def frozen_settings(config: FusionConfig, clicks: int) -> FusionConfig:
    """The first stage's, for a training set of this many clicks."""
    return replace(
        config,
        epochs=config.click_epochs,
        patience=config.click_epochs,
        batch_size=int(np.clip(BATCH_SHARE * clicks, SMALLEST_BATCH, LARGEST_BATCH)),
        per_click=False,
        negatives=HEAD + SAMPLED,
        learning_rate=LEARNING_RATE,
        warmup=0.05,
        weight_decay=WEIGHT_DECAY,
    )


def fine_tuning_settings(first: FusionConfig, whole: bool) -> FusionConfig:
    """A later stage's, for the whole network or else for the one with a frozen encoder."""
    size, rate = FINE_TUNING_BATCH if whole else first.batch_size, FINE_TUNING_RATE * LEARNING_RATE
    return replace(first, epochs=1, learning_rate=rate, warmup=0.0, batch_size=size)


def with_frozen_encoder(network: NextClickNetwork, data: DeviceData) -> FrozenNewsEncoder:
    return FrozenNewsEncoder(network, encode(network, data, np.arange(len(data.articles.words))))


def run_stages(
    network: NextClickNetwork,
    data: DeviceData,
    train: np.ndarray,
    validation: np.ndarray,
    stage: Stage,
) -> int:
    """Gives the number of epochs that were kept."""
    first, frozen = frozen_settings(network.config, len(train)), with_frozen_encoder(network, data)
    with stage("Learning the next click", first.epochs * len(train), frozen, first) as trainer:
        kept = trainer.fit(train, validation).best_epochs
    if not kept:
        return 0
    latest, tuned = train[-FINE_TUNING_CLICKS:], 0
    if first.encoder:
        settings = fine_tuning_settings(first, whole=True)
        with stage("Training the whole network", len(latest), network, settings) as trainer:
            tuned = trainer.fit(latest, validation).best_epochs
    last, settings = network if tuned else frozen, fine_tuning_settings(first, whole=tuned > 0)
    with stage("Learning from the end of the log", len(validation), last, settings) as trainer:
        trainer.single_pass(validation)
    return kept + tuned
