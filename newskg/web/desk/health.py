"""The feed's figures, as the desk's charts."""

from collections.abc import Callable
from datetime import UTC
from typing import TYPE_CHECKING, NamedTuple

from django.utils import timezone
from django.utils.formats import date_format

from newskg.web.charts import Chart, Point, chart

if TYPE_CHECKING:
    from recommend.feed.health import Health, Period

SPANS = {2: "2 days", 14: "2 weeks", 90: "3 months"}
USUAL_SPAN = 14


def _share(value: float) -> str:
    return f"{100 * value:.3g}%"


def _age(hours: float) -> str:
    return f"{hours:,.0f} h" if hours >= 100 else f"{hours:.3g} h"


MEASURES: dict[str, tuple[str, str, Callable[[float], str]]] = {
    "click_rate": (
        "Click rate",
        "The share of feeds in which one of their own links was clicked.",
        _share,
    ),
    "freshness": (
        "Freshness",
        "The median age of the dated articles shown. Lower is fresher.",
        _age,
    ),
    "popularity_bias": (
        "Popularity bias",
        "The share of places given to the most clicked tenth of articles. 10% is even.",
        _share,
    ),
    "coverage": ("Coverage", "The share of current articles that somebody was shown.", _share),
}


class Figure(NamedTuple):
    title: str
    meaning: str
    overall: str
    chart: Chart


def figures(health: "Health") -> list[Figure]:
    if health.total is None:
        return []
    return [
        Figure(
            title,
            meaning,
            _printed(health.total, name),
            chart([Point(_label(health, p), getattr(p, name)) for p in health.periods], text),
        )
        for name, (title, meaning, text) in MEASURES.items()
    ]


def table(health: "Health") -> list[list[str]]:
    """The same figures for those who cannot see a chart, or want the numbers. The latest first."""
    return [
        [
            _label(health, period),
            *(f"{count:,}" for count in (period.impressions, period.clicks, period.readers)),
            *(_printed(period, name) for name in MEASURES),
        ]
        for period in reversed(health.periods)
    ]


def _printed(period: "Period", name: str) -> str:
    value = getattr(period, name)
    return "–" if value is None else MEASURES[name][2](value)


def _label(health: "Health", period: "Period") -> str:
    if health.step == "hour":
        return date_format(timezone.localtime(period.start), "j M, H:i")
    # The days are UTC's: west of it, each would be named after the day before.
    return date_format(period.start.astimezone(UTC), "j M Y")
