"""Fine-tuning the encoder together with its heads, and calibrating the facts' confidence.

It imports only torch, numpy and safetensors, so it runs on a bare GPU node. A step never waits for
the GPU.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel

from kg_build.model import labels
from kg_build.model.decoding import FLOOR, log_odds, stated_probabilities
from kg_build.model.encoder import LAYERS, MASK_PIECE, word_embeddings
from kg_build.model.inference import score_pairs
from kg_build.model.inputs import CANDIDATE, HIDDEN_CANDIDATE, Sentence
from kg_build.model.network import PAIR_WIDTH, Network, send
from kg_build.training.targets import PROPERTIES, Example

log = logging.getLogger(__name__)

BATCH_SENTENCES = 16
ENCODER_RATE, HEAD_RATE = 1.5e-4, 1.2e-3
WARM_UP = 0.02
# The shares of sentences that get spaCy's unrepaired names as candidates, and none at all.
RAW_CANDIDATES, NO_CANDIDATES = 0.25, 0.12
# The share of names whose words are masked, so that the model also learns from the context alone.
MASKED_NAMES = 0.08
TRIGGER_WEIGHT, LINK_WEIGHT = 2.0, 1.5
_AFFILIATIONS = np.array([labels.LINK[name] for name in labels.AFFILIATIONS])


def initial_network(pretrained: Path) -> Network:
    """The hub's encoder, under heads that start by finding nothing."""
    network, hub = Network(word_embeddings(pretrained)), load_file(pretrained)
    segment = hub["embeddings.token_type_embeddings.weight"][0]
    tensors = {"positions.weight": hub["embeddings.position_embeddings.weight"] + segment}
    parts = {
        "attended": "attention.output.dense",
        "attended_norm": "attention.output.LayerNorm",
        "widen": "intermediate.dense",
        "narrow": "output.dense",
        "output_norm": "output.LayerNorm",
    }
    for kind in ("weight", "bias"):
        tensors[f"norm.{kind}"] = hub[f"embeddings.LayerNorm.{kind}"]
        for layer in range(LAYERS):
            ours, theirs = f"layers.{layer}", f"encoder.layer.{layer}"
            three = [hub[f"{theirs}.attention.self.{x}.{kind}"] for x in ("query", "key", "value")]
            tensors[f"{ours}.query_key_value.{kind}"] = torch.cat(three)
            tensors |= {f"{ours}.{a}.{kind}": hub[f"{theirs}.{b}.{kind}"] for a, b in parts.items()}
    network.encoder.load_state_dict(tensors)
    with torch.no_grad():
        network.input_features.weight.zero_()
        network.output_features.weight.mul_(0.15)
        # Attention starts on the path between two nodes, and on the words that hang from it.
        by_place = network.pairs.attention_bias.weight.view(5, 5, 5, -1)
        by_place.mul_(0.5)
        by_place[:, :, 1:] += 1
        by_place[3:, :2] += 1
        by_place[:2, 3:] += 1
        network.pairs.layout.weight.mul_(0.1)
        network.pairs.node_type.weight.mul_(0.3)
        network.pairs.links.bias.fill_(-4)
        network.tagger[-1].get_parameter("bias")[labels.TAGS :] = -6
    return network


