"""Fitting gradient-boosted trees that correct a linear score, with a pairwise logistic loss.

LightGBM is slow to import, and only fitting needs it. `tree_scoring` scores with the trees.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recommend.models.tree_scoring import LEAVES
from recommend.ragged import Ragged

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


def best_tree_count(
    train: Pairs, validation: Pairs, most: int, seed: int
) -> tuple[int, np.ndarray]:
    """Early stopping: the number of trees with the least validation loss, and what they add."""
    import lightgbm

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
    import lightgbm

    settings = _settings(seed) | {"objective": pairs.derivatives}
    return lightgbm.train(settings, lightgbm.Dataset(pairs.features), count).model_to_string()


def _settings(seed: int) -> dict[str, Any]:
    # LightGBM's seed is a signed 32-bit number.
    return SETTINGS | {"objective": "none", "seed": seed % 2**31}
