"""The network: one pass of the encoder, a tagger for spans and triggers, and a scorer of pairs.

A node is a span or a trigger. The scorer represents an ordered pair of nodes by those two, by the
words on the dependency path between them, and by attention over the whole sentence.

All sizes and indices are computed on the CPU. A tensor is never indexed by a mask, because the host
would have to wait for a GPU to count it.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kg_build.model import labels
from kg_build.model.encoder import END_PIECE, START_PIECE, WIDTH, Encoder, Runs
from kg_build.model.inputs import FEATURE_SIZES, MAX_POSITIONS, Sentence

HIDDEN, PAIR_WIDTH, PATH_WIDTH = WIDTH, 256, 64
PAIR_HEADS, KEY_WIDTH, VALUE_WIDTH = 4, 32, 64
# In a long list, a node is paired only with this many on each side.
FARTHEST_NODE = 16
_FEATURE_OFFSETS = np.cumsum([0, *FEATURE_SIZES[:-1]])
_GAPS = np.array([0, 1, 2, 3, 4, 6, 9, 14, 22])
_LONGEST_PATH, _MOST_BETWEEN = 6, 4


def _allowed_links() -> np.ndarray:
    allowed = np.zeros((len(labels.NODE_TYPES), len(labels.NODE_TYPES), len(labels.LINKS)), bool)
    for link, ends in enumerate(labels.LINKS.values()):
        sources, targets = ([labels.NODE_TYPE[name] for name in end] for end in ends)
        allowed[:, :, link][np.ix_(sources, targets)] = True
    return allowed


ALLOWED_LINKS = _allowed_links()
"""[source's type, target's type, link]"""
_CAN_LINK = ALLOWED_LINKS.sum(axis=2) > 0


def pairs_of(nodes: np.ndarray) -> np.ndarray:
    """The [pairs, 2] that some link could join, for sorted [nodes, 3] of start, end and type.

    A trigger is also paired with itself, for its event's status.
    """
    types, order = nodes[:, 2], np.arange(len(nodes))
    distance = abs(order[:, None] - order)
    paired = _CAN_LINK[np.ix_(types, types)] & (distance <= FARTHEST_NODE)
    paired[order, order] = types >= len(labels.SPAN_TYPES)
    return np.argwhere(paired)


def send(array: np.ndarray, device: torch.device) -> Tensor:
    """Copy an array to the device, without waiting for the work that is queued there."""
    return torch.from_numpy(np.ascontiguousarray(array)).to(device, non_blocking=True)


class Grid(NamedTuple):
    """Where the words or the pairs of all sentences go, when each is padded to the longest."""

    shape: tuple[int, int]
    cells: Tensor

    @classmethod
    def of(cls, sizes: np.ndarray, device: torch.device) -> "Grid":
        present = np.arange(sizes.max()) < sizes[:, None]
        return cls(present.shape, send(np.flatnonzero(present), device))

    def padded(self, rows: Tensor) -> Tensor:
        """[rows, ...] -> [sentences, longest, ...], with zeros in the other cells."""
        cells = rows.new_zeros(self.shape[0] * self.shape[1], *rows.shape[1:])
        return cells.index_copy_(0, self.cells, rows).unflatten(0, self.shape)

    def packed(self, padded: Tensor) -> Tensor:
        """[sentences, longest, ...] -> [rows, ...]"""
        return padded.flatten(0, 1).index_select(0, self.cells)


class Words(NamedTuple):
    """Encoded sentences, padded to the longest."""

    states: Tensor
    """[sentences, words, width]"""
    is_word: Tensor
    parents: Tensor
    grid: Grid


class PairScores(NamedTuple):
    """Logits for the pairs of all sentences, in order."""

    links: Tensor
    fact_status: Tensor
    """[pairs, relations, statuses]"""
    event_status: Tensor
    hidden: Tensor
    """The first layer's view of each pair, which is the less specialized one."""
    vectors: Tensor
    """The last layer's."""


