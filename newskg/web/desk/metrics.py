"""The feed's online metrics, as the charts and the table of the desk's overview."""

from collections.abc import Callable
from datetime import UTC, timedelta
from typing import TYPE_CHECKING, NamedTuple

from django.utils import timezone
from django.utils.formats import date_format

from newskg.web.charts import Chart, Point, make_chart
from newskg.web.runtime import workspace

if TYPE_CHECKING:
    from recommend.feed.health import Health, Period

# The periods on offer, in days.
SPANS = {2: "2 days", 14: "2 weeks", 90: "3 months"}
DEFAULT_SPAN = 14


def _percent(value: float) -> str:
    return f"{100 * value:.3g}%"


def _age(hours: float) -> str:
    return f"{hours:,.0f} h" if hours >= 100 else f"{hours:.3g} h"


# Each metric's title, explanation and formatter.
METRICS: dict[str, tuple[str, str, Callable[[float], str]]] = {
    "click_rate": (
        "Click rate",
        "The share of feeds in which one of their own links was clicked.",
        _percent,
    ),
    "freshness": (
        "Freshness",
        "The median age of the dated articles shown. Lower is fresher.",
        _age,
    ),
    "popularity_bias": (
        "Popularity bias",
        "The share of places given to the most clicked tenth of articles. 10% is even.",
        _percent,
    ),
    "coverage": ("Coverage", "The share of current articles that somebody was shown.", _percent),
}


class MetricChart(NamedTuple):
    title: str
    meaning: str
    overall: str
    chart: Chart


def metric_charts(health: "Health") -> list[MetricChart]:
    if health.total is None:
        return []
    return [
        MetricChart(
            title,
            meaning,
            _format(health.total, name),
            make_chart([Point(_label(health, p), getattr(p, name)) for p in health.periods], text),
        )
        for name, (title, meaning, text) in METRICS.items()
    ]


def metric_table(health: "Health") -> list[list[str]]:
    """The charts' numbers as a table, also for screen readers. The latest period comes first."""
    return [
        [
            _label(health, period),
            *(f"{count:,}" for count in (period.impressions, period.clicks, period.readers)),
            *(_format(period, name) for name in METRICS),
        ]
        for period in reversed(health.periods)
    ]


def uncounted_clicks(days: int) -> int:
    """The clicks of the last days that weigh 0, and so are in none of the figures."""
    events, now = workspace().storage.catalogue.events, timezone.now()
    return events.count_clicks(now - timedelta(days=days), now, counted=False)


def _format(period: "Period", name: str) -> str:
    value = getattr(period, name)
    return "–" if value is None else METRICS[name][2](value)


def _label(health: "Health", period: "Period") -> str:
    if health.step == "hour":
        return date_format(timezone.localtime(period.start), "j M, H:i")
    # Periods are days in UTC. In a time zone west of UTC, each would get the previous day's date.
    return date_format(period.start.astimezone(UTC), "j M Y")
