"""`Workspace.articles`: what goes in."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from newsdata.layout import Layout
from newsdata.progress import task

if TYPE_CHECKING:
    import polars as pl

    from newsdata.readers.results import Part, Problem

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


class Articles:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def __len__(self) -> int:
        return self._layout.catalogue.count() if self._layout.exists() else 0

    def ingest(
        self,
        *paths: str | Path,
        encoding: str = "utf-8",
        columns: Mapping[str, str] | None = None,
        date_order: str | None = None,
        timezone: str = "UTC",
        log: str | None = None,
    ) -> IngestReport:
        """Take in articles and logs. Good rows are stored; bad ones are logged and returned."""
        from newsdata.readers import read
        from newsdata.readers.results import ReadOptions

        options = ReadOptions(encoding, dict(columns or {}), date_order, timezone, log)
        report = IngestReport()
        for path in paths:
            with task(f"Reading {path}"):
                for part in read(Path(path).expanduser(), options):
                    self._take(part, report)
        _warn(report.problems)
        return report

    def table(self) -> "pl.DataFrame":
        """Every article's fields."""
        return self._layout.catalogue.articles().drop("annotations", "ingested_at")

    def export(self, output: str | Path) -> int:
        """Write the articles as .jsonl, .csv or .parquet, and return how many there are."""
        from newsdata.writing import write_table

        return write_table(self.table(), Path(output))

    def _take(self, part: "Part", report: IngestReport) -> None:
        from newsdata.logs import add_vectors
        from newsdata.readers import results

        if isinstance(part, results.Problem):
            report.problems.append(part)
            return
        layout = self._layout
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


def _warn(problems: list["Problem"]) -> None:
    if problems:
        log.warning("%s", "\n".join(map(str, problems)))