class Network(nn.Module):
    calibration: Tensor
    """The slope and the intercept of Platt scaling for a fact's confidence."""

    def __init__(self, words: Tensor) -> None:
        super().__init__()
        self.encoder = Encoder(words)
        self.input_features = nn.EmbeddingBag(sum(FEATURE_SIZES), WIDTH, mode="sum")
        self.output_features = nn.EmbeddingBag(sum(FEATURE_SIZES), WIDTH, mode="sum")
        self.tagger = nn.Sequential(
            nn.Linear(WIDTH, PAIR_WIDTH),
            nn.GELU(),
            nn.Linear(PAIR_WIDTH, labels.TAGS + len(labels.EVENT_KINDS)),
        )
        self.pairs = PairScorer()
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    @property
    def device(self) -> torch.device:
        return self.calibration.device

    def encode(self, sentences: list[Sentence]) -> Words:
        """It is quickest for sentences that are sorted by their number of pieces."""
        lengths = np.array([len(sentence.pieces) + 2 for sentence in sentences])
        runs: Runs = [(len(list(run)), length) for length, run in groupby(lengths.tolist())]
        starts = np.cumsum(lengths) - lengths
        positions = np.arange(lengths.sum()) - starts.repeat(lengths)
        ordinary = (positions > 0) & (positions < lengths.repeat(lengths) - 1)
        pieces = np.where(positions == 0, START_PIECE, END_PIECE)
        pieces[ordinary] = np.concatenate([sentence.pieces for sentence in sentences])
        counts = np.concatenate([sentence.piece_counts for sentence in sentences])
        word_of_piece = np.zeros(len(pieces), np.int64)
        word_of_piece[ordinary] = 1 + np.arange(len(counts)).repeat(counts)
        first_pieces = np.flatnonzero(ordinary)[np.cumsum(counts) - counts]
        features = np.concatenate([s.features for s in sentences]) + _FEATURE_OFFSETS
        sizes = np.array([len(sentence.tokens) for sentence in sentences])
        is_word = np.arange(sizes.max()) < sizes[:, None]
        parents = np.tile(np.arange(sizes.max()), (len(sentences), 1))
        parents[is_word] = np.concatenate([sentence.parents for sentence in sentences])

        def tensor(array: np.ndarray) -> Tensor:
            return send(array, self.device)

        # The special pieces belong to no word, and get the row of zeros.
        added = functional.pad(self.input_features(tensor(features)), (0, 0, 1, 0))
        positions = positions.clip(max=MAX_POSITIONS - 1)
        added = added.index_select(0, tensor(word_of_piece))
        states = self.encoder(tensor(pieces), tensor(positions), added, runs)
        words = states.index_select(0, tensor(first_pieces)) + self.output_features(
            tensor(features)
        )
        grid = Grid.of(sizes, self.device)
        padded = grid.padded(functional.dropout(words, 0.1, self.training))
        return Words(padded, tensor(is_word), tensor(parents), grid)

    def tag(self, words: Words) -> tuple[Tensor, Tensor]:
        """Logits of the [words, tags] and of the [words, event kinds], without padding."""
        logits = self.tagger(words.grid.packed(words.states))
        return logits[:, : labels.TAGS], logits[:, labels.TAGS :]


