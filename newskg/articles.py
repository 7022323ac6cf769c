"""`Workspace.articles`: what goes in."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from newsdata.layout import Layout
from newskg.ingesting import IngestReport, ingest

if TYPE_CHECKING:
    import polars as pl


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
        from newsdata.readers.results import ReadOptions

        options = ReadOptions(encoding, dict(columns or {}), date_order, timezone, log)
        return ingest(self._layout, paths, options)

    def table(self) -> "pl.DataFrame":
        """Every article's fields."""
        return self._layout.catalogue.articles().drop("annotations", "ingested_at")

    def export(self, output: str | Path) -> int:
        """Write the articles as .jsonl, .csv or .parquet, and return how many there are."""
        from newsdata.writing import write_table

        return write_table(self.table(), Path(output))
