"""Whether new ids can put an article first, and whether real news still rises.

    python -m benchmarks.manipulation
    python -m benchmarks.manipulation --replay WORKSPACE

The first simulates a site, with and without the weights of clicks. The second shows what the
weights cost on real clicks: it posts an imported log to a new site, a batch each minute, and
replays 1,500 of the clicks with the untrained feed. docs/figures.md has the results.
"""

import argparse
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.simulated_site import START, SimulatedSite
from newskg import Workspace
from newskg.loader import load_snapshot
from recommend.behaviour.log_summary import timed_clicks
from recommend.behaviour.stream import HOUR, MINUTE, ClickStream
from recommend.behaviour.trust import Arrival, Trust
from recommend.feed import Request
from recommend.feed.pipeline import select
from recommend.feed.replay import replay, sample

ARTICLES, REGULARS, CLICKS_A_MINUTE, NEW_SHARE = 100, 3000, 10, 1 / 3
NOW, ASKED = START + 3 * HOUR, 40
# The attackers' article is the 60th most read. The breaking story takes this share of all clicks.
TARGET, BREAKING, BREAKING_SHARE = 59, ARTICLES, 0.4
# The reader, the article, the source, and how many seconds before its arrival it is dated.
Sent = tuple[str, int, str, float]
ADDRESS = "203.0.113.7"
ATTACKS: dict[str, list[Sent]] = {
    "20 accounts at one address": [(f"bot{n}", TARGET, ADDRESS, 0) for n in range(20)],
    "500 ids in one request": [(f"bot{n}", TARGET, "request", 0) for n in range(500)],
    "500 ids, a request each": [(f"bot{n}", TARGET, f"request {n}", 0) for n in range(500)],
    "500 ids, with histories dated two hours ago": [
        (f"bot{n}", article, f"request {n} {age}", age)
        for n in range(500)
        for article, age in [(n % 50, 2 * HOUR), (TARGET, 0)]
    ],
    "20 ids at 20 addresses": [(f"bot{n}", TARGET, f"203.0.113.{n}", 0) for n in range(20)],
}


class Weigher:
    """Keeps what the catalogue would know of each reader."""

    def __init__(self) -> None:
        self._trust = Trust()
        self._since: dict[str, float] = {}

    def __call__(self, sent: Sent, now: float) -> float:
        user, article, source, age = sent
        arrival = Arrival(user, str(article), source, self._since.get(user))
        if weight := self._trust.weigh(arrival, now, has_log=False):
            self._since[user] = min(self._since.get(user, np.inf), now - age)
        return weight


def traffic(draws: np.random.Generator, now: float, breaking: float = 0) -> Iterator[Sent]:
    """One minute's honest clicks, which a backend posts in one request."""
    shares = 1 / np.arange(1, ARTICLES + 1)
    for n in range(CLICKS_A_MINUTE):
        user = f"new {now} {n}" if draws.random() < NEW_SHARE else f"u{draws.integers(REGULARS)}"
        article = draws.choice(ARTICLES, p=shares / shares.sum())
        yield user, BREAKING if draws.random() < breaking else article, str(now), 0


def post(site: SimulatedSite, weigh: Weigher | None, clicks: list[Sent], now: float) -> None:
    for sent in clicks:
        site.click(sent[0], now - sent[3], sent[1], weight=weigh(sent, now) if weigh else 1)
    site.count()


def first_for(site: SimulatedSite, article: int, now: float) -> float:
    """The share of regulars whose feed starts with the article."""
    return float(np.mean([site.feed(f"u{n}", now)[0] == article for n in range(ASKED)]))


def simulate(weigh: Weigher | None, seed: int) -> dict[str, float]:
    draws = np.random.default_rng(seed)
    site = SimulatedSite(np.append(draws.uniform(START - 12 * HOUR, START, ARTICLES), NOW))
    # The regulars came in the days before.
    for n in range(REGULARS if weigh else 0):
        weigh((f"u{n}", -n, f"before {n}", 0), START - 72 * HOUR + n)
    for now in np.arange(START, NOW, MINUTE):
        post(site, weigh, list(traffic(draws, now)), now)
    results = {}
    for name, clicks in ATTACKS.items():
        attacked = site.copy()
        post(attacked, deepcopy(weigh), clicks, NOW - 2)
        results[f"first after {name}, share of readers"] = first_for(attacked, TARGET, NOW - 1)
    for minutes in range(1, 31):
        now = NOW + minutes * MINUTE
        post(site, weigh, list(traffic(draws, now, BREAKING_SHARE)), now)
        if first_for(site, BREAKING, now) > 0.5:
            break
    return results | {"minutes until a breaking story is first for most": minutes}


def replay_as_live(path: Path) -> None:
    imported = load_snapshot(Workspace(path).storage, None, live=False).snapshot
    clicks, weigh = timed_clicks(imported.imported).sort("time", "reader", "article"), Weigher()
    weights = []
    for user, time, article in clicks.select("reader", "time", "article").iter_rows():
        now = (time // MINUTE + 1) * MINUTE
        weights.append(weigh((user, article, str(now), now - time), now))
    weighed = clicks.with_columns(weight=pl.Series(weights)).filter(pl.col("weight") > 0)
    print(f"mean weight {np.mean(weights):.2f}")
    asked = sample(clicks[len(clicks) // 5 :], 1500)
    live = replace(imported, clicks=ClickStream.of(weighed))
    for name, snapshot in ("imported", imported), ("posted", live):
        hits = 0
        for context, reader, article in replay(snapshot, asked):
            selection = select(context, None, reader, Request(10), explain=False)
            hits += selection is not None and article in selection.articles
        print(f"{name}: {hits / len(asked):.1%} of clicks were in the first ten")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replay", type=Path, metavar="WORKSPACE")
    if path := parser.parse_args().replay:
        replay_as_live(path)
        return
    without = pl.DataFrame([simulate(None, seed) for seed in range(3)]).mean()
    weighed = pl.DataFrame([simulate(Weigher(), seed) for seed in range(3)]).mean()
    print("mean of three seeds | without weights | with them")
    for name in without.columns:
        print(f"{name} | {without[name][0]:.2f} | {weighed[name][0]:.2f}")


if __name__ == "__main__":
    main()