class PairScorer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        types, keys = len(labels.NODE_TYPES), PAIR_HEADS * KEY_WIDTH
        self.word_sizes = [keys, PAIR_HEADS * VALUE_WIDTH, PATH_WIDTH, PATH_WIDTH, 2 * PATH_WIDTH]
        self.word = nn.Linear(WIDTH, sum(self.word_sizes))
        self.node = nn.Linear(2 * WIDTH, PAIR_WIDTH)
        self.node_type = nn.Embedding(types, PAIR_WIDTH)
        self.end_sizes = [HIDDEN, keys, 2 * PATH_WIDTH]
        self.source = nn.Linear(PAIR_WIDTH, sum(self.end_sizes))
        self.target = nn.Linear(PAIR_WIDTH, sum(self.end_sizes))
        # By a word's side of each node, and by its place on the path.
        self.attention_bias = nn.Embedding(5 * 5 * 5, PAIR_HEADS)
        self.layout_sizes = [2 * len(_GAPS) + 2, (_LONGEST_PATH + 1) ** 2, 2 * _MOST_BETWEEN + 1]
        self.layout = nn.EmbeddingBag(sum(self.layout_sizes), HIDDEN, mode="sum")
        self.context = nn.Linear(sum(self.word_sizes[1:]) + 2 * PATH_WIDTH, HIDDEN)
        self.norm = nn.LayerNorm(HIDDEN)
        self.vector = nn.Linear(HIDDEN, PAIR_WIDTH)
        statuses = len(labels.FACT_STATUSES)
        self.links = nn.Linear(PAIR_WIDTH, len(labels.LINKS))
        self.shared_status = nn.Linear(PAIR_WIDTH, statuses)
        self.relation_status = nn.Linear(PAIR_WIDTH, len(labels.RELATIONS) * statuses)
        self.event_status = nn.Linear(PAIR_WIDTH, len(labels.EVENT_STATUSES))

    def forward(self, words: Words, nodes: list[np.ndarray], pairs: list[np.ndarray]) -> PairScores:
        """Each sentence has its `nodes` and their `pairs_of`. There must be a pair in all."""
        device, count = words.states.device, words.states.shape[1]
        sizes, pair_counts = (np.array([len(rows) for rows in part]) for part in (nodes, pairs))
        numbers = np.concatenate(pairs) + (np.cumsum(sizes) - sizes).repeat(pair_counts)[:, None]
        first, second = send(numbers.T, device)
        starts, ends, types = send(np.concatenate(nodes).T, device)
        sentence = send(np.arange(len(nodes)).repeat(sizes), device)
        # Pairs are padded by sentence, to multiply them by that sentence's words.
        grid = Grid.of(pair_counts, device)

        flat = words.states.flatten(0, 1)
        edges = [flat.index_select(0, sentence * count + edge) for edge in (starts, ends - 1)]
        node = functional.gelu(self.node(torch.cat(edges, dim=1)) + self.node_type(types))
        source = self.source(node).index_select(0, first).split(self.end_sizes, dim=1)
        target = self.target(node).index_select(0, second).split(self.end_sizes, dim=1)
        keys, values, *path_values = self.word(words.states).split(self.word_sizes, dim=2)

        sides, ancestors, depths = _node_positions(words.parents, sentence, starts, ends)
        up, down, top, places = _paths(
            ancestors[first],
            ancestors[second],
            depths[sentence[first]],
            words.parents[sentence[first]],
        )
        classes = (sides[first] * 5 + sides[second]) * 5 + places
        bias = self.attention_bias(classes).transpose(1, 2)
        bias = bias.masked_fill(~words.is_word[sentence[first], None], -1e4)
        queries = grid.padded(source[1] + target[1]).unflatten(2, (PAIR_HEADS, -1)).transpose(1, 2)
        keys, values = (x.unflatten(2, (PAIR_HEADS, -1)).transpose(1, 2) for x in (keys, values))
        scores = queries @ keys.transpose(2, 3) / KEY_WIDTH**0.5 + grid.padded(bias).transpose(1, 2)
        attended = grid.packed((scores.softmax(dim=3) @ values).transpose(1, 2)).flatten(1)
        along_path = [
            grid.packed(grid.padded(part / part.sum(1, keepdim=True).clamp(min=1).sqrt()) @ value)
            for part, value in zip((up, down, top), path_values, strict=True)
        ]

        backwards = starts[second] < starts[first]
        gap = torch.maximum(starts[second] - ends[first], starts[first] - ends[second])
        steps = [part.sum(dim=1).clamp(max=_LONGEST_PATH) for part in (up, down)]
        layout = [
            2 * torch.bucketize(gap, send(_GAPS, device)) + backwards,
            steps[0] * (_LONGEST_PATH + 1) + steps[1],
            (second - first).clamp(-_MOST_BETWEEN, _MOST_BETWEEN) + _MOST_BETWEEN,
        ]
        offsets = send(np.cumsum([0, *self.layout_sizes[:-1]]), device)
        context = self.context(torch.cat([attended, *along_path, source[2] * target[2]], dim=1))
        hidden = source[0] + target[0] + context + self.layout(torch.stack(layout, 1) + offsets)
        hidden = self.norm(hidden)
        vectors = functional.gelu(self.vector(functional.gelu(hidden)))
        status = self.relation_status(vectors).unflatten(1, (len(labels.RELATIONS), -1))
        status = status + self.shared_status(vectors)[:, None]
        return PairScores(self.links(vectors), status, self.event_status(vectors), hidden, vectors)


def _node_positions(
    parents: Tensor, sentence: Tensor, starts: Tensor, ends: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Where nodes are in their sentences.

    Returns each word's side of each node (0 before, 1 just before, 2 inside, 3 just after, and
    4 after), whether the word is the node's root or above it in the parse, and the [sentences,
    words] depths in the parse.
    """
    count = parents.shape[1]
    order = torch.arange(count, device=parents.device)
    above = (order[:, None] == order).expand(len(parents), -1, -1)
    rows = torch.arange(len(parents), device=parents.device)[:, None]
    # Each round doubles the number of ancestors that are known.
    for _ in range(5):
        above, parents = above | above[rows, parents], parents[rows, parents]
    depths = above.sum(dim=2)
    bounds = torch.stack([starts - 1, starts, ends, ends + 1], dim=1)
    sides = (order >= bounds[:, :, None]).sum(dim=1)
    roots = depths[sentence].masked_fill(sides != 2, count + 1).argmin(dim=1)
    return sides, above[sentence, roots], depths


def _paths(first: Tensor, second: Tensor, depths: Tensor, parents: Tensor) -> tuple[Tensor, ...]:
    """The dependency path of each pair, from both nodes' ancestors. All are [pairs, words].

    Returns the words on its way up, on its way down and at its top, and each word's place: one of
    those three (1 to 3), a child of the path (4), or elsewhere (0).
    """
    up, down, common = first & ~second, second & ~first, first & second
    top = common & (depths == (depths * common).amax(dim=1, keepdim=True))
    on_path = up | down | top
    places = up + 2 * down + 3 * top + 4 * (on_path.gather(1, parents) & ~on_path)
    return up, down, top, places
