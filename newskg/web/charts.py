"""The geometry of time-series charts, which `site/parts/chart.html` draws as SVG.

Positions are percentages of the plot, so a chart fills any width while its text keeps its size.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

DATE_TICKS = 3


class Point(NamedTuple):
    """One period. All periods of a chart are drawn equally wide."""

    label: str
    value: float | None
    link: str | None = None


class Mark(NamedTuple):
    """The bar or dot that is drawn for a point."""

    point: Point
    text: str
    left: float
    x: float
    y: float

    @property
    def height(self) -> float:
        return round(100 - self.y, 2)


class Tick(NamedTuple):
    position: float
    text: str


@dataclass(frozen=True)
class Chart:
    marks: list[Mark]
    width: float
    """The width of one bar."""
    segments: list[tuple[Mark, Mark]]
    """The pieces of the line, which breaks at a period with no value."""
    levels: list[Tick]
    dates: list[Tick]


def make_chart(points: Sequence[Point], text: Callable[[float], str], min_top: float = 0) -> Chart:
    """`text` formats a value. The y axis runs from zero to a round number, at least `min_top`."""
    top = _round_above(max([min_top, *(point.value or 0 for point in points)]))
    step = 100 / max(len(points), 1)

    def height(value: float) -> float:
        return round(100 - 100 * value / top, 2)

    def mark(index: int, point: Point) -> Mark | None:
        if point.value is None:
            return None
        left, middle = round((index + 0.1) * step, 2), round((index + 0.5) * step, 2)
        return Mark(point, text(point.value), left, middle, height(point.value))

    marks = [mark(index, point) for index, point in enumerate(points)]
    last = len(points) - 1
    dated = sorted({last * n // (DATE_TICKS - 1) for n in range(DATE_TICKS)}) if points else []
    return Chart(
        marks=[mark for mark in marks if mark],
        width=round(0.8 * step, 2),
        segments=[(one, two) for one, two in pairwise(marks) if one and two],
        levels=[Tick(height(level), text(level)) for level in (0, top / 2, top)],
        dates=[Tick(round((index + 0.5) * step, 2), points[index].label) for index in dated],
    )


def _round_above(value: float) -> float:
    """Round up to a number whose half is round too, since the middle tick shows the half."""
    if value <= 0:
        return 1
    power = 10 ** math.floor(math.log10(value))
    return next(n * power for n in (1, 2, 4, 6, 8, 10) if n * power >= value)
