"""From each reader's outcomes to an experiment's figures, and its verdict in plain words.

The analysis is by intention to treat: a reader counts in their arm from their first feed, whatever
they were served or did afterwards. Each is followed for the same time, and is *finished* after it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np
import polars as pl

from recommend.experiments.design import METRICS, Arm, Experiment
from recommend.experiments.inference import (
    Interval,
    Moments,
    difference_interval,
    mean_interval,
    sample_ratio_mismatch,
)

# Each arm needs this many finished readers, because the intervals rest on a normal approximation.
FEWEST_READERS = 100
# The most that one reader adds for each day followed, so that no bot decides an experiment. The
# caps are fixed beforehand: caps taken from the data would change readers who are already counted.
DAILY_CAPS = {"clicks": 10, "returns": 5}
# A difference within this share of the control's mean counts as none.
NEGLIGIBLE = 0.05
# There is no verdict if more than this share of an arm's readers got a feed without its model.
MOST_FALLBACK = 0.05

Verdict = Literal["too early", "no difference", "winner", "invalid"]


@dataclass
class Tally:
    """One arm's readers. Its size does not depend on how many they are."""

    readers: int = 0
    finished: int = 0
    fallback: int = 0
    of_all: dict[str, Moments] = field(default_factory=lambda: dict.fromkeys(METRICS, Moments()))
    of_finished: dict[str, Moments] = field(
        default_factory=lambda: dict.fromkeys(METRICS, Moments())
    )

    def add(self, metric: str, values: np.ndarray, finished: np.ndarray, days: float) -> None:
        """`values` has one for each reader, or NaN for a reader who has none."""
        if metric in DAILY_CAPS:
            values = np.minimum(values, _highest(metric, days))
        known = ~np.isnan(values)
        self.of_all[metric] += Moments.of(values[known])
        self.of_finished[metric] += Moments.of(values[known & finished])


@dataclass(frozen=True)
class Estimate:
    """One metric in one arm. What cannot be estimated yet is None."""

    mean: float | None
    interval: Interval | None
    difference: Interval | None
    """From the control."""


@dataclass(frozen=True)
class ArmResult:
    arm: Arm
    readers: int
    finished: int
    metrics: dict[str, Estimate]


@dataclass(frozen=True)
class Report:
    experiment: Experiment
    as_of: datetime
    verdict: Verdict
    winner: str | None
    """The letter of the arm that won."""
    summary: str
    provisional: bool
    """Whether too few readers have finished, so that the figures are of all readers so far."""
    arms: list[ArmResult]
    notes: list[str]

    def rows(self) -> list[dict[str, object]]:
        """The figures as a table, with a row for each metric and arm."""
        return [
            {"metric": metric, "arm": result.arm.letter, "ranker": result.arm.description}
            | {"readers": result.readers, "finished": result.finished}
            | _cells(result.metrics[metric])
            for metric in METRICS
            for result in self.arms
        ]


def tally(experiment: Experiment, outcomes: Iterable[pl.DataFrame]) -> list[Tally]:
    """`outcomes` are tables of `newsdata.sql.experiments.OUTCOMES`."""
    tallies = [Tally() for _ in experiment.arms]
    for table in outcomes:
        for arm, sums in zip(experiment.arms, tallies, strict=True):
            own = table.filter(pl.col("arm").str.starts_with(experiment.label(arm)))
            finished = own["finished"].to_numpy()
            sums.readers += len(own)
            sums.finished += int(finished.sum())
            sums.fallback += int((own["arm"] == experiment.label(arm, fallback=True)).sum())
            for metric in METRICS:
                sums.add(metric, own[metric].cast(pl.Float64).to_numpy(), finished, experiment.days)
    return tallies


def analyse(
    experiment: Experiment, tallies: Sequence[Tally], as_of: datetime, notes: Sequence[str] = ()
) -> Report:
    provisional = any(sums.finished < FEWEST_READERS for sums in tallies)
    samples = [sums.of_all if provisional else sums.of_finished for sums in tallies]
    results = [
        ArmResult(arm, sums.readers, sums.finished, _estimates(sample, samples, experiment.days))
        for arm, sums, sample in zip(experiment.arms, tallies, samples, strict=True)
    ]
    fallbacks = [
        f"{sums.fallback:,} of the {sums.readers:,} readers of {_named(arm)} got a feed from fixed "
        "weights, while its model was loading or could not be used. They still count in that arm."
        for arm, sums in zip(experiment.arms, tallies, strict=True)
        if sums.fallback
    ]
    verdict, winner, summary = _obstacle(experiment, tallies) or _verdict(experiment, results)
    return Report(
        experiment, as_of, verdict, winner, summary, provisional, results, [*notes, *fallbacks]
    )


