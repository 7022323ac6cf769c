"""A site whose feed drives all of its traffic, with and without the rules that keep it fresh.

    python -m benchmarks.closed_loop [--seeds 3] [--only all]

The readers and the articles are simulated. docs/figures.md has the results.
"""

import argparse
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from benchmarks.simulated_site import START, SimulatedSite
from recommend.behaviour.stream import HOUR, MINUTE
from recommend.feed import exploration, rerank

HOURS, FEEDS_A_MINUTE, READERS = 6, 10, 1500
ARTICLES_AT_START, NEW_ARTICLES = 30, 24
# The chance that a reader who looks at an article opens it. Every fourth article is a good one.
GOOD, ORDINARY = 0.3, 0.06
# Appeal halves in this time, and each time that a reader has passed the article over.
APPEAL_HALF_LIFE = 6 * HOUR
LOOKS = 1 / np.arange(1, 11) ** 0.8
# An article has had a trial when it has been shown this often, and is at the top when it is among
# the first three for a new reader. Those of the last two hours have had too little time to count.
SHOWINGS, TOP, LAST = 10, 3, 2 * HOUR
SINKING, TRIALS = (rerank, "PASSED_OVER"), (exploration, "TRIAL_SHARE")
CLICK_RATES = rerank, "CLICK_RATE"
TURNED_OFF = {
    "none": [SINKING, TRIALS, CLICK_RATES],
    "sinking, trials": [CLICK_RATES],
    "all": [],
}


def simulate(seed: int) -> tuple[float, np.ndarray, int]:
    """The share of new articles with a trial, each good one's minutes to the top, and clicks."""
    draws, end = np.random.default_rng(seed), START + HOURS * HOUR
    old = draws.uniform(START - 6 * HOUR, START, ARTICLES_AT_START)
    dates = np.append(old, np.sort(draws.uniform(START + HOUR / 2, end, NEW_ARTICLES)))
    good = np.arange(len(dates)) % 4 == 0
    site, clicks = SimulatedSite(dates), 0
    passed, showings = np.zeros((READERS, len(dates))), np.zeros(len(dates))
    reached = np.full(len(dates), np.inf)
    for minute in np.arange(START, end, MINUTE):
        appeal = np.where(good, GOOD, ORDINARY) * 0.5 ** ((minute - dates) / APPEAL_HALF_LIFE)
        for reader in draws.choice(READERS, FEEDS_A_MINUTE, replace=False):
            shown = site.feed(user := f"u{reader}", minute)
            impression = site.show(user, minute, shown)
            looked, chances = draws.random(10) < LOOKS, draws.random(10)
            opened = looked & (chances < appeal[shown] * 0.5 ** passed[reader, shown])
            for article in np.array(shown)[opened]:
                site.click(user, minute + 10, article, impression_id=impression)
            passed[reader, shown] += looked
            showings[shown] += 1
            clicks += int(opened.sum())
        top = site.feed("", minute)[:TOP]
        reached[top] = np.minimum(reached[top], minute)
        site.count()
    new = (dates > START) & (dates < end - LAST)
    minutes = (reached - dates)[new & good] / MINUTE
    return float((showings[new] >= SHOWINGS).mean()), minutes, clicks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", choices=TURNED_OFF, nargs="+", default=TURNED_OFF)
    options = parser.parse_args()
    print("rules | new articles tried | good ones at the top | median minutes | clicks")
    for name in options.only:
        with ExitStack() as stack:
            for module, constant in TURNED_OFF[name]:
                stack.enter_context(patch.object(module, constant, 0))
            tried, times, clicks = zip(*map(simulate, range(options.seeds)), strict=True)
        minutes = np.concatenate(times)
        risen = f"{np.isfinite(minutes).sum()} of {len(minutes)}"
        print(f"{name} | {np.mean(tried):.0%} | {risen} | {np.median(minutes):.0f} | {clicks}")


if __name__ == "__main__":
    main()
