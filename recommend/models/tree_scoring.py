"""Scoring with gradient-boosted trees that LightGBM has saved as text.

LightGBM itself takes over a second to import, and walks one candidate through one tree at a time.
Here a set of candidates is a bitset, so each operation takes many candidates through all trees.
"""

from functools import cached_property

import numpy as np

LEAVES = 15
SPLITS = LEAVES - 1
# A tree's nodes are its splits from 0 up, and its leaves from -1 down, as LightGBM numbers them.
# The nodes that a smaller tree lacks lead to the one between them, which is never read.
UNUSED, NODES = SPLITS, SPLITS + 1 + LEAVES
# For each bit of a leaf's number, the nodes of the leaves that have it set.
LEAVES_BY_BIT = [[~leaf for leaf in range(LEAVES) if leaf >> bit & 1] for bit in range(4)]
# The candidates of one step times the trees. The step's arrays should fit the CPU's cache.
CELLS_AT_ONCE = 1 << 20


class BoostedTrees:
    def __init__(self, text: str, groups: np.ndarray) -> None:
        """`text` is a LightGBM model. `groups` [features, groups] is one-hot, for `parts`."""
        header, *trees = map(_fields, text.partition("end of trees")[0].split("\nTree="))
        if int(header["max_feature_idx"]) + 1 != len(groups):
            raise ValueError("its trees do not fit its features")

        def table(name: str, width: int, fill: float) -> np.ndarray:
            rows = [tree[name].split() for tree in trees]
            padded = [row + [fill] * (width - len(row)) for row in rows]
            return np.array(padded, dtype=type(fill)).reshape(len(trees), width)

        self._groups, self._trees = groups, np.arange(len(trees))
        self._features = table("split_feature", SPLITS, 0)
        self._children = [table(f"{side}_child", SPLITS, UNUSED) for side in ("left", "right")]
        self._leaf_values = table("leaf_value", LEAVES, 0.0)
        self._split_values = table("internal_value", SPLITS, 0.0)
        # Features are float32, so a threshold that is rounded down to float32 splits them alike.
        exact = table("threshold", SPLITS, 0.0)
        rounded = exact.astype(np.float32)
        thresholds = np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded)
        # Many splits make the same comparison. The distinct ones are sorted by feature.
        pairs = np.stack([self._features.ravel(), thresholds.ravel()], axis=1)
        distinct, numbers = np.unique(pairs, axis=0, return_inverse=True)
        self._comparisons = numbers.reshape(len(trees), SPLITS)
        self._thresholds = {
            int(feature): distinct[distinct[:, 0] == feature, 1:].astype(np.float32)
            for feature in np.unique(self._features)
        }

    def added(self, features: np.ndarray) -> np.ndarray:
        """What the trees add to the linear score: [candidates, features] -> [candidates]."""
        added, step = np.zeros(len(features)), CELLS_AT_ONCE // max(len(self._trees), 32)
        for first in range(0, len(features), step):
            part = slice(first, first + step)
            for values, leaves in zip(self._leaf_values, self._leaves(features[part]), strict=True):
                added[part] += values.take(leaves)
        return added

    def parts(self, features: np.ndarray) -> np.ndarray:
        """`added`, split by groups of features: [groups, candidates].

        Each split on the path to a leaf credits its feature with the change in the node's value.
        """
        return self._contributions[self._trees, self._leaves(features).T].sum(axis=1).T

    def _leaves(self, features: np.ndarray) -> np.ndarray:
        """[trees, candidates]: the leaf that each candidate reaches."""
        columns = np.asarray(features.T, dtype=np.float32)
        goes_left = np.concatenate(
            [np.packbits(columns[n] <= values, axis=1) for n, values in self._thresholds.items()]
        )
        reached = np.zeros((NODES, len(self._trees), goes_left.shape[1]), dtype=np.uint8)
        reached[0] = 0xFF
        # A split has a higher number than its parent.
        for split, (left, right) in enumerate(zip(*(c.T for c in self._children), strict=True)):
            to_left = reached[split] & goes_left[self._comparisons[:, split]]
            reached[left, self._trees] = to_left
            reached[right, self._trees] = reached[split] ^ to_left
        leaves = np.zeros((len(self._trees), len(features)), dtype=np.uint8)
        for nodes in reversed(LEAVES_BY_BIT):
            leaves += leaves
            leaves += np.unpackbits(np.bitwise_or.reduce(reached[nodes]), 1, len(features))
        return leaves

    @cached_property
    def _contributions(self) -> np.ndarray:
        """[trees, leaves, groups]. The root's value has no feature, so the last group gets it."""
        trees, unused = self._trees, np.zeros((len(self._trees), 1))
        values = np.hstack([self._split_values, unused, self._leaf_values[:, ::-1]])
        credits = np.zeros((len(trees), NODES, self._groups.shape[1]), dtype=np.float32)
        credits[:, 0, -1] = values[:, 0]
        # In a tree with no split, the root is the first leaf.
        credits[:, -1, -1] = values[:, -1]
        for split in range(SPLITS):
            for children in (side[:, split] for side in self._children):
                change = (values[trees, children] - values[:, split])[:, None]
                group = self._groups[self._features[:, split]]
                credits[trees, children] = credits[:, split] + change * group
        return credits[:, : -LEAVES - 1 : -1]


def _fields(lines: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in lines.splitlines() if "=" in line)
