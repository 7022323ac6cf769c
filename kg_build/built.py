"""The tables of the last finished build."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import polars as pl

from kg_build.tables import GraphTables, table_path
from newsdata.errors import NewskgError
from newsdata.files import current_version, read_current
from newsdata.layout import Layout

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
