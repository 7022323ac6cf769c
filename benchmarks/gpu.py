"""The time of a training step of `pad-mpfn` and `fusion`, at the sizes of PAD-MPFN's paper.

    python -m benchmarks.gpu [--device cuda] [--steps 200]

It needs only torch, torch-geometric and numpy, and prints a line of JSON for each model. The data
is simulated: see mind_arrays.py. A batch is 32 clicks, each with 4 articles passed over. The clock
covers the product's own loop, from making each batch to the optimiser's update, after a warm-up
and until the device has finished. The trained network then scores other impressions on the device
and on the CPU. It exits with 1 if those scores differ, or if a GPU misses the target.
"""

import argparse
import json
import sys
import time
import tomllib
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass, fields
from importlib.resources import files

import numpy as np
import torch

from benchmarks import mind_arrays as mind
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.fusion import Fusion, FusionConfig
from recommend.neural.network import BaseNetwork, encode, score_in_batches
from recommend.neural.pad_mpfn import PadMpfn, PadMpfnConfig
from recommend.neural.settings import NetworkConfig
from recommend.neural.training_loop import Trainer

TARGET_MS = 25.0
# Of the scores' standard deviation. Rounding in float32 stays far below it, and bfloat16 does not.
TOLERANCE = 1e-3
SCORED = 32

PAPER = tomllib.loads((files("recommend") / "papers" / "pad-mpfn.toml").read_text("utf-8"))
PAD_MPFN = PadMpfnConfig(**PAPER)
# It has no paper of its own, so it takes that one's sizes, and keeps its loss on histories.
FUSION = FusionConfig(
    **{f.name: PAPER[f.name] for f in fields(NetworkConfig) if f.name in PAPER}
    | {"history_weight": 1.0, "hidden": 400, "filters": 200, "entity_width": 100}
)


@dataclass(frozen=True)
class Timing:
    model: str
    device: str
    ms_per_batch: float
    steps: int
    score_gap: float
    """The largest between the device's score and the CPU's, over the scores' deviation."""


def networks(draws: np.random.Generator) -> Iterator[tuple[str, BaseNetwork, NetworkConfig]]:
    """With the bank full and the heads weighted, as they are in training."""

    def vectors(count: int, width: int) -> torch.Tensor:
        return torch.from_numpy(mind.unit_vectors(draws, count, width))

    torch.manual_seed(0)
    words = vectors(mind.WORDS, PAD_MPFN.width)
    pad_mpfn = PadMpfn(PAD_MPFN, words, mind.READERS)
    pad_mpfn.bank.vectors.normal_(std=0.05)
    yield "pad-mpfn", pad_mpfn, PAD_MPFN
    shifts = vectors(2 * mind.RELATIONS, FUSION.entity_width)
    fusion = Fusion(
        FUSION, words, shifts, vectors(mind.SENTENCE_WIDTH, FUSION.width), mind.FEATURES
    )
    fusion.directions.normal_(std=0.05)
    # Small beside the matches' weights, or the features alone would decide the scores.
    fusion.heads.linear.data.fill_(1.0)[..., : mind.FEATURES] = 0.01
    yield "fusion", fusion, FUSION


def timings(device: torch.device, steps: int) -> Iterator[Timing]:
    draws, warm_up = np.random.default_rng(0), max(steps // 4, 1)
    samples = PAD_MPFN.batch_size * np.array([warm_up, warm_up + steps])
    articles = mind.simulated_articles(draws, FUSION.width + 2 * FUSION.entity_width)
    examples = mind.simulated_examples(draws, samples[-1] + SCORED, FUSION.width)
    data, on_cpu = (
        DeviceData(articles, examples, where) for where in (device, torch.device("cpu"))
    )
    clicks = examples.clicked.sums()
    ends = np.searchsorted(clicks.cumsum(), samples, side="right")
    first, timed, others = np.split(np.arange(len(clicks)), ends)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    for model, network, config in networks(draws):
        trainer = Trainer(network.to(device), data, config, seed=0)
        _seconds(trainer, first)
        each = _seconds(trainer, timed) * config.batch_size / clicks[timed].sum()
        found = _scores(network, data, others[:SCORED])
        expected = _scores(deepcopy(network).cpu(), on_cpu, others[:SCORED])
        gap = np.abs(found - expected).max() / expected.std()
        yield Timing(model, name, round(1000 * float(each), 1), steps, float(gap))


def _seconds(trainer: Trainer, rows: np.ndarray) -> float:
    start = time.perf_counter()
    trainer.epoch(rows)
    if trainer.data.device.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - start


def _scores(network: BaseNetwork, data: DeviceData, rows: np.ndarray) -> np.ndarray:
    news = encode(network, data, Batch(data, rows).articles(network.follows).articles)
    return score_in_batches(lambda batch: network(news, batch), data, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--steps", type=int, help="that are timed: 200 on a GPU, 8 on the CPU")
    options = parser.parse_args()
    on_gpu, passed = options.device == "cuda", True
    if on_gpu and not torch.cuda.is_available():
        parser.error("torch sees no GPU. Use --device cpu.")
    for timing in timings(torch.device(options.device), options.steps or (200 if on_gpu else 8)):
        print(json.dumps(asdict(timing)), flush=True)
        passed &= timing.score_gap <= TOLERANCE and (timing.ms_per_batch < TARGET_MS or not on_gpu)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
