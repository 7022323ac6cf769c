"""The time of a batch on a GPU, for the recommenders' networks and the extraction model.

    python -m benchmarks.gpu [--device cuda] [--steps 200]

It needs only torch, numpy and safetensors, and prints a line of JSON for each piece of work:

    pad-mpfn, fusion     a training step at the sizes of PAD-MPFN's paper, against a target
    next-click           a training step of the feed's network at its defaults, in both stages
    extraction           inference with the shipped weights, and a training step

The data is simulated: see mind_arrays.py and sentence_arrays.py. The clock covers the product's own
loop, from making each batch to the optimiser's update or the copy of the results, after a warm-up
and until the device has finished. The network then scores other data in float32, on the device and
on the CPU. It exits with 1 if those scores differ, or if a GPU misses the target.
"""

import argparse
import json
import sys
import time
import tomllib
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass, fields
from importlib.resources import files

import numpy as np
import torch

from benchmarks import mind_arrays as mind
from benchmarks.sentence_arrays import shipped_network, simulated_sentences
from kg_build.model import inference
from kg_build.model.network import Network
from kg_build.training import fitting
from kg_build.training.targets import Example
from recommend.neural import next_click_stages as stages
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.fusion import Fusion, FusionConfig
from recommend.neural.network import BaseNetwork, encode, score_in_batches
from recommend.neural.next_click import NextClickNetwork
from recommend.neural.pad_mpfn import PadMpfn, PadMpfnConfig
from recommend.neural.settings import NetworkConfig
from recommend.neural.training_loop import Trainer

TARGET_MS = 25.0
# Of the scores' standard deviation. Rounding in float32 stays far below it, and bfloat16 does not.
TOLERANCE = 1e-3
SCORED = 32
CPU = torch.device("cpu")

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
    batch: str
    device: str
    ms_per_batch: float
    target_ms: float | None
    steps: int
    score_gap: float
    """The largest between the device's score and the CPU's, over the scores' deviation."""


def timings(device: torch.device, steps: int) -> Iterator[Timing]:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    for work, target in ((_impressions, TARGET_MS), (_next_click, None), (_extraction, None)):
        torch.manual_seed(0)
        for model, batch, seconds, gap in work(device, steps, np.random.default_rng(0)):
            yield Timing(model, batch, name, round(1000 * float(seconds), 1), target, steps, gap)


# The model, what a batch holds, its seconds, and the gap between the scores.
Measured = Iterator[tuple[str, str, float, float]]


def _impressions(device: torch.device, steps: int, draws: np.random.Generator) -> Measured:
    articles = mind.simulated_articles(draws, FUSION.width + 2 * FUSION.entity_width)
    count = PAD_MPFN.batch_size * (_warm_up(steps) + steps) + SCORED
    data = DeviceData(articles, mind.simulated_examples(draws, count, FUSION.width), device)
    batch = f"{PAD_MPFN.batch_size} clicks, each with {PAD_MPFN.negatives} articles passed over"
    pad_mpfn = PadMpfn(PAD_MPFN, _vectors(draws, mind.WORDS, PAD_MPFN.width), mind.READERS)
    # The bank is full and the heads are weighted, as they are in training.
    pad_mpfn.bank.vectors.normal_(std=0.05)
    yield "pad-mpfn", batch, *_trained(pad_mpfn.to(device), data, PAD_MPFN, steps)
    fusion = Fusion(FUSION, *_start_vectors(draws, FUSION), mind.FEATURES)
    fusion.directions.normal_(std=0.05)
    # Small beside the matches' weights, or the features alone would decide the scores.
    fusion.heads.linear.data.fill_(1.0)[..., : mind.FEATURES] = 0.01
    yield "fusion", batch, *_trained(fusion.to(device), data, FUSION, steps)


def next_click_setup(
    draws: np.random.Generator, config: FusionConfig, clicks: int, device: torch.device
) -> tuple[NextClickNetwork, DeviceData]:
    """An untrained network and its data, as `train_next_click` has them after its replay."""
    articles = mind.simulated_articles(draws, config.width + 2 * config.entity_width)
    examples = mind.simulated_next_clicks(draws, clicks, stages.HEAD + stages.SAMPLED)
    data = DeviceData(articles, examples, device)
    network = NextClickNetwork(config, *_start_vectors(draws, config), mind.NEXT_CLICK_FEATURES)
    network.to(device).start_from(data.features[0, :, :-1], {})
    return network, data


def _next_click(device: torch.device, steps: int, draws: np.random.Generator) -> Measured:
    first = stages.frozen_settings(FusionConfig(), FusionConfig.clicks)
    whole = stages.fine_tuning_settings(first, whole=True)
    clicks = stages.FINE_TUNING_BATCH * (_warm_up(steps) + steps) + SCORED
    network, data = next_click_setup(draws, FusionConfig(), clicks, device)
    for name, part, config in (
        ("frozen encoder", stages.with_frozen_encoder(network, data), first),
        ("whole network", network, whole),
    ):
        batch = f"{config.batch_size} clicks, each among {config.negatives} candidates"
        yield f"next-click, {name}", batch, *_trained(part, data, config, steps)


