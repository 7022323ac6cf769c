"""The steps that every model with a network takes."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from newsdata import progress
from recommend.impressions import Impressions
from recommend.models.base import Lesson, Outcome
from recommend.neural import loop
from recommend.neural.arrays import Examples
from recommend.neural.batches import Data
from recommend.neural.network import Network, NetworkConfig

WEIGHTS = "network.safetensors"


def examples_of(impressions: Impressions, history: int) -> tuple[np.ndarray, Examples]:
    """The articles that the impressions need, and the impressions numbered among those."""
    read, shown = impressions.history.tail(history), impressions.shown
    articles, numbers = np.unique(np.append(read.values, shown.values), return_inverse=True)
    reads, candidates = np.split(numbers, [len(read.values)])
    return articles, Examples(read.holding(reads), shown.holding(candidates), impressions.clicked)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch for the block, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng(range(torch.cuda.device_count()) if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def teach(
    network: Network, data: Data, lesson: Lesson, config: NetworkConfig, doing: str = "Training"
) -> loop.Fitted:
    """Train on the start of the log for as long as that helps on its end."""
    late = lesson.impressions.times >= lesson.check_from
    learn, check = np.flatnonzero(~late), np.flatnonzero(late)
    with progress.task(doing, config.epochs * len(learn)) as advance:
        return loop.fit(network.to(data.device), data, learn, check, config, lesson.seed, advance)


def finish(network: Network, data: Data, lesson: Lesson, config: NetworkConfig) -> Outcome:
    """Train, and then learn from the end of the log too, which is most like what comes next."""
    fitted = teach(network, data, lesson, config)
    late = np.flatnonzero(lesson.impressions.times >= lesson.check_from)
    if fitted.epochs and len(late):
        loop.Trainer(network, data, config, lesson.seed).epoch(late)
    return Outcome(fitted.epochs, fitted.auc and round(fitted.auc, 2), str(data.device))
