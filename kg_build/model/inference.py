"""Running the trained network on batches of sentences: arrays in, probabilities out.

It imports only torch, numpy and safetensors, so it runs on a bare GPU node. The host waits for the
device only where a batch's results are copied back.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from kg_build.model.files import WEIGHTS
from kg_build.model.inputs import Sentence
from kg_build.model.network import Network, Words

# In word pieces. A CPU is quickest while a batch fits its cache.
BATCH_PIECES = {"cpu": 600, "cuda": 16_000}


class WordOutputs(NamedTuple):
    """The tagger's probabilities, with an array for each sentence."""

    tags: list[np.ndarray]
    kinds: list[np.ndarray]


class PairOutputs(NamedTuple):
    """For the pairs of all sentences, in order. See `PairScores`."""

    links: np.ndarray
    """Probabilities, as are `fact_status`."""
    fact_status: np.ndarray
    event_status: np.ndarray
    """Logits."""
    hidden: Tensor
    """It stays on the device, since few callers need it."""


def trained_network(words: Tensor, weights: Path = WEIGHTS) -> Network:
    """On the CPU, in float32. `words` are the pretrained word embeddings."""
    # Not on the meta device: its first use imports torch's compiler, which takes seconds.
    with torch.random.fork_rng(devices=[]):
        network = Network(words)
    tensors = {name: tensor.float() for name, tensor in load_file(weights).items()}
    network.load_state_dict(tensors, assign=True)
    return network.eval()


def place(network: Network, device: torch.device) -> None:
    """Ready a trained network for inference. Only the CPU has the quantized operators."""
    if device.type == "cpu":
        network.encoder.quantize()
    else:
        network.to(device)


def batches(sentences: Sequence[Sentence], device: torch.device) -> Iterator[list[int]]:
    """The indices of each batch's sentences, from the shortest to the longest."""
    batch: list[int] = []
    pieces = 0
    for index in sorted(range(len(sentences)), key=lambda index: len(sentences[index].pieces)):
        batch.append(index)
        pieces += len(sentences[index].pieces) + 2
        if pieces >= BATCH_PIECES[device.type]:
            yield batch
            batch, pieces = [], 0
    if batch:
        yield batch


def tag(network: Network, sentences: list[Sentence]) -> tuple[Words, WordOutputs]:
    words = network.encode(sentences)
    tags, kinds = network.tag(words)
    cuts = np.cumsum([len(sentence.tokens) for sentence in sentences[:-1]], dtype=int)
    chances = tags.softmax(dim=1), kinds.sigmoid()
    return words, WordOutputs(*(np.split(part.cpu().numpy(), cuts) for part in chances))


def score_pairs(
    network: Network, words: Words, nodes: list[np.ndarray], pairs: list[np.ndarray]
) -> PairOutputs:
    """Each sentence has its `nodes` and their `pairs_of`. There must be a pair in all."""
    scores = network.pairs(words, nodes, pairs)
    parts = scores.links.sigmoid(), scores.fact_status.softmax(2), scores.event_status
    links, fact_status, event_status = (part.cpu().numpy() for part in parts)
    return PairOutputs(links, fact_status, event_status, scores.hidden)
