"""Simulated sentences, as the extraction model is given them. It needs only torch and numpy.

A sentence has about 24 words, and a span or a trigger for every four of them. The words and labels
are random, so these arrays measure time and test devices, and say nothing of accuracy.
"""

import numpy as np
import torch

from kg_build.model import labels
from kg_build.model.encoder import WIDTH
from kg_build.model.inference import trained_network
from kg_build.model.inputs import CANDIDATE, FEATURE_SIZES, Sentence
from kg_build.model.network import ALLOWED_LINKS, Network, pairs_of
from kg_build.training.targets import TARGET, Example

# BERT's ordinary pieces start after its special and unused ones.
FIRST_PIECE, PIECES = 1_000, 30_522
WORDS_FOR_A_NODE = 4


def shipped_network(draws: np.random.Generator) -> Network:
    """The shipped weights over random word embeddings, since the hub's may be out of reach."""
    words = 0.05 * draws.standard_normal((PIECES, WIDTH), dtype=np.float32)
    return trained_network(torch.from_numpy(words))


def simulated_sentences(draws: np.random.Generator, count: int) -> list[Example]:
    sizes = draws.lognormal(np.log(22), 0.45, count).round().clip(8, 90).astype(int)
    return [_example(draws, size) for size in sizes]


def _example(draws: np.random.Generator, size: int) -> Example:
    words, counts = np.arange(size), 1 + draws.poisson(0.15, size)
    sentence = Sentence(
        tokens=words,
        pieces=draws.integers(FIRST_PIECE, PIECES, counts.sum()),
        piece_counts=counts,
        features=draws.integers(FEATURE_SIZES, size=(size, len(FEATURE_SIZES))),
        parents=(words - draws.integers(1, 6, size)).clip(0),
        is_pronoun=np.zeros(size, bool),
    )
    starts = np.sort(draws.choice(size, size // WORDS_FOR_A_NODE, replace=False))
    # Most nodes are names, and one in six is a trigger.
    spans = np.where(draws.random(len(starts)) < 0.7, len(labels.NAMES), len(labels.NODE_TYPES))
    nodes = np.stack([starts, starts + 1, draws.integers(spans)], axis=1)
    is_span = nodes[:, 2] < len(labels.SPAN_TYPES)
    tags = np.zeros(size, int)
    tags[starts[is_span]] = 1 + 2 * nodes[is_span, 2]
    triggers = np.zeros((size, len(labels.EVENT_KINDS)), np.int8)
    triggers[starts[~is_span], nodes[~is_span, 2] - len(labels.SPAN_TYPES)] = 1
    pairs = pairs_of(nodes)
    links = (draws.random((len(pairs), len(TARGET))) < 0.02).astype(np.int8)
    links[:, : len(labels.LINKS)][~ALLOWED_LINKS[tuple(nodes[pairs.T, 2])]] = -1
    facts = np.argwhere(links[:, : len(labels.RELATIONS)] > 0).tolist()
    events = [(row, -1) for row in np.flatnonzero(pairs[:, 0] == pairs[:, 1])]
    # Every fact is asserted, and every event has happened.
    flags = np.arange(len(labels.FACT_STATUSES)) == 0
    statuses = np.array([[*row, *flags] for row in facts + events], np.int64)
    return Example(
        sentence,
        sentence.features[:, CANDIDATE],
        np.eye(labels.TAGS, dtype=bool)[tags],
        triggers,
        nodes,
        pairs,
        links,
        statuses.reshape(-1, 2 + len(flags)),
    )
