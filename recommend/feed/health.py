"""How a feed is doing over time, measured on the impressions that it served."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from recommend.behaviour.impressions import HOUR, Impressions
from recommend.feed.edition import CURRENT_HOURS, FEWEST_CURRENT, Edition
from recommend.feed.timeline import DAY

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


def health(edition: Edition, impressions: Impressions, log: str, since: float) -> Health:
    """In whole hours or days of UTC, from the first impression after `since` to the last."""
    times = edition.archive.timeline.true(impressions.times)
    if not (times >= since).any():
        return Health(None, "day", [], None)
    first, last = times[times >= since].min(), times.max()
    step = HOUR if last - first <= BY_THE_HOUR_UP_TO else DAY
    dates = edition.archive.timeline.true(edition.dates)

    def period(start: float, end: float) -> Period:
        within = (times >= max(start, since)) & (times < end)
        return _period(edition, dates, impressions.where(within), times[within], start)

    starts = (np.arange(first // step, last // step + 1) * step).tolist()
    periods = [period(start, start + step) for start in starts]
    return Health(log, "hour" if step == HOUR else "day", periods, period(starts[0], last + 1))


def _period(
    edition: Edition,
    dates: np.ndarray,
    impressions: Impressions,
    times: np.ndarray,
    start: float,
) -> Period:
    begun, count = datetime.fromtimestamp(start, UTC), len(impressions)
    clicks = impressions.clicked.with_values(impressions.clicked.values > 0).sums()
    counts = count, int(clicks.sum()), impressions.about["reader"].n_unique()
    rate = float((clicks > 0).mean()) if count else None
    shown = impressions.shown.where(impressions.shown.values < len(dates))
    if not len(shown.values):
        return Period(begun, *counts, rate)
    places = np.bincount(shown.values, minlength=len(dates))
    hour = int(impressions.hours.max()) + 1
    out = (edition.dates <= impressions.times.max()) & ~edition.archive.dormant
    latest = np.sort(edition.dates[out])[-FEWEST_CURRENT:]
    new = out & (edition.dates >= latest.min(initial=(hour - CURRENT_HOURS) * HOUR))
    in_play = np.flatnonzero((places > 0) | new)
    popularity = edition.trends.clicks_between(hour - CURRENT_HOURS, hour)[in_play]
    dated = edition.archive.dated[shown.values]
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
