"""Boosted trees that correct a linear score, and say which features the correction came from."""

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
    # A leaf rests on about forty impressions at least, so a small log grows no tree.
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
# Below this many candidates, waking threads takes longer than the work.
FEW = 2000


@dataclass(frozen=True)
class Pairs:
    """Each article passed over, with a click of its impression. An impression weighs 1."""

    features: np.ndarray
    """[candidates, features]"""
    start: np.ndarray
    """[candidates]: the score that the trees add to."""
    clicked: np.ndarray
    passed: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, start: np.ndarray, labels: Ragged, seed: int) -> Self:
        return cls(features, start, *labels.pairs(np.random.default_rng(seed)))

    def loss(self, added: np.ndarray) -> float:
        return float(np.average(np.logaddexp(0, -self._gaps(added)), weights=self.weights))

    def derivatives(self, added: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        """The first and the second, for each candidate."""
        wrong = np.exp(-np.logaddexp(0, self._gaps(added)))
        first, second = self.weights * wrong, self.weights * wrong * (1 - wrong)
        slopes, curves = (np.bincount(self.clicked, v, len(added)) for v in (-first, second))
        slopes[self.passed], curves[self.passed] = first, second
        return slopes, curves

    def _gaps(self, added: np.ndarray) -> np.ndarray:
        scores = self.start + added
        return scores[self.clicked] - scores[self.passed]


class BoostedTrees:
    def __init__(self, text: str, groups: np.ndarray) -> None:
        """From LightGBM's text format. `groups` [features, groups] is for `parts`."""
        self.text, self._booster, self._groups = text, lightgbm.Booster(model_str=text), groups
        if self._booster.num_feature() != len(groups):
            raise ValueError("its trees do not fit its features")

    def added(self, features: np.ndarray) -> np.ndarray:
        """[candidates, features] -> [candidates]"""
        return np.asarray(self._booster.predict(features, num_threads=_threads(features)))

    def parts(self, features: np.ndarray) -> np.ndarray:
        """[groups, candidates]. A split credits its feature with the change in the mean value."""
        leaves = self._booster.predict(features, pred_leaf=True, num_threads=_threads(features))
        trees = np.arange(len(self._credits))
        return self._credits[trees, np.asarray(leaves)].sum(axis=1).T

    @cached_property
    def _credits(self) -> np.ndarray:
        """[trees, leaves, groups]. The root's value, which all share, goes to the last."""
        trees = [tree["tree_structure"] for tree in self._booster.dump_model()["tree_info"]]
        credits = np.zeros((len(trees), LEAVES, self._groups.shape[1]), dtype=np.float32)
        for number, root in enumerate(trees):
            credits[number, :, -1] = _value(root)
            for leaf, credit in self._descend(root, credits[number, 0].copy()):
                credits[number, leaf] = credit
        return credits

    def _descend(self, node: dict, credit: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        if "split_feature" not in node:
            yield node.get("leaf_index", 0), credit
            return
        for child in (node["left_child"], node["right_child"]):
            change = (_value(child) - _value(node)) * self._groups[node["split_feature"]]
            yield from self._descend(child, credit + change)


def best_tree_count(learn: Pairs, check: Pairs, most: int, seed: int) -> tuple[int, np.ndarray]:
    """How many trees lower the loss on `check` most, and what they add to its scores."""
    booster = lightgbm.Booster(_settings(seed), lightgbm.Dataset(learn.features, params=SETTINGS))
    added = np.zeros(len(check.start))
    least, best, kept = check.loss(added), 0, added
    for count in range(1, most + 1):
        if booster.update(fobj=learn.derivatives) or count > best + PATIENCE:
            break
        added = added + booster.predict(check.features, start_iteration=count - 1)
        if (loss := check.loss(added)) < least:
            least, best, kept = loss, count, added
    return best, kept


def fit_trees(pairs: Pairs, count: int, seed: int) -> str:
    settings = _settings(seed) | {"objective": pairs.derivatives}
    return lightgbm.train(settings, lightgbm.Dataset(pairs.features), count).model_to_string()


def _settings(seed: int) -> dict[str, Any]:
    # LightGBM's seed is a signed 32-bit number.
    return SETTINGS | {"objective": "none", "seed": seed % 2**31}


def _threads(features: np.ndarray) -> int:
    return 1 if len(features) < FEW else 0


def _value(node: dict) -> float:
    return node["internal_value" if "split_feature" in node else "leaf_value"]
