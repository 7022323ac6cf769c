"""Charts over time, for `site/parts/chart.html` to draw as SVG.

Places are percentages of the plot, so a chart fills any width while its lettering keeps its size.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

DATES_SHOWN = 3


class Point(NamedTuple):
    """One period. All periods of a chart are drawn equally wide."""

    label: str
    value: float | None
    link: str | None = None


class Mark(NamedTuple):
    point: Point
    text: str
    left: float
    x: float
    y: float

    @property
    def height(self) -> float:
        return round(100 - self.y, 2)


class Tick(NamedTuple):
    place: float
    text: str


@dataclass(frozen=True)
class Chart:
    marks: list[Mark]
    width: float
    """Of a bar."""
    segments: list[tuple[Mark, Mark]]
    """A line's pieces. It breaks at a period with no value."""
    levels: list[Tick]
    dates: list[Tick]


def chart(points: Sequence[Point], text: Callable[[float], str], least_top: float = 0) -> Chart:
    """`text` prints a value. The scale runs from zero to a round number."""
    top = _round_above(max([least_top, *(point.value or 0 for point in points)]))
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
    dated = sorted({last * n // (DATES_SHOWN - 1) for n in range(DATES_SHOWN)}) if points else []
    return Chart(
        marks=[mark for mark in marks if mark],
        width=round(0.8 * step, 2),
        segments=[(one, two) for one, two in pairwise(marks) if one and two],
        levels=[Tick(height(level), text(level)) for level in (0, top / 2, top)],
        dates=[Tick(round((index + 0.5) * step, 2), points[index].label) for index in dated],
    )


def _round_above(value: float) -> float:
    """A round number whose half is round too."""
    if value <= 0:
        return 1
    power = 10 ** math.floor(math.log10(value))
    return next(n * power for n in (1, 2, 4, 6, 8, 10) if n * power >= value)