def _trained(
    network: BaseNetwork, data: DeviceData, config: NetworkConfig, steps: int
) -> tuple[float, float]:
    """The seconds of a training step, and the gap between the scores afterwards."""
    size, clicks = config.batch_for(0), data.examples.clicked.sums()
    ends = np.searchsorted(clicks.cumsum(), size * np.cumsum([_warm_up(steps), steps]), "right")
    first, timed, others = np.split(np.arange(len(clicks)), ends)
    trainer = Trainer(network, data, config, seed=0)
    trainer.epoch(first)
    seconds = _seconds(lambda: trainer.epoch(timed), data.device) * size / clicks[timed].sum()
    found = _scores(network, data, others[:SCORED])
    on_cpu = deepcopy(network).cpu(), DeviceData(data.articles, data.examples, CPU)
    return seconds, _gap(found, _scores(*on_cpu, others[:SCORED]))


def _scores(network: BaseNetwork, data: DeviceData, rows: np.ndarray) -> np.ndarray:
    news = encode(network, data, Batch(data, rows).articles(network.follows).articles)
    return score_in_batches(lambda batch: network(news, batch), data, rows)


def _extraction(device: torch.device, steps: int, draws: np.random.Generator) -> Measured:
    network, scored = shipped_network(draws), simulated_sentences(draws, SCORED)

    def gap() -> float:
        expected = extracted(deepcopy(network).cpu(), scored)
        return _gap(extracted(network, scored), expected)

    placed, size = deepcopy(network), inference.BATCH_PIECES[device.type]
    inference.place(placed, device)
    # These fill about four batches.
    sentences = simulated_sentences(draws, size // 8)
    pieces, calls = sum(len(one.sentence.pieces) + 2 for one in sentences), -(-steps // 4)
    extracted(placed, sentences)
    seconds = _seconds(lambda: [extracted(placed, sentences) for _ in range(calls)], device)
    network.to(device)
    yield "extraction, inference", f"{size:,} word pieces", seconds * size / (calls * pieces), gap()

    sentences = simulated_sentences(draws, fitting.BATCH_SENTENCES * (_warm_up(steps) + steps))
    batches = list(fitting.shuffled_batches(sentences, draws))
    trainer = fitting.Trainer(network, draws)
    for batch in batches[steps:]:
        trainer.step(batch, done=0.5)
    seconds = _seconds(lambda: [trainer.step(one, done=0.5) for one in batches[:steps]], device)
    network.eval()
    yield "extraction, training", f"{fitting.BATCH_SENTENCES} sentences", seconds / steps, gap()


@torch.inference_mode()
def extracted(network: Network, examples: list[Example]) -> np.ndarray:
    """The probabilities of all tags and links, sentence by sentence. The nodes are given."""
    found: dict[int, np.ndarray] = {}
    for numbers in inference.batches([one.sentence for one in examples], network.device):
        batch = [examples[number] for number in numbers]
        words, (tags, _) = inference.tag(network, [one.sentence for one in batch])
        nodes, pairs = [one.nodes for one in batch], [one.pairs for one in batch]
        links = np.empty(0)
        if any(map(len, pairs)):
            links = inference.score_pairs(network, words, nodes, pairs).links
        by_sentence = np.split(links, np.cumsum([len(rows) for rows in pairs[:-1]], dtype=int))
        found.update(zip(numbers, map(np.append, tags, by_sentence), strict=True))
    return np.concatenate([found[number] for number in range(len(examples))])


def _vectors(draws: np.random.Generator, count: int, width: int) -> torch.Tensor:
    return torch.from_numpy(mind.unit_vectors(draws, count, width))


def _start_vectors(draws: np.random.Generator, config: FusionConfig) -> list[torch.Tensor]:
    """The embeddings of words and of relations, and the axes of the sentence embeddings."""
    return [
        _vectors(draws, mind.WORDS, config.width),
        _vectors(draws, 2 * mind.RELATIONS, config.entity_width),
        _vectors(draws, mind.SENTENCE_WIDTH, config.width),
    ]


def _warm_up(steps: int) -> int:
    return max(steps // 4, 1)


def _seconds(work: Callable[[], object], device: torch.device) -> float:
    finish = torch.get_device_module(device).synchronize
    finish()
    start = time.perf_counter()
    work()
    finish()
    return time.perf_counter() - start


def _gap(found: np.ndarray, expected: np.ndarray) -> float:
    return float(np.abs(found - expected).max() / expected.std())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--steps", type=int, help="that are timed: 200 on a GPU, 8 on the CPU")
    options = parser.parse_args()
    on_gpu, passed = options.device == "cuda", True
    if on_gpu and not torch.cuda.is_available():
        parser.error("torch sees no GPU. Use --device cpu.")
    if options.steps is not None and options.steps < 1:
        parser.error("--steps must be at least 1.")
    # As in `kg_build.training`: a CPU is many times slower on denormal numbers.
    torch.set_flush_denormal(True)
    for timing in timings(torch.device(options.device), options.steps or (200 if on_gpu else 8)):
        print(json.dumps(asdict(timing)), flush=True)
        passed &= timing.score_gap <= TOLERANCE
        passed &= not (on_gpu and timing.target_ms and timing.ms_per_batch >= timing.target_ms)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
