"""An evaluation as one page that needs no other file and runs no script."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

from newsdata.errors import NewskgError
from newsdata.files import replacing
from recommend.evaluation import charts
from recommend.evaluation.charts import Series
from recommend.evaluation.in_view import COLD_CLICKS, WARM
from recommend.evaluation.results import Evaluation
from recommend.evaluation.tables import PROTOCOL_NOTES, Table, by_protocol, facts, label, tables_of


def check_report(path: Path) -> None:
    """Refuse now what would otherwise fail after all the work."""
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
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return Template(template).substitute(
        log=escape(results[0].log),
        overview=_table(replace(ranking, results=results)),
        protocols="\n".join(_protocol(name, own, colours) for name, own in protocols.items()),
        version=version("newskg"),
    )


def _protocol(name: str, results: Sequence[Evaluation], colours: Mapping[str, int]) -> str:
    parts = [
        f"<section><h2>{name.capitalize()} <small>{PROTOCOL_NOTES[name]}</small></h2>",
        f'<p class="facts">{escape(" ".join(facts(results)))}</p>',
    ]
    for table in tables_of(results, every_cutoff=True):
        panels = "".join(_panel(table, heading, colours) for heading in table.columns)
        parts += [
            f'<h3>{escape(table.title)}</h3><div class="panels">{panels}</div>',
            f"<details><summary>The figures</summary>{_table(table)}</details>",
        ]
    return "\n".join([*parts, _by_history(results, colours), "</section>"])


def _panel(table: Table, heading: str, colours: Mapping[str, int]) -> str:
    rows = [Series(label(r), colours[r.model], [table.figure(r, heading)]) for r in table.results]
    return charts.intervals(heading, rows, table.differences)


def _by_history(results: Sequence[Evaluation], colours: Mapping[str, int]) -> str:
    scopes = [*(f"clicks_{count}" for count in range(COLD_CLICKS + 1)), WARM]
    steps = [
        f"{scope.removeprefix('clicks_')} (n = {results[0].figures[f'{scope}.auc'].count:,})"
        for scope in scopes
    ]
    series = [
        Series(label(r), colours[r.model], [r.figures[f"{scope}.auc"] for scope in scopes])
        for r in results
        if not r.ablation_of
    ]
    chart = charts.lines("AUC by the number of earlier clicks; n is impressions", steps, series)
    return f"<h3>Readers with few clicks</h3>{chart}"


def _table(table: Table) -> str:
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
