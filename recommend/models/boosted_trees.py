"""Gradient-boosted trees (LightGBM) that correct a linear score, with a pairwise logistic loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import lightgbm
import numpy as np

from recommend.ragged import Ragged

LEAVES = 15
SETTINGS = {
    "learning_rate": 0.08,
    "num_leaves": LEAVES,
    # A leaf needs about forty impressions or more, so a small log grows no tree.
    "min_sum_hessian_in_leaf": 8,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "feature_pre_filter": False,
    "metric": "None",
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
PATIENCE = 30
# For fewer candidates, starting threads takes longer than predicting.
MIN_ROWS_FOR_THREADS = 2000


@dataclass(frozen=True)
class Pairs:
    """Each non-click, paired with a click of its impression. An impression's weights sum to 1."""

    features: np.ndarray
    """[candidates, features]"""
    start: np.ndarray
    """[candidates]: the score that the trees add to."""
    clicked: np.ndarray
    skipped: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, start: np.ndarray, labels: Ragged, seed: int) -> Self:
        return cls(features, start, *labels.pairs(np.random.default_rng(seed)))

    def loss(self, added: np.ndarray) -> float:
        return float(np.average(np.logaddexp(0, -self._margins(added)), weights=self.weights))

    def derivatives(self, added: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradient and Hessian for each candidate: LightGBM's custom objective."""
        wrong = np.exp(-np.logaddexp(0, self._margins(added)))
        first, second = self.weights * wrong, self.weights * wrong * (1 - wrong)
        gradients, hessians = (np.bincount(self.clicked, v, len(added)) for v in (-first, second))
        gradients[self.skipped], hessians[self.skipped] = first, second
        return gradients, hessians

    def _margins(self, added: np.ndarray) -> np.ndarray:
        scores = self.start + added
        return scores[self.clicked] - scores[self.skipped]


class BoostedTrees:
    def __init__(self, text: str, groups: np.ndarray) -> None:
        """`text` is a LightGBM model. `groups` [features, groups] is one-hot, for `parts`."""
        self._booster, self._groups = lightgbm.Booster(model_str=text), groups
        if self._booster.num_feature() != len(groups):
            raise ValueError("its trees do not fit its features")

    def added(self, features: np.ndarray) -> np.ndarray:
        """What the trees add to the linear score: [candidates, features] -> [candidates]."""
        return np.asarray(self._booster.predict(features, num_threads=_threads(features)))

    def parts(self, features: np.ndarray) -> np.ndarray:
        """`added`, split by groups of features: [groups, candidates].

        Each split on the path to a leaf credits its feature with the change in the node's value.
        """
        leaves = self._booster.predict(features, pred_leaf=True, num_threads=_threads(features))
        trees = np.arange(len(self._contributions))
        return self._contributions[trees, np.asarray(leaves)].sum(axis=1).T

    @cached_property
    def _contributions(self) -> np.ndarray:
        """[trees, leaves, groups]. The root's value has no feature, so the last group gets it."""
        trees = [tree["tree_structure"] for tree in self._booster.dump_model()["tree_info"]]
        contributions = np.zeros((len(trees), LEAVES, self._groups.shape[1]), dtype=np.float32)
        for number, root in enumerate(trees):
            contributions[number, :, -1] = _value(root)
            for leaf, contribution in self._descend(root, contributions[number, 0].copy()):
                contributions[number, leaf] = contribution
        return contributions

    def _descend(self, node: dict, contribution: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        if "split_feature" not in node:
            yield node.get("leaf_index", 0), contribution
            return
        for child in (node["left_child"], node["right_child"]):
            change = (_value(child) - _value(node)) * self._groups[node["split_feature"]]
            yield from self._descend(child, contribution + change)


def best_tree_count(
    train: Pairs, validation: Pairs, most: int, seed: int
) -> tuple[int, np.ndarray]:
    """Early stopping: the number of trees with the least validation loss, and what they add."""
    booster = lightgbm.Booster(_settings(seed), lightgbm.Dataset(train.features, params=SETTINGS))
    added = np.zeros(len(validation.start))
    best_loss, best, kept = validation.loss(added), 0, added
    for count in range(1, most + 1):
        if booster.update(fobj=train.derivatives) or count > best + PATIENCE:
            break
        added = added + booster.predict(validation.features, start_iteration=count - 1)
        if (loss := validation.loss(added)) < best_loss:
            best_loss, best, kept = loss, count, added
    return best, kept


def fit_trees(pairs: Pairs, count: int, seed: int) -> str:
    settings = _settings(seed) | {"objective": pairs.derivatives}
    return lightgbm.train(settings, lightgbm.Dataset(pairs.features), count).model_to_string()


def _settings(seed: int) -> dict[str, Any]:
    # LightGBM's seed is a signed 32-bit number.
    return SETTINGS | {"objective": "none", "seed": seed % 2**31}


def _threads(features: np.ndarray) -> int:
    return 1 if len(features) < MIN_ROWS_FOR_THREADS else 0


def _value(node: dict) -> float:
    return node["internal_value" if "split_feature" in node else "leaf_value"]
