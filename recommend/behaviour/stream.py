"""Every timed click in the order of time, and the window of them that a feed counts.

Feeds, replay and training all count clicks here, exactly to the second. A count at some time uses
only the clicks up to that time, so a stream that also holds later clicks gives the same result.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from newsdata.history import BOUNCE_SECONDS, BOUNCE_WEIGHT

MINUTE, HOUR, DAY = 60, 3600, 24 * 3600
# A visit (session) ends after this long without a click.
VISIT_GAP = 30 * MINUTE
# Features count this many of the latest clicks. That bounds the time of a feed on any site, and
# a longer window gained nothing.
WINDOW = 20_000
# A click that is this many half-lives old is left out of a decayed count.
HALF_LIVES_KEPT = 12
NONE = -1

# The input of a stream. `article` is a position in the corpus. `seconds` is the reading time,
# if it is known. It may come in a later row of the same reader and article.
TIMED_CLICKS = pl.Schema(
    {
        "reader": pl.String(),
        "time": pl.Float64(),
        "article": pl.Int64(),
        "weight": pl.Float64(),
        "seconds": pl.Float64(),
    }
)


@dataclass(frozen=True)
class ClickStream:
    """Each reader's first click on each article. The arrays have one value for each click."""

    times: np.ndarray
    keys: np.ndarray
    """A hash of the reader's id."""
    readers: np.ndarray
    """A small number for the reader, to index tables with."""
    articles: np.ndarray
    weights: np.ndarray
    """How much the click counts, from 0 to 1. `known_at` lowers it for a bounce."""
    bounced: np.ndarray
    """When a reading time first said that it was a bounce, or infinity."""
    stayed: np.ndarray
    """When a reading time first said that it was none, or infinity."""
    previous: np.ndarray
    """The article that the reader clicked before, or `NONE`."""
    gaps: np.ndarray
    """The seconds since that click, or infinity."""
    ordinals: np.ndarray
    """1 for the reader's first click, 2 for their second, and so on."""

    @classmethod
    def of(cls, clicks: pl.DataFrame) -> Self:
        """From a table of `TIMED_CLICKS`, in any order."""
        return cls._linked(_keyed(clicks).with_columns(number=pl.col("key").rank("dense")))

    def plus(self, clicks: pl.DataFrame) -> Self:
        """With further clicks, which may be dated before the others.

        Only the clicks of the readers who clicked again are linked anew.
        """
        if clicks.is_empty():
            return self
        new = _keyed(clicks)
        affected = pl.Series(self.keys).is_in(new["key"].implode()).to_numpy()
        rows = np.flatnonzero(affected)
        columns = self.keys, self.times, self.articles, self.weights, self.bounced, self.stayed
        old = pl.DataFrame([c[rows] for c in columns], new.columns, orient="col")
        old = old.with_columns(number=self.readers[rows])
        unused = int(self.readers.max(initial=0)) + pl.col("key").rank("dense").cast(pl.Int64)
        numbers = pl.col("number").max().over("key").fill_null(unused)
        linked = self._linked(pl.concat([old, new], how="diagonal").with_columns(number=numbers))
        places = np.searchsorted(self.times[~affected], linked.times, side="right")
        arrays = ((getattr(self, f.name), getattr(linked, f.name)) for f in fields(self))
        return type(self)(*(np.insert(a[~affected], places, b) for a, b in arrays))

    def moved(self, places: np.ndarray) -> Self:
        """In another corpus. `places` has each article's position there."""
        places = np.append(places, NONE)
        return replace(self, articles=places[self.articles], previous=places[self.previous])

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(*[getattr(self, name)[rows] for name in self.__dataclass_fields__])

    @cached_property
    def last_reading(self) -> float:
        """When a reading time last changed a weight. From then on `known_at` gives the same."""
        told = np.append(self.bounced, self.stayed)
        return float(told.max(where=np.isfinite(told), initial=-np.inf))

    def between(self, start: float, end: float) -> Self:
        """The clicks after `start`, up to and including `end`, with their weights at `end`."""
        return self[slice(*self.times.searchsorted([start, end], side="right"))].known_at(end)

    def until(self, now: float) -> Self:
        return self[: int(self.times.searchsorted(now, side="right"))]

    def known_at(self, now: float) -> Self:
        """With lower weights for the clicks that were then known to be bounces."""
        if not (bounces := (self.bounced <= now) & (self.stayed > now)).any():
            return self
        weights = np.where(bounces, BOUNCE_WEIGHT * self.weights, self.weights)
        return replace(self, weights=weights, bounced=np.where(bounces, np.inf, self.bounced))

    def counts(self, articles: int) -> np.ndarray:
        """The clicks on each of the first `articles` of the corpus."""
        return np.bincount(self.articles, self.weights, articles)[:articles]

    @classmethod
    def _linked(cls, clicks: pl.DataFrame) -> Self:
        clicks = clicks.sort("time", maintain_order=True)
        if clicks["bounced"].is_finite().any() or clicks["stayed"].is_finite().any():
            clicks = clicks.with_columns(pl.col("bounced", "stayed").min().over("key", "article"))
        clicks = clicks.unique(["key", "article"], keep="first", maintain_order=True)
        times, articles = clicks["time"].to_numpy(), clicks["article"].to_numpy()
        readers = clicks["number"].cast(pl.Int64).to_numpy()
        order, places = np.argsort(readers, kind="stable"), np.arange(len(times))
        first = np.diff(readers[order], prepend=-1) != 0
        before, ordinals = np.empty_like(order), np.empty(len(order), dtype=np.float32)
        before[order] = np.where(first, NONE, np.roll(order, 1))
        ordinals[order] = 1 + places - np.maximum.accumulate(places * first)
        return cls(
            times,
            clicks["key"].to_numpy(),
            readers,
            articles,
            clicks["weight"].to_numpy(),
            clicks["bounced"].to_numpy(),
            clicks["stayed"].to_numpy(),
            np.where(before == NONE, NONE, articles[before]),
            np.where(before == NONE, np.inf, times - times[before]).astype(np.float32),
            ordinals,
        )


