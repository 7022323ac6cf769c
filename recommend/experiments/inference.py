"""Always-valid inference: intervals and tests that keep their error rate however often one looks.

The intervals are normal-mixture confidence sequences. A difference's interval leaves out zero just
when the mixture sequential probability ratio test (mSPRT) rejects. The variance is estimated, so
the guarantee is asymptotic, and `benchmarks.experiments` measures it. Each observation is a reader.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

ALPHA = 0.05
# The standard deviation of the mixture over effects, in standard deviations of one reader. Against
# a fixed-sample interval, a difference's is then narrowest at about 1,600 readers in each arm.
EFFECT_SCALE = 0.1
# The chance that a correct split is ever called a mismatch, and the Dirichlet prior's weight.
MISMATCH_ALPHA, MISMATCH_PRIOR = 0.001, 100


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def clipped(self, lowest: float, highest: float) -> "Interval":
        """Without the impossible values, which cannot change whether it holds the true one."""
        return Interval(self.value, max(self.low, lowest), min(self.high, highest))


@dataclass(frozen=True)
class Moments:
    """All that inference needs of a sample. Those of its parts add up."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        values = values.astype(np.float64)
        return cls(len(values), float(values.sum()), float(np.square(values).sum()))

    def __add__(self, other: "Moments") -> "Moments":
        sums = self.total + other.total, self.squares + other.squares
        return Moments(self.count + other.count, *sums)

    @property
    def mean(self) -> float:
        return self.total / self.count

    @property
    def variance(self) -> float:
        """Zero if all values are equal, whatever the rounding."""
        spread = self.squares - self.total * self.mean
        return spread / (self.count - 1) if spread > 1e-9 * self.squares else 0.0


def mean_interval(sample: Moments) -> Interval | None:
    """None if the sample shows no variance to go by."""
    if sample.count < 2 or not sample.variance:
        return None
    return _interval(sample.mean, sample.variance / sample.count, sample.count, ALPHA)


def difference_interval(arm: Moments, control: Moments, comparisons: int) -> Interval | None:
    """Of the arm's mean less the control's, with Bonferroni's correction for `comparisons`."""
    if min(arm.count, control.count) < 2 or not (both := arm + control).variance:
        return None
    size = 1 / (1 / arm.count + 1 / control.count)
    welch = arm.variance / arm.count + control.variance / control.count
    # Clicks are skewed. A small arm that happens to lack heavy readers has both a low mean and a
    # low variance, and by Welch's variance alone it would too often look worse.
    variance = max(welch, both.variance / size)
    return _interval(arm.mean - control.mean, variance, size, ALPHA / comparisons)


def sample_ratio_mismatch(counts: Sequence[int], shares: Sequence[float]) -> bool:
    """Whether the arms' numbers of readers are too far from their shares to be chance.

    The Bayes factor of a Dirichlet mixture against the planned shares is a martingale if those
    hold. So by Ville's inequality it ever reaches 1 / alpha with a chance of at most alpha.
    """
    log_factor = math.lgamma(MISMATCH_PRIOR) - math.lgamma(MISMATCH_PRIOR + sum(counts))
    for count, share in zip(counts, shares, strict=True):
        chance = share / sum(shares)
        prior = MISMATCH_PRIOR * chance
        log_factor += math.lgamma(prior + count) - math.lgamma(prior) - count * math.log(chance)
    return log_factor > -math.log(MISMATCH_ALPHA)


def _interval(value: float, variance: float, size: float, alpha: float) -> Interval:
    """`variance` is that of `value`, which is as precise as a mean of `size` readers."""
    ratio = size * EFFECT_SCALE**2
    margin = math.sqrt(variance * (1 + 1 / ratio) * math.log((1 + ratio) / alpha**2))
    return Interval(value, value - margin, value + margin)
