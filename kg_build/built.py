"""The last finished build: its tables, and what it was made from."""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import polars as pl

from kg_build.knowledge import fingerprint
from kg_build.record import digest
from kg_build.tables import GraphTables, table_path
from newsdata.errors import NewskgError
from newsdata.files import current_version, read_current
from newsdata.layout import Layout
from newsdata.sql.decisions import list_decisions

T = TypeVar("T")

NO_GRAPH = "There is no graph yet. Run `newskg build`."


class Built:
    """The last build's tables. Each is read when it is asked for, since some are very large."""

    def __init__(self, layout: Layout) -> None:
        self._versions = layout.built

    @property
    def folder(self) -> Path:
        """It lasts while the caller holds the lock of builds."""
        if folder := current_version(self._versions):
            return folder
        raise NewskgError(NO_GRAPH)

    @property
    def graph(self) -> GraphTables:
        return self._read(GraphTables.read)

    def table(self, name: str, *columns: str) -> pl.DataFrame:
        """One of the graph's tables, ALIGNED or REJECTED, with these columns or all."""
        return self.use(name, lambda rows: rows.select(columns or pl.all()).collect())

    def use(self, name: str, work: Callable[[pl.LazyFrame], T]) -> T:
        """Do some work on a table, which need not hold all of it at once."""
        return self._read(lambda at: work(pl.scan_parquet(table_path(at, name), glob=False)))

    def _read(self, read: Callable[[Path], T]) -> T:
        # In a tuple, since the work may itself give None.
        if found := read_current(self._versions, lambda folder: (read(folder),)):
            return found[0]
        raise NewskgError(NO_GRAPH)


def current_inputs(layout: Layout) -> dict[str, str]:
    """Digests that are quick to take, under the names by which `status` reports a change."""
    settings, catalogue = layout.settings, layout.catalogue
    inputs = {
        "articles": catalogue.articles_version,
        "logs": layout.logs.imported.version(),
        "curation": [decision.id for decision in list_decisions(catalogue)],
        "knowledge bases": fingerprint(layout.knowledge),
        "rules": layout.rules.read_bytes() if layout.rules.is_file() else None,
        "settings": (settings.language, sorted(settings.extraction.pipelines.items())),
        "newskg's version": code_digest(),
    }
    return {name: digest(value) for name, value in inputs.items()}


@cache
def code_digest() -> str:
    """It changes with the code that makes a graph."""
    code = sorted(p for p in Path(__file__).parent.rglob("*") if p.suffix in (".py", ".txt"))
    return digest([version("newskg"), *(hashlib.sha256(p.read_bytes()).digest() for p in code)])