class Trainer:
    """AdamW, with a rate that rises and then falls linearly."""

    def __init__(self, network: Network, random: np.random.Generator) -> None:
        self._network, self._random = network.train(), random
        self._further = nn.Linear(PAIR_WIDTH, PROPERTIES, device=network.device)
        nn.init.constant_(self._further.bias, -5)
        encoder = [*network.encoder.parameters(), network.input_features.weight]
        parts = network.output_features, network.tagger, network.pairs, self._further
        heads = [parameter for part in parts for parameter in part.parameters()]
        self._parameters = [*encoder, *heads]
        groups: list[dict[str, Any]] = [{"params": encoder}, {"params": heads}]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)

    def losses(self, batch: list[Example]) -> Tensor:
        """Of tags, triggers, links and statuses, on a perturbed copy of the batch."""
        sentences = [_perturbed(one, self._random) for one in batch]
        return _losses(self._network, self._further, batch, sentences)

    def step(self, batch: list[Example], done: float) -> Tensor:
        """`done` is the share of the training that this step completes. Gives the `losses`."""
        for group, rate in zip(self.optimizer.param_groups, (ENCODER_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        losses = self.losses(batch)
        losses.sum().backward()
        nn.utils.clip_grad_norm_(self._parameters, 10.0, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return losses.detach()


def fit(network: Network, epochs: Sequence[list[Example]], random: np.random.Generator) -> None:
    """Each epoch has its own examples.

    The result is the mean of the weights after each epoch but the first quarter (stochastic weight
    averaging, Izmailov et al. 2018). The last weights alone fit our own sentences too closely.
    """
    trainer, averaged = Trainer(network, random), AveragedModel(network)
    started = time.monotonic()
    for epoch, examples in enumerate(epochs):
        batches, total = list(shuffled_batches(examples, random)), network.calibration.new_zeros(4)
        for step, batch in enumerate(batches, 1):
            total += trainer.step(batch, (epoch + step / len(batches)) / len(epochs))
        log.info(
            "Epoch %d, %d s. Loss of tags %.2f, triggers %.2f, links %.2f, statuses %.2f",
            *(epoch + 1, time.monotonic() - started, *(total / len(batches)).tolist()),
        )
        if epoch >= len(epochs) // 4:
            averaged.update_parameters(network)
    network.load_state_dict(averaged.module.state_dict())
    network.eval()


def shuffled_batches(
    examples: list[Example], random: np.random.Generator
) -> Iterator[list[Example]]:
    """Batches of roughly equal lengths, since the heads pad to the longest sentence."""
    lengths = np.array([len(one.sentence.pieces) for one in examples])
    order = np.argsort(lengths * random.uniform(0.7, 1.3, len(examples)))
    for start in random.permutation(range(0, len(order), BATCH_SENTENCES)):
        batch = order[start : start + BATCH_SENTENCES]
        yield [examples[number] for number in sorted(batch, key=lambda number: lengths[number])]


def _perturbed(example: Example, random: np.random.Generator) -> Sentence:
    sentence, draw = example.sentence, random.random()
    features = sentence.features.copy()
    if draw < RAW_CANDIDATES + NO_CANDIDATES:
        features[:, CANDIDATE] = (
            example.raw_candidates if draw < RAW_CANDIDATES else HIDDEN_CANDIDATE
        )
    masked = np.zeros(len(features), bool)
    for start, end, kind in example.nodes.tolist():
        if (
            labels.NODE_TYPES[kind] in ("per", "org", "team", "loc")
            and random.random() < MASKED_NAMES
        ):
            masked[start:end] = True
    pieces = np.where(masked.repeat(sentence.piece_counts), MASK_PIECE, sentence.pieces)
    return sentence._replace(pieces=pieces, features=features)


def _losses(
    network: Network, further: nn.Linear, batch: list[Example], sentences: list[Sentence]
) -> Tensor:
    """The negative log likelihoods of tags, triggers, links and statuses, for each sentence."""

    def joined(arrays: list[np.ndarray]) -> Tensor:
        return send(np.concatenate(arrays), network.device)

    words = network.encode(sentences)
    tags, kinds = network.tag(words)
    losses = [
        _among(tags, joined([one.tags for one in batch])),
        TRIGGER_WEIGHT * _binary(kinds, joined([one.triggers for one in batch])),
    ]
    if not any(len(one.pairs) for one in batch):
        return torch.stack([*losses, *tags.new_zeros(2)]) / len(batch)
    scores = network.pairs(words, [one.nodes for one in batch], [one.pairs for one in batch])
    affiliated = scores.links[:, send(_AFFILIATIONS, network.device)].logsumexp(dim=1, keepdim=True)
    logits = torch.cat([scores.links, affiliated, further(scores.vectors)], dim=1)
    losses.append(LINK_WEIGHT * _binary(logits, joined([one.links for one in batch])))
    statuses = np.concatenate(_status_rows(batch))
    of_fact = statuses[:, 1] >= 0
    facts, events = (send(statuses[rows], network.device) for rows in (of_fact, ~of_fact))
    losses.append(
        _among(scores.fact_status[facts[:, 0], facts[:, 1]], facts[:, 2:] > 0)
        + _among(scores.event_status[events[:, 0]], events[:, 2:-1] > 0)
    )
    return torch.stack(losses) / len(batch)


def _status_rows(batch: list[Example]) -> list[np.ndarray]:
    """The examples' statuses, with their pairs numbered through the whole batch."""
    rows, first = [one.statuses.copy() for one in batch], 0
    for one, its_rows in zip(batch, rows, strict=True):
        its_rows[:, 0] += first
        first += len(one.pairs)
    return rows


def _among(logits: Tensor, allowed: Tensor) -> Tensor:
    """Cross-entropy where any of several classes is right."""
    return (logits.logsumexp(dim=1) - logits.masked_fill(~allowed, -1e4).logsumexp(dim=1)).sum()


def _binary(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary cross-entropy. A target of -1 is unknown."""
    known, values = (targets >= 0).float(), targets.clamp(min=0).float()
    return functional.binary_cross_entropy_with_logits(logits, values, known, reduction="sum")


def calibrate(network: Network, examples: list[Example], random: np.random.Generator) -> None:
    """Fit Platt scaling to whether the facts found in held-out examples are labelled as stated."""
    odds, truths = [], []
    with torch.no_grad():
        for batch in shuffled_batches([one for one in examples if len(one.pairs)], random):
            words = network.encode([one.sentence for one in batch])
            scores = score_pairs(network, words, [o.nodes for o in batch], [o.pairs for o in batch])
            targets = np.concatenate([one.links for one in batch])[:, : len(labels.RELATIONS)]
            links = scores.links[:, : targets.shape[1]] * (targets >= 0)
            related, stated = stated_probabilities(links, scores.fact_status)
            true = targets > 0
            for row, relation, asserted, ended, *_ in np.concatenate(_status_rows(batch)).tolist():
                if relation >= 0:
                    true[row, relation] &= bool(asserted or ended)
            odds.append(log_odds(stated[related >= FLOOR]))
            truths.append(true[related >= FLOOR])
    inputs, outputs = (torch.as_tensor(np.concatenate(x)).float() for x in (odds, truths))
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    optimizer = torch.optim.LBFGS([line], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = functional.binary_cross_entropy_with_logits(line[0] * inputs + line[1], outputs)
        value.backward()
        return value

    optimizer.step(loss)
    network.calibration.copy_(line.detach())
    log.info("Calibrated on %d facts: slope %.2f, intercept %.2f", len(inputs), *line.tolist())
