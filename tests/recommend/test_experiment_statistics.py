"""Assignment, intervals and verdicts of experiments."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from scipy import stats

from benchmarks.experiments import Scenario, simulate
from recommend.experiments.design import Experiment, parse_arms
from recommend.experiments.inference import Moments, difference_interval, sample_ratio_mismatch
from recommend.experiments.report import Tally, analyse

NOW = datetime(2025, 1, 1, tzinfo=UTC)


def experiment(*arms, stopped=False):
    return Experiment("x", parse_arms(arms), "clicks", 3, NOW, NOW if stopped else None, "salt")


def arm(clicks, times, unfinished=0, fallback=0):
    """Finished readers with these clicks, so many times over; and some who have only just come."""
    values = np.array([*clicks * times, *[0] * unfinished])
    finished = np.arange(len(values)) < len(clicks) * times
    tally = Tally(len(values), int(finished.sum()), fallback)
    tally.add("clicks", values, finished, 3)
    return tally


def report(*tallies, stopped=False):
    arms = ["default", "most-read", "untrained"][: len(tallies)]
    return analyse(experiment(*arms, stopped=stopped), tallies, NOW)


def test_readers_are_split_by_the_shares_and_anew_in_each_experiment():
    first = experiment("default", "most-read,share=10", "untrained,share=30")
    second = replace(first, salt="pepper")
    pairs = Counter(
        (first.arm_of(f"u{n}").letter, second.arm_of(f"u{n}").letter) for n in range(9000)
    )
    shares = {"A": 0.6, "B": 0.1, "C": 0.3}
    expected = [9000 * shares[one] * shares[other] for one, other in pairs]
    assert stats.chisquare(list(pairs.values()), expected).pvalue > 0.01
    # `printf salt/x/ann | sha256sum` begins with 1ad7, which is 10% of the range.
    assert first.arm_of("ann").letter == "A"


def test_the_interval_ends_where_the_mixture_likelihood_ratio_reaches_one_over_alpha():
    control, other = np.tile([0, 1, 5], 300), np.tile([0, 2, 4], 300)
    gap = difference_interval(Moments.of(other), Moments.of(control), comparisons=2)
    variance = (control.var(ddof=1) + other.var(ddof=1)) / 900
    prior = 0.1**2 * variance * 450
    ratio = stats.norm.pdf(gap.high, 0, np.sqrt(variance + prior))
    ratio /= stats.norm.pdf(gap.high, 0, np.sqrt(variance))
    assert (gap.value, gap.low, ratio) == (0, -gap.high, pytest.approx(2 / 0.05))


def test_intervals_stay_within_what_a_metric_can_be():
    tallies = [arm([0, 30], 1), arm([0, 29], 1)]
    for tally in tallies:
        tally.add("diversity", np.array([0.2, 0.9]), np.array([True, True]), 3)
    found = report(*tallies).arms[1].metrics
    for metric, highest in ("diversity", 1), ("clicks", 30):
        assert found[metric].interval[1:] == (0, highest)
        assert found[metric].difference[1:] == (-highest, highest)


def test_equal_arms_looked_at_daily_seldom_get_a_winner_and_a_better_arm_does():
    equal = [simulate(Scenario("", readers=1200), seed) for seed in range(60)]
    assert sum(bool(run.ours) for run in equal) <= 3
    assert sum(bool(run.naive) for run in equal) > 6
    better = [simulate(Scenario("", lift=1, readers=1200, bots=1), seed) for seed in range(10)]
    assert sum(bool(run.ours) and run.ours[1] == 1 for run in better) >= 9


@pytest.mark.parametrize(
    ("tallies", "stopped", "verdict", "winner", "words"),
    [
        ([arm([0, 1], 49), arm([8, 9], 50)], False, "too early", None, "the smallest has 98."),
        ([arm([0, 1], 9), arm([8, 9], 9)], True, "too early", None, "stopped too early to tell"),
        ([arm([0], 200), arm([0], 200)], False, "too early", None, "clicks are being recorded"),
        ([arm([0, 2], 99), arm([0, 2], 99)], False, "too early", None, "Too early to tell which"),
        ([arm([0, 2], 99), arm([0, 2], 99)], True, "no difference", None, "there may be one"),
        ([arm([0, 2], 9000), arm([0, 2], 9000)], False, "no difference", None, "under 5%"),
        ([arm([0, 2], 99), arm([1, 3], 99)], False, "winner", "B", "B (most-read) wins"),
        (
            [arm([1, 3], 99), arm([0, 2], 99)],
            False,
            "winner",
            "A",
            "The control, A (default), wins",
        ),
        ([arm([0, 2], 99), arm([1, 3], 99), arm([2, 4], 99)], False, "winner", "C", "each other"),
        ([arm([1, 3], 99), arm([1, 3], 99), arm([0, 2], 99)], False, "too early", None, "is worse"),
        ([arm([0, 2], 500), arm([1, 3], 350)], False, "invalid", None, "1,000 : 700 readers"),
        ([arm([0, 2], 50), arm([1, 3], 50, fallback=6)], False, "invalid", None, "6% of the"),
    ],
)
def test_the_verdict_is_told_in_plain_words(tallies, stopped, verdict, winner, words):
    found = report(*tallies, stopped=stopped)
    assert (found.verdict, found.winner) == (verdict, winner)
    assert words in found.summary


def test_a_bot_is_capped_and_readers_who_have_just_come_wait_their_turn():
    found = report(arm([1], 100, unfinished=20), arm([1] * 99 + [50_000], 1))
    assert [result.metrics["clicks"].mean for result in found.arms] == [1, (99 + 30) / 100]
    assert (found.verdict, found.provisional) == ("too early", False)


def test_a_split_is_a_mismatch_only_far_beyond_chance():
    # 2 and 6 standard deviations from an even split, and a right uneven one.
    assert not sample_ratio_mismatch([5100, 4900], [50, 50])
    assert sample_ratio_mismatch([5300, 4700], [50, 50])
    assert not sample_ratio_mismatch([9000, 1000], [90, 10])
