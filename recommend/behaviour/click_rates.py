"""How often articles were clicked in the latest live feeds, corrected for their positions.

A count of clicks grows with exposure, so a feed that ranks by counts alone keeps its leaders. The
measure here is clicks over expected clicks (COEC). Each click is shared out among the articles of
its feed, by the attention that their positions get, and those shares are the expected clicks. A
feed with no click adds nothing, so asking for feeds cannot lower an article or use up its trial.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
import polars as pl

from newsdata.history import BOUNCE_WEIGHT, IS_BOUNCE, IS_COUNTED, IS_FEED, WEIGHT, first_reads
from recommend.behaviour.stream import DAY, HOUR

# Rates are counted anew every `STEP` seconds, from the events that are `DELAY` seconds old. A live
# feed has all of those by then, so it counts what a replay will count.
STEP, DELAY = 15, 5
# At most this many of the latest events are counted, and none older than `SPAN`.
MOST_EVENTS, SPAN = 50_000, DAY
HALF_LIFE = 2 * HOUR
# Smoothing: every article starts with this many clicks, and as many expected ones.
PRIOR_CLICKS = 3

Positions = TypeVar("Positions", np.ndarray, pl.Expr)


def attention(positions: Positions) -> Positions:
    """Position bias, counting from 0: the fifth place gets half as much as the first."""
    return 4 / (4 + positions)


def counted_until(now: float) -> float:
    return (now - DELAY) // STEP * STEP


@dataclass(frozen=True)
class ClickRates:
    """The arrays are by position in the corpus."""

    until: float
    """Events from this time on are left out."""
    feeds: int
    """How many logged feeds were counted."""
    lifts: np.ndarray
    """The logarithm of clicks over expected clicks, in which older clicks count for less."""
    expected: np.ndarray
    """The expected clicks, whatever their age. They say how much exposure an article has had."""

    @classmethod
    def of(cls, events: pl.DataFrame, position: Mapping[str, int], until: float) -> Self:
        lifts, expected = np.zeros((2, len(position)))
        if events.is_empty():
            return cls(until, 0, lifts, expected)
        times = events["time"].dt.epoch("us").to_numpy() / 1e6
        counted = events.select(IS_COUNTED).to_series().to_numpy()
        rows = np.flatnonzero(counted & (times >= until - SPAN) & (times < until))
        latest = events[rows[-MOST_EVENTS:]]
        feeds = latest.filter(IS_FEED).select("impression_id", "shown")
        weight = WEIGHT * pl.when(IS_BOUNCE).then(BOUNCE_WEIGHT).otherwise(1)
        clicks = first_reads(latest.drop_nulls("article_id").with_columns(weight=weight))
        for id, lift, exposure in _by_article(feeds, clicks, until).iter_rows():
            if id in position:
                lifts[position[id]], expected[position[id]] = lift, exposure
        return cls(until, len(feeds), lifts, expected)


def _by_article(feeds: pl.DataFrame, clicks: pl.DataFrame, until: float) -> pl.DataFrame:
    """The id, lift and expected clicks of each article that was in a feed with a click."""
    age = until - pl.col("time").dt.epoch("us") / 1e6
    decayed = pl.col("weight") * 0.5 ** (age / HALF_LIFE)
    seen = attention(pl.col("place"))
    share = seen / seen.sum().over("serial")
    clicked = (pl.col("decayed") * (pl.col("shown") == pl.col("article_id"))).sum()
    expected = (pl.col("decayed") * pl.col("share")).sum()
    return (
        clicks.select("serial", "impression_id", "article_id", "weight", decayed=decayed)
        .join(feeds, on="impression_id", maintain_order="left")
        # Of a feed that is logged in parts, a snapshot may hold only the first part.
        .filter(pl.col("shown").list.contains(pl.col("article_id")))
        .with_columns(place=pl.int_ranges(pl.col("shown").list.len()))
        .explode("shown", "place")
        .with_columns(share=share)
        .group_by("shown")
        # Rounded, since the last digits of a sum depend on the order in which threads add.
        .agg(
            lift=((clicked + PRIOR_CLICKS) / (expected + PRIOR_CLICKS)).log().round(9),
            expected=(pl.col("weight") * pl.col("share")).sum().round(9),
        )
    )