def _estimates(
    own: dict[str, Moments], samples: Sequence[dict[str, Moments]], days: float
) -> dict[str, Estimate]:
    control, comparisons = samples[0], len(samples) - 1
    estimates = {}
    for metric, sample in own.items():
        interval, highest = mean_interval(sample), _highest(metric, days)
        gap = None if own is control else difference_interval(sample, control[metric], comparisons)
        estimates[metric] = Estimate(
            sample.mean if sample.count else None,
            interval.clipped(0.0, highest) if interval else None,
            gap.clipped(-highest, highest) if gap else None,
        )
    return estimates


def _highest(metric: str, days: float) -> float:
    """The most that a reader can have. Diversity is a probability, and the others are capped."""
    return 1.0 if metric == "diversity" else DAILY_CAPS[metric] * max(days, 1.0)


def _obstacle(experiment: Experiment, tallies: Sequence[Tally]) -> tuple[Verdict, None, str] | None:
    """Why the arms cannot be compared, if they cannot."""
    counts, shares = [sums.readers for sums in tallies], [arm.share for arm in experiment.arms]
    if sample_ratio_mismatch(counts, shares):
        found = " : ".join(f"{count:,}" for count in counts)
        planned = " : ".join(f"{share:.3g}" for share in shares)
        return _invalid(
            f"The arms have {found} readers, which is too far from the planned {planned} to be "
            "chance. Some readers' feeds may be failing, or not being recorded."
        )
    early = "It was stopped too early to tell." if experiment.stopped_at else "Too early to tell."
    if (fewest := min(sums.finished for sums in tallies)) < FEWEST_READERS:
        days = f"{experiment.days:g} day{'s' * (experiment.days != 1)}"
        need = f"Each arm needs {FEWEST_READERS} readers who have been followed for {days}"
        return "too early", None, f"{early} {need}, and the smallest has {fewest}."
    for arm, sums in zip(experiment.arms, tallies, strict=True):
        if sums.fallback > MOST_FALLBACK * sums.readers:
            share = f"{sums.fallback / sums.readers:.0%}"
            return _invalid(f"{share} of the readers of {_named(arm)} got feeds without its model.")
    primary = [sums.of_finished[experiment.metric] for sums in tallies]
    if min(sample.count for sample in primary) < FEWEST_READERS:
        return "too early", None, f"{early} Too few feeds have had articles with categories."
    if not all((sample + primary[0]).variance for sample in primary[1:]):
        same = f"Readers do not differ in {METRICS[experiment.metric]} at all."
        return "too early", None, f"{early} {same} Check that clicks are being recorded."
    return None


def _verdict(
    experiment: Experiment, results: Sequence[ArmResult]
) -> tuple[Verdict, str | None, str]:
    metric, control = METRICS[experiment.metric], results[0].arm
    base = results[0].metrics[experiment.metric].mean or 0
    compared = [(r.arm, gap) for r in results if (gap := r.metrics[experiment.metric].difference)]
    ranges = "; ".join(
        f"between {signed(gap.low)} and {signed(gap.high)} for {arm.letter}"
        for arm, gap in compared
    )
    detail = f"The control has {base:.2f}, and the difference from it is {ranges}."
    if better := [(arm, gap) for arm, gap in compared if gap.low > 0]:
        best = max(better, key=lambda pair: pair[1].value)[0]
        summary = f"{_named(best)} wins: it beats the control on {metric}. {detail}"
        if len(compared) > 1:
            summary += " Arms are tested against the control, and not against each other."
        return "winner", best.letter, summary
    worse = [arm for arm, gap in compared if gap.high < 0]
    if len(worse) == len(compared):
        summary = f"The control, {_named(control)}, wins on {metric}. {detail}"
        return "winner", control.letter, summary
    detail += "".join(f" {_named(arm)} is worse than the control." for arm in worse)
    rest = [gap for arm, gap in compared if arm not in worse]
    among = f"in {metric}{' among the arms that are not worse' * bool(worse)}"
    if all(max(-gap.low, gap.high) <= NEGLIGIBLE * base for gap in rest):
        summary = f"No difference found {among}: any that there is, is under {NEGLIGIBLE:.0%}."
        return "no difference", None, f"{summary} {detail}"
    if experiment.stopped_at:
        summary = f"No difference found {among} before it was stopped, though there may be one."
        return "no difference", None, f"{summary} {detail}"
    return "too early", None, f"Too early to tell which arm is best on {metric}. {detail}"


def signed(difference: float) -> str:
    """With a third decimal where two would round a small difference to zero."""
    return f"{difference:+.{3 if abs(difference) < 0.1 else 2}f}"


def _invalid(cause: str) -> tuple[Verdict, None, str]:
    return "invalid", None, f"These results cannot be trusted. {cause}"


def _named(arm: Arm) -> str:
    return f"{arm.letter} ({arm.description})"


def _cells(estimate: Estimate) -> dict[str, object]:
    _, low, high = estimate.interval or (None, None, None)
    names = "difference", "difference_low", "difference_high"
    gap = zip(names, estimate.difference or (None, None, None), strict=True)
    return {"mean": estimate.mean, "low": low, "high": high, **dict(gap)}