class RecentClicks:
    """The latest `WINDOW` clicks up to `now`, with weights that decay with their age at `as_of`."""

    def __init__(self, stream: ClickStream, now: float, as_of: float) -> None:
        self.clicks = stream.until(now)[-WINDOW:].known_at(now)
        self.as_of = as_of
        self.ages = (as_of - self.clicks.times).astype(np.float32)
        self._decayed: dict[float, tuple[np.ndarray, float]] = {}

    def decayed(self, half_life: float) -> np.ndarray:
        """The weights of the latest clicks. Older clicks, whose weights are near 0, are cut off."""
        return self._decay(half_life)[0]

    def total(self, half_life: float) -> float:
        return self._decay(half_life)[1]

    def _decay(self, half_life: float) -> tuple[np.ndarray, float]:
        if half_life not in self._decayed:
            first = self.clicks.times.searchsorted(self.as_of - HALF_LIVES_KEPT * half_life)
            decay = np.exp(self.ages[first:] * np.float32(-np.log(2) / half_life))
            weights = self.clicks.weights[first:] * decay
            self._decayed[half_life] = weights, float(weights.sum())
        return self._decayed[half_life]


def latest(values: np.ndarray, count: int) -> np.ndarray:
    """The last `count` values, also if that is 0."""
    return values[max(len(values) - count, 0) :]


def _keyed(clicks: pl.DataFrame) -> pl.DataFrame:
    short = pl.col("seconds") < BOUNCE_SECONDS
    return clicks.select(
        pl.col("reader").hash().alias("key"),
        "time",
        "article",
        "weight",
        bounced=pl.when(short).then("time").otherwise(np.inf),
        stayed=pl.when(~short).then("time").otherwise(np.inf),
    )
