"""A mean with its 95% confidence interval, clustered by reader."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    value: float | None
    margin: float | None = None
    """Half the width of the 95% interval."""
    count: int | None = None
    """The number of lists that `value` is the mean of. None for a figure over all lists at once."""

    @classmethod
    def of(cls, values: np.ndarray, readers: np.ndarray) -> "Estimate":
        """The mean. Its interval is clustered by reader: a reader's lists are not independent."""
        if values.ndim == 0:
            return cls(None if np.isnan(values) else float(values))
        defined = ~np.isnan(values)
        values, readers = values[defined], readers[defined]
        if not len(values):
            return cls(None, count=0)
        mean, clusters = float(values.mean()), np.count_nonzero(np.bincount(readers))
        if clusters < 2:
            return cls(mean, count=len(values))
        residuals = np.bincount(readers, values - mean)
        error = np.sqrt(clusters / (clusters - 1) * np.square(residuals).sum()) / len(values)
        return cls(mean, float(stdtrit(clusters - 1, 0.975) * error), len(values))

    @property
    def beyond_zero(self) -> bool:
        """Whether the interval excludes zero, which makes a difference significant."""
        return self.value is not None and self.margin is not None and abs(self.value) > self.margin


def clusters_of(readers: pl.Series) -> np.ndarray:
    """A number for each reader's id, as `Estimate.of` takes them."""
    return readers.rank("dense").cast(pl.Int64).to_numpy()
