"""Storing what the readers yield."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from newsdata.layout import Layout
from newsdata.progress import task

if TYPE_CHECKING:
    from newsdata.readers.results import Part, Problem, ReadOptions

log = logging.getLogger(__name__)


@dataclass
class Tally:
    """What an ingest did to the articles, the vectors or one log."""

    what: str
    added: int = 0
    updated: int = 0
    unchanged: int = 0


@dataclass
class IngestReport:
    tallies: list[Tally] = field(default_factory=list)
    problems: list["Problem"] = field(default_factory=list)
    """Each row or file that was not taken, with its cause."""


def ingest(layout: Layout, paths: Iterable[str | Path], options: "ReadOptions") -> IngestReport:
    from newsdata.readers import read

    report = IngestReport()
    for path in paths:
        with task(f"Reading {path}"):
            for part in read(Path(path).expanduser(), options):
                _take(layout, part, report)
    if report.problems:
        log.warning("%s", "\n".join(map(str, report.problems)))
    return report


def _take(layout: Layout, part: "Part", report: IngestReport) -> None:
    from newsdata.logs import add_vectors
    from newsdata.readers import results

    if isinstance(part, results.Problem):
        report.problems.append(part)
        return
    layout.create()
    with layout.lock("ingest"):
        if isinstance(part, results.Articles):
            what = "articles"
            changes = layout.catalogue.store(part.table, keep_when_empty=part.keep_when_empty)
        elif isinstance(part, results.Vectors):
            what, changes = "vectors", add_vectors(layout.vectors, part.table)
        else:
            what, changes = f"log {part.name}", layout.logs.add(part)
    if (tally := next((t for t in report.tallies if t.what == what), None)) is None:
        report.tallies.append(tally := Tally(what))
    tally.added += changes.added
    tally.updated += changes.updated
    tally.unchanged += changes.unchanged
