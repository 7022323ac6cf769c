"""Figures with their intervals, as inline SVG. Colours and type come from the page's styles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from recommend.evaluation.results import Estimate

WIDTH, ROW, LABELS, EDGE = 420, 24, 150, 22
LONGEST_LABEL = 23
COLOURS = 10


@dataclass(frozen=True)
class Axis:
    """Maps values to pixels, between round numbers."""

    ticks: Sequence[float]
    first: float
    last: float

    @classmethod
    def over(cls, values: Sequence[float], first: float, last: float) -> "Axis":
        low, high = min(values), max(values)
        rough = max(high - low, 0.04) / 4
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        start = math.floor(low / step)
        end = max(math.ceil(high / step), start + 1)
        return cls([step * count for count in range(start, end + 1)], first, last)

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.first + share * (self.last - self.first), 1)


@dataclass(frozen=True)
class Series:
    name: str
    colour: int
    figures: Sequence[Estimate]


def intervals(title: str, rows: Sequence[Series], from_zero: bool) -> str:
    """A dot and its interval for each row. Against zero, one that reaches zero is hollow."""
    drawn = [(row, row.figures[0]) for row in rows if row.figures[0].value is not None]
    ends = [end for _, figure in drawn for end in _ends(figure, from_zero)]
    x, bottom = Axis.over([*ends, *[0] * from_zero], LABELS, WIDTH - EDGE), ROW * len(drawn) + 6
    parts = [
        _line(x(tick), 0, x(tick), bottom, "zero" if from_zero and not tick else "grid")
        + _text(x(tick), bottom + 14, f"{tick:.4g}", "tick")
        for tick in x.ticks
    ]
    for place, (row, figure) in enumerate(drawn):
        (low, middle, high), y = map(x, _ends(figure, from_zero)), ROW * place + 15
        hollow = " hollow" if from_zero and not figure.beyond_zero else ""
        parts += [
            f'<g class="c{row.colour % COLOURS}{hollow}">{_tip(row.name, figure)}',
            _text(LABELS - 10, y + 4, _short(row.name), "name"),
            _line(low, y, high, y, "interval"),
            f'<circle cx="{middle}" cy="{y}" r="4.5"/></g>',
        ]
    return _figure(title, WIDTH, bottom + 20, parts)


def lines(title: str, steps: Sequence[str], series: Sequence[Series]) -> str:
    """A line for each series, across the steps."""
    width, bottom = 2 * WIDTH, max(220, ROW * len(series))
    values = [f.value for one in series for f in one.figures if f.value is not None]
    y, right = Axis.over(values, bottom, 10), width - LABELS - 50
    x = Axis(range(len(steps)), 70, right - 20)
    parts = [_text(x(place), bottom + 20, step, "tick") for place, step in enumerate(steps)]
    for tick in y.ticks:
        parts += [
            _line(45, y(tick), right, y(tick), "grid"),
            _text(22, y(tick) + 4, f"{tick:.4g}", "tick"),
        ]
    for row, one in enumerate(series):
        points = [(x(at), y(f.value), f) for at, f in enumerate(one.figures) if f.value is not None]
        path, key = " ".join(f"{px},{py}" for px, py, _ in points), ROW * row + 16
        parts += [
            f'<g class="c{one.colour % COLOURS}"><polyline points="{path}"/>',
            *(
                f'<circle cx="{a}" cy="{b}" r="3.5">{_tip(one.name, f)}</circle>'
                for a, b, f in points
            ),
            f'<circle cx="{right + 24}" cy="{key}" r="4.5"/>',
            _text(right + 36, key + 4, _short(one.name), "key") + "</g>",
        ]
    return _figure(title, width, bottom + 28, parts, "wide")


def _ends(figure: Estimate, signed: bool) -> tuple[float, float, float]:
    """The interval's ends and middle, within what a percentage can be."""
    value, margin = figure.value or 0, figure.margin or 0
    return max(value - margin, -100 * signed), value, min(value + margin, 100)


def _short(name: str) -> str:
    """The end of a name is what tells an ablation from its model."""
    return name if len(name) <= LONGEST_LABEL else "…" + name[1 - LONGEST_LABEL :]


def _tip(name: str, figure: Estimate) -> str:
    margin = "" if figure.margin is None else f" ±{figure.margin:.2f}"
    return f"<title>{escape(name)}: {figure.value:.2f}{margin}</title>"


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<line class="{kind}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'


def _text(x: float, y: float, text: str, kind: str) -> str:
    return f'<text class="{kind}" x="{x}" y="{y}">{escape(text)}</text>'


def _figure(title: str, width: int, height: int, parts: Sequence[str], kind: str = "panel") -> str:
    return (
        f'<figure class="{kind}"><figcaption>{escape(title)}</figcaption>'
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}">'
        f"{''.join(parts)}</svg></figure>"
    )
