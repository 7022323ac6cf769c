"""How a feed is doing over time, measured on the impressions that it served."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.stream import DAY, HOUR
from recommend.feed.snapshot import POOL_SPAN, SMALLEST_POOL, FeedSnapshot

BY_THE_HOUR_UP_TO = 2 * DAY
HEAD = 0.1


@dataclass(frozen=True)
class Period:
    """The articles in play are those shown in it, and the last week's (at least the last 200)."""

    start: datetime
    impressions: int
    clicks: int
    readers: int
    click_rate: float | None = None
    """The share of impressions with a click."""
    freshness: float | None = None
    """The median age of the articles shown, in hours. Those with no date are left out."""
    popularity_bias: float | None = None
    """The share of places that went to the most clicked tenth of the articles in play."""
    coverage: float | None = None
    """The share of the articles in play that were shown."""


@dataclass(frozen=True)
class Health:
    log: str | None
    step: Literal["hour", "day"]
    periods: list[Period]
    total: Period | None


def health(snapshot: FeedSnapshot, now: float, days: float) -> Health:
    """Of what was served in the last days or, until anything is, of the last imported log."""
    if len(served := Activity(snapshot.articles.corpus, snapshot.live_logs()).listed):
        return _health(snapshot, served, "live", now - days * DAY)
    listed = snapshot.imported.listed
    if not len(listed := listed.where(listed.labelled)):
        return Health(None, "day", [], None)
    name = listed.about["log"][int(listed.times.argmax())]
    own = listed.where((listed.about["log"] == name).to_numpy())
    return _health(snapshot, own, name, own.times.max() - days * DAY)


def _health(snapshot: FeedSnapshot, impressions: Impressions, log: str, since: float) -> Health:
    """In whole hours or days of UTC, from the first impression after `since` to the last."""
    times = impressions.times
    if not (times >= since).any():
        return Health(None, "day", [], None)
    first, last = times[times >= since].min(), times.max()
    step = HOUR if last - first <= BY_THE_HOUR_UP_TO else DAY

    def period(start: float, end: float) -> Period:
        within = (times >= max(start, since)) & (times < end)
        return _period(snapshot, impressions.where(within), start)

    starts = (np.arange(first // step, last // step + 1) * step).tolist()
    periods = [period(start, start + step) for start in starts]
    return Health(log, "hour" if step == HOUR else "day", periods, period(starts[0], last + 1))


def _period(snapshot: FeedSnapshot, impressions: Impressions, start: float) -> Period:
    index, dates, times = snapshot.articles, snapshot.articles.dates, impressions.times
    begun, count = datetime.fromtimestamp(start, UTC), len(impressions)
    clicks = impressions.clicked.with_values(impressions.clicked.values > 0).sums()
    counts = count, int(clicks.sum()), impressions.about["reader"].n_unique()
    rate = float((clicks > 0).mean()) if count else None
    shown = impressions.shown.where(impressions.shown.values < len(dates))
    if not len(shown.values):
        return Period(begun, *counts, rate)
    places = np.bincount(shown.values, minlength=len(dates))
    end = (times.max() // HOUR + 1) * HOUR
    out = (dates <= times.max()) & ~index.dormant
    latest = np.sort(dates[out])[-SMALLEST_POOL:]
    new = out & (dates >= latest.min(initial=end - POOL_SPAN))
    in_play = np.flatnonzero((places > 0) | new)
    popularity = snapshot.clicks.between(end - POOL_SPAN, end).counts(len(dates))[in_play]
    dated = index.dated[shown.values]
    ages = np.maximum(times[shown.rows] - dates[shown.values], 0)[dated]
    return Period(
        begun,
        *counts,
        rate,
        float(np.median(ages) / HOUR) if len(ages) else None,
        float(_in_head(popularity) @ places[in_play] / places.sum()),
        int(np.count_nonzero(places)) / len(in_play),
    )


def _in_head(popularity: np.ndarray) -> np.ndarray:
    """How much of each article lies in the most clicked tenth. Tied articles share alike."""
    _, level, tied = np.unique(-popularity, return_inverse=True, return_counts=True)
    ahead = np.cumsum(tied) - tied
    return ((HEAD * len(popularity) - ahead) / tied).clip(0, 1)[level]
