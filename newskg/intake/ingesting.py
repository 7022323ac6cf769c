"""Storing what the readers yield."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from newsdata.layout import Layout
from newsdata.progress import task

if TYPE_CHECKING:
    from newsdata.catalogue import Changes
    from newsdata.readers.results import Articles, Part, Problem, ReadOptions, Skipped

PROBLEMS_SHOWN = 1_000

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
    skipped: list["Skipped"] = field(default_factory=list)
    """How many rows of each file were left out on purpose, and why."""


def ingest(layout: Layout, paths: Iterable[str | Path], options: "ReadOptions") -> IngestReport:
    from newsdata.readers import read
    from newsdata.readers.places import name_of

    report = IngestReport()
    for path in paths:
        with task(f"Reading {name_of(path)}"):
            for part in read(path, options):
                _take(layout, part, report)
    log_problems(report.problems)
    return report


def log_problems(problems: list["Problem"]) -> None:
    """A whole file's problem is never lost among those of rows."""
    rows = [problem for problem in problems if problem.line]
    lines = [*map(str, rows[:PROBLEMS_SHOWN])]
    if len(rows) > PROBLEMS_SHOWN:
        lines.append(f"... and {len(rows) - PROBLEMS_SHOWN:,} more bad rows.")
    if lines := lines + [str(problem) for problem in problems if not problem.line]:
        log.warning("%s", "\n".join(lines))


def store_articles(layout: Layout, part: "Articles", skip_removed: bool = False) -> "Changes":
    """The caller holds the `ingest` lock."""
    import polars as pl

    table, catalogue = part.table, layout.catalogue
    if part.teasers:
        # A teaser leaves alone the text that came from its page. But where the feed's summary was
        # the whole text, a shorter summary corrects it.
        abstracts = dict(table.filter(pl.col("body").is_null()).select("id", "abstract").rows())
        stored = catalogue.listing.many(abstracts)
        bodies = {a.id: a.body for a in stored if a.abstract or not abstracts[a.id]}
        old = pl.Series([bodies.get(name) for name in table["id"]], dtype=pl.String)
        table = table.with_columns(pl.col("body").fill_null(old))
    return catalogue.store(table, keep_when_empty=part.keep_when_empty, skip_removed=skip_removed)


def _take(layout: Layout, part: "Part", report: IngestReport) -> None:
    from newsdata.logs import add_vectors
    from newsdata.readers import results

    if isinstance(part, results.Problem):
        report.problems.append(part)
        return
    if isinstance(part, results.Skipped):
        report.skipped.append(part)
        log.warning("%s", part)
        return
    layout.create()
    with layout.lock("ingest"):
        if isinstance(part, results.Articles):
            what, changes = "articles", store_articles(layout, part)
        elif isinstance(part, results.Batches):
            what, changes = "articles", layout.catalogue.store(part.tables)
        elif isinstance(part, results.Vectors):
            what, changes = "vectors", add_vectors(layout.vectors, part.table)
        else:
            what, changes = f"log {part.name}", layout.logs.add(part)
    if (tally := next((t for t in report.tallies if t.what == what), None)) is None:
        report.tallies.append(tally := Tally(what))
    tally.added += changes.added
    tally.updated += changes.updated
    tally.unchanged += changes.unchanged
