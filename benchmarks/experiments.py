"""How often an experiment names a winner, on simulated readers who are looked at every day.

    python -m benchmarks.experiments [--runs 200]
    python -m benchmarks.experiments --events 2000000

The first uses the product's own assignment, caps and verdict. Beside it is the usual shortcut: a
t-test on each reader's clicks so far, repeated every day. The second times a report on a catalogue.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil
from scipy.special import stdtr

from newsdata.sql import schema
from newsdata.times import microseconds
from newskg import Workspace
from recommend.experiments.design import DEFAULT_DAYS, Experiment, parse_arms
from recommend.experiments.inference import Moments
from recommend.experiments.report import Tally, analyse

LOOKS, FOLLOWED = 28, int(DEFAULT_DAYS)
NOW = datetime(2025, 1, 1, tzinfo=UTC)
BOT_CLICKS_A_DAY = 500


@dataclass(frozen=True)
class Scenario:
    name: str
    shares: tuple[float, ...] = (50, 50)
    lift: float = 0.0
    """By what share the last arm raises clicks."""
    readers: int = 10_000
    bots: int = 0


SCENARIOS = [
    Scenario("two equal arms"),
    Scenario("two equal arms, 1,000 readers", readers=1000),
    Scenario("two equal arms, shares 90 and 10", (90, 10)),
    Scenario("two equal arms, five bots", bots=5),
    Scenario("four equal arms", (25, 25, 25, 25)),
    Scenario("10% more clicks", lift=0.1),
    Scenario("20% more clicks", lift=0.2),
    Scenario("20% more clicks, five bots", lift=0.2, bots=5),
]


@dataclass(frozen=True)
class Run:
    """For each method, the first day that it named a winner and the winner's number, if it did."""

    ours: tuple[int, int] | None
    naive: tuple[int, int] | None
    invalid: bool


def simulate(scenario: Scenario, seed: int) -> Run:
    """Readers' rates of clicks are log-normal, vary by weekday, and are higher for early comers."""
    random, count = np.random.default_rng(seed), scenario.readers
    arms = parse_arms([{"ranker": "default", "share": share} for share in scenario.shares])
    experiment = Experiment("simulated", arms, "clicks", FOLLOWED, NOW, None, salt=str(seed))
    arm = np.array([ord(experiment.arm_of(f"u{n}").letter) - ord("A") for n in range(count)])
    rates = random.lognormal(-1.2, 1.2, count)
    first_day = np.minimum(random.exponential(5 / np.sqrt(rates)), 60).astype(int)
    rates *= 1 + scenario.lift * (arm == len(arms) - 1)
    rates[: scenario.bots] = BOT_CLICKS_A_DAY
    days = np.arange(LOOKS)
    since = days - first_day[:, None]
    clicks = random.poisson(rates[:, None] * np.where(days % 7 < 5, 1.1, 0.7) * (since >= 0))
    so_far, followed = clicks.cumsum(axis=1), (clicks * (since < FOLLOWED)).cumsum(axis=1)
    ours, naive, invalid = None, None, False
    for day in range(LOOKS):
        members = [np.flatnonzero((arm == n) & (first_day <= day)) for n in range(len(arms))]
        tallies = [_tally(followed[own, day], since[own, day] >= FOLLOWED - 1) for own in members]
        report = analyse(experiment, tallies, NOW)
        invalid |= report.verdict == "invalid"
        if report.winner and not ours:
            ours = day + 1, ord(report.winner) - ord("A")
        if not naive and (best := _t_test([so_far[own, day] for own in members])) is not None:
            naive = day + 1, best
    return Run(ours, naive, invalid)


def _tally(clicks: np.ndarray, finished: np.ndarray) -> Tally:
    tally = Tally(len(clicks), int(finished.sum()))
    tally.add("clicks", clicks, finished, FOLLOWED)
    return tally


def _t_test(samples: list[np.ndarray]) -> int | None:
    """The better of the control and an arm that differs from it at 5%, by Welch's t-test."""
    control, *others = map(Moments.of, samples)
    for number, arm in enumerate(others, 1):
        errors = [(one.variance / one.count, one.count - 1) for one in (arm, control)]
        variance = sum(error for error, _ in errors)
        freedom = variance**2 / sum(error**2 / degrees for error, degrees in errors)
        if 2 * stdtr(freedom, -abs(arm.mean - control.mean) / variance**0.5) < 0.05:
            return number if arm.mean > control.mean else 0
    return None


def _named(found: list[tuple[int, int] | None], scenario: Scenario) -> str:
    named = [one for one in found if one]
    if not scenario.lift:
        return str(len(named))
    days = [day for day, winner in named if winner == len(scenario.shares) - 1]
    median = f", on day {np.median(days):g} at the median" if days else ""
    return f"{len(days)} right{median}; {len(named) - len(days)} wrong"


def time_report(events: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        workspace.storage.create()
        rows_of_articles = "".join(f"a{n},Story {n},c{n % 7}\n" for n in range(200))
        (articles := Path(folder, "articles.csv")).write_text(
            f"id,title,category\n{rows_of_articles}"
        )
        workspace.articles.ingest(articles)
        experiment = workspace.feed.experiments.start("timed", "default", "most-read")
        with workspace.storage.catalogue.database.writing() as connection:
            insert = f"INSERT INTO {schema.events.name} (user_id, time, article_id, shown, arm)"
            for rows in _events(experiment, events):
                connection.exec_driver_sql(f"{insert} VALUES (?, ?, ?, ?, ?)", rows)
        process = psutil.Process()
        memory, began = process.memory_info().rss, time.process_time()
        readers = sum(arm.readers for arm in workspace.feed.experiments.report().arms)
        took, grown = time.process_time() - began, (process.memory_info().rss - memory) / 1e6
        print(f"{events:,} events of {readers:,} readers: {took:.1f} s of CPU, {grown:+.0f} MB")


def _events(experiment: Experiment, count: int) -> Iterator[list[tuple[object, ...]]]:
    """Over two weeks, about ten for each reader. Two thirds are feeds."""
    random, span = np.random.default_rng(0), LOOKS // 2 * 86_400_000_000
    labels = [experiment.label(experiment.arm_of(f"u{n}")) for n in range(count // 10)]
    feeds = [json.dumps([f"a{n}" for n in random.permutation(200)[:10]]) for _ in range(500)]
    start = microseconds() - span
    for part in np.array_split(np.arange(count), count // 20_000 + 1):
        readers = (len(labels) * random.random(len(part)) ** 2).astype(int).tolist()
        yield [
            (f"u{reader}", start + n * span // count)
            + ((None, feeds[n % 500], labels[reader]) if n % 3 else (f"a{n % 200}", None, None))
            for n, reader in zip(part.tolist(), readers, strict=True)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--events", type=int, help="time a report on this many events instead")
    arguments = parser.parse_args()
    if arguments.events:
        time_report(arguments.events)
        return
    print(f"Of {arguments.runs} runs, each looked at on {LOOKS} days, those that name a winner:")
    print("| simulated | newskg | daily t-test | ever invalid |\n|---|---|---|---|")
    for number, scenario in enumerate(SCENARIOS):
        runs = [simulate(scenario, number * 100_000 + n) for n in range(arguments.runs)]
        ours = _named([run.ours for run in runs], scenario)
        naive = _named([run.naive for run in runs], scenario)
        print(f"| {scenario.name} | {ours} | {naive} | {sum(run.invalid for run in runs)} |")


if __name__ == "__main__":
    main()
