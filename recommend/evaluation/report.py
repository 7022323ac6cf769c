"""An evaluation as one HTML page that needs no other file and runs no script.

Its charts are inline SVG. Their colours and fonts come from the styles in `report.html`.
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

from newsdata.errors import NewskgError
from newsdata.files import replacing
from recommend.estimates import Estimate
from recommend.evaluation.measures import COLD_CLICKS, WARM
from recommend.evaluation.replay import REPLAY
from recommend.evaluation.results import (
    PROTOCOL_NOTES,
    Evaluation,
    ResultTable,
    by_protocol,
    caption,
    label,
    tables_of,
)

# In pixels: a chart's width, a row's height, the space for labels, and the right margin.
WIDTH, ROW, LABELS, EDGE = 420, 24, 150, 22
LONGEST_LABEL = 23
COLOURS = 10


def check_report(path: Path) -> None:
    """Refuse a path that cannot be written, before the evaluation spends any time."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise NewskgError(f"A report is a web page, so its name must end in .html, unlike {path}.")
    folder = next(folder for folder in path.absolute().parents if folder.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise NewskgError(f"Cannot write {path}. Name a file in a folder that you may write to.")


def write_report(results: Sequence[Evaluation], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(_page(results), encoding="utf-8")


def _page(results: Sequence[Evaluation]) -> str:
    models = dict.fromkeys(result.model for result in results)
    colours = {model: place for place, model in enumerate(models)}
    protocols = by_protocol(results)
    ranking = tables_of(protocols[results[0].protocol], every_cutoff=False)[0]
    terms = "replay_terms.html" if REPLAY in protocols else "impression_terms.html"
    return Template(_read("report.html")).substitute(
        terms=_read(terms),
        log=escape(results[0].log),
        overview=_table(replace(ranking, results=results)),
        protocols="\n".join(_protocol(name, own, colours) for name, own in protocols.items()),
        version=version("newskg"),
    )


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _protocol(name: str, results: Sequence[Evaluation], colours: Mapping[str, int]) -> str:
    parts = [
        f"<section><h2>{name.capitalize()} <small>{PROTOCOL_NOTES[name]}</small></h2>",
        f'<p class="facts">{escape(" ".join(caption(results)))}</p>',
    ]
    for table in tables_of(results, every_cutoff=True):
        panels = "".join(_panel(table, heading, colours) for heading in table.columns)
        parts += [
            f'<h3>{escape(table.title)}</h3><div class="panels">{panels}</div>',
            f"<details><summary>The figures</summary>{_table(table)}</details>",
        ]
    if name != REPLAY:
        parts.append(_by_history(results, colours))
    return "\n".join([*parts, "</section>"])


def _panel(table: ResultTable, heading: str, colours: Mapping[str, int]) -> str:
    rows = [_Series(label(r), colours[r.model], [table.figure(r, heading)]) for r in table.results]
    return _interval_chart(heading, rows, table.differences)


def _by_history(results: Sequence[Evaluation], colours: Mapping[str, int]) -> str:
    """The cold-start chart: AUC by the length of the reader's history."""
    scopes = [*(f"clicks_{count}" for count in range(COLD_CLICKS + 1)), WARM]
    steps = [
        f"{scope.removeprefix('clicks_')} (n = {results[0].figures[f'{scope}.auc'].count:,})"
        for scope in scopes
    ]
    series = [
        _Series(label(r), colours[r.model], [r.figures[f"{scope}.auc"] for scope in scopes])
        for r in results
        if not r.ablation_of
    ]
    chart = _line_chart("AUC by the number of earlier clicks; n is impressions", steps, series)
    return f"<h3>Readers with few clicks</h3>{chart}"


def _table(table: ResultTable) -> str:
    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in table.columns)
    bodies = []
    for protocol, results in by_protocol(table.results).items():
        rows = [
            f'<tr><th scope="row">{escape(label(result))}</th><td class="protocol">{protocol}</td>'
            + "".join(
                "<td>{} <small>{}</small></td>".format(*table.cell(result, heading))
                for heading in table.columns
            )
            + "</tr>"
            for result in results
        ]
        bodies.append(f"<tbody>{''.join(rows)}</tbody>")
    return (
        '<div class="scroll"><table><thead><tr><th scope="col">Model</th>'
        f'<th scope="col" class="protocol">Protocol</th>{head}</tr></thead>'
        f"{''.join(bodies)}</table></div>"
    )


@dataclass(frozen=True)
class _Series:
    name: str
    colour: int
    figures: Sequence[Estimate]


@dataclass(frozen=True)
class _Axis:
    """Maps values to the pixels from `first` to `last`. Its ticks are round numbers."""

    ticks: Sequence[float]
    first: float
    last: float

    @classmethod
    def over(cls, values: Sequence[float], first: float, last: float) -> "_Axis":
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


def _interval_chart(title: str, rows: Sequence[_Series], from_zero: bool) -> str:
    """A dot and an interval for each row. With `from_zero`, an insignificant dot is hollow."""
    drawn = [(row, row.figures[0]) for row in rows if row.figures[0].value is not None]
    ends = [end for _, figure in drawn for end in _ends(figure, from_zero)]
    x, bottom = _Axis.over([*ends, *[0] * from_zero], LABELS, WIDTH - EDGE), ROW * len(drawn) + 6
    parts = [
        _line(x(tick), 0, x(tick), bottom, "zero" if from_zero and not tick else "grid")
        + _text(x(tick), bottom + 14, f"{tick:.4g}", "tick")
        for tick in x.ticks
    ]
    for place, (row, figure) in enumerate(drawn):
        (low, middle, high), y = map(x, _ends(figure, from_zero)), ROW * place + 15
        hollow = " hollow" if from_zero and not figure.beyond_zero else ""
        parts += [
            f'<g class="c{row.colour % COLOURS}{hollow}">{_tooltip(row.name, figure)}',
            _text(LABELS - 10, y + 4, _short(row.name), "name"),
            _line(low, y, high, y, "interval"),
            f'<circle cx="{middle}" cy="{y}" r="4.5"/></g>',
        ]
    return _svg(title, WIDTH, bottom + 20, parts)


def _line_chart(title: str, steps: Sequence[str], series: Sequence[_Series]) -> str:
    """A line for each series, across the steps."""
    width, bottom = 2 * WIDTH, max(220, ROW * len(series))
    values = [f.value for one in series for f in one.figures if f.value is not None]
    y, right = _Axis.over(values, bottom, 10), width - LABELS - 50
    x = _Axis(range(len(steps)), 70, right - 20)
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
                f'<circle cx="{a}" cy="{b}" r="3.5">{_tooltip(one.name, f)}</circle>'
                for a, b, f in points
            ),
            f'<circle cx="{right + 24}" cy="{key}" r="4.5"/>',
            _text(right + 36, key + 4, _short(one.name), "key") + "</g>",
        ]
    return _svg(title, width, bottom + 28, parts, "wide")


def _ends(figure: Estimate, signed: bool) -> tuple[float, float, float]:
    """The interval's low end, middle and high end, clipped to the range of a percentage."""
    value, margin = figure.value or 0, figure.margin or 0
    return max(value - margin, -100 * signed), value, min(value + margin, 100)


def _short(name: str) -> str:
    """Shorten a name from the left, because its end tells an ablation from its model."""
    return name if len(name) <= LONGEST_LABEL else "…" + name[1 - LONGEST_LABEL :]


def _tooltip(name: str, figure: Estimate) -> str:
    margin = "" if figure.margin is None else f" ±{figure.margin:.2f}"
    return f"<title>{escape(name)}: {figure.value:.2f}{margin}</title>"


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<line class="{kind}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'


def _text(x: float, y: float, text: str, kind: str) -> str:
    return f'<text class="{kind}" x="{x}" y="{y}">{escape(text)}</text>'


def _svg(title: str, width: int, height: int, parts: Sequence[str], kind: str = "panel") -> str:
    return (
        f'<figure class="{kind}"><figcaption>{escape(title)}</figcaption>'
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}">'
        f"{''.join(parts)}</svg></figure>"
    )
