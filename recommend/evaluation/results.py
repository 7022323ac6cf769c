"""What an evaluation gives: figures, each with its 95% interval."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

Measures = dict[str, np.ndarray]
"""For each name, a value for every list, NaN where it has none; or one value for all of them."""


@dataclass(frozen=True)
class Estimate:
    value: float | None
    margin: float | None = None
    """Half the width of the 95% interval."""
    count: int | None = None
    """Of the lists that it is the mean of. None for a figure of all lists together."""

    @classmethod
    def of(cls, values: np.ndarray, readers: np.ndarray) -> "Estimate":
        """The mean, with a cluster-robust interval: one reader's lists are not independent."""
        if values.ndim == 0:
            return cls(None if np.isnan(values) else float(values))
        defined = ~np.isnan(values)
        values, readers = values[defined], readers[defined]
        if not len(values):
            return cls(None, count=0)
        mean, people = float(values.mean()), np.count_nonzero(np.bincount(readers))
        if people < 2:
            return cls(mean, count=len(values))
        residuals = np.bincount(readers, values - mean)
        error = np.sqrt(people / (people - 1) * np.square(residuals).sum()) / len(values)
        return cls(mean, float(stdtrit(people - 1, 0.975) * error), len(values))

    @property
    def beyond_zero(self) -> bool:
        return self.value is not None and self.margin is not None and abs(self.value) > self.margin


@dataclass(frozen=True)
class Evaluation:
    """One model under one protocol. Figures are in percent, but for ages, which are in hours."""

    model: str
    log: str
    protocol: str
    start: str
    impressions: int
    readers: int
    skipped: int
    """Impressions with no click, nothing but clicks, or no labels."""
    sampled: int
    """Impressions that were made from a click alone, with negatives drawn for it."""
    hindsight: bool
    """Whether the model was trained on these impressions or on their future."""
    ablation_of: str | None
    auc_by_seed: list[float]
    cutoffs: list[int]
    figures: dict[str, Estimate]

    def __getitem__(self, name: str) -> float | None:
        """A figure's value, such as that of `ndcg@10` or `vs_popular.auc`."""
        return _rounded(self.figures[name].value)

    @property
    def auc(self) -> float:
        value = self["auc"]
        assert value is not None
        return value

    def row(self) -> dict[str, Any]:
        """Everything, flat. `NAME_95` is the margin of `NAME`."""
        row: dict[str, Any] = {"model": self.model, "log": self.log, "protocol": self.protocol}
        for name, figure in self.figures.items():
            scope, _, metric = name.rpartition(".")
            row[name] = _rounded(figure.value)
            if figure.count is not None:
                row[f"{name}_95"] = _rounded(figure.margin)
            if metric == "auc" and scope and not scope.startswith(("vs_", "change")):
                row[f"{scope}.impressions"] = figure.count
            if scope == "full" and metric.startswith("precision"):
                row["full.lists"] = figure.count
        facts = "impressions readers skipped sampled start hindsight ablation_of auc_by_seed"
        return row | {name: getattr(self, name) for name in facts.split()}


def _rounded(value: float | None) -> float | None:
    # Adding zero turns -0.0 into 0.0.
    return None if value is None else round(value, 2) + 0.0
