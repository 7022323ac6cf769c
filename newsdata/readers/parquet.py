"""Parquet files, with a message for a broken one."""

from collections.abc import Iterable, Iterator

import polars as pl

from newsdata.readers import ebnerd, limits
from newsdata.readers.json_files import cells_of
from newsdata.readers.records import read_table
from newsdata.readers.results import (
    Part,
    ReadOptions,
)
from newsdata.readers.source import Source
from newsdata.readers.tabular.columns import WRAPPERS, may_be_used, too_wide
from newsdata.readers.tabular.table import Table, add_columns, columns_to_keep

# Of articles, a batch's text is then tens of megabytes.
BATCH_ROWS = 10_000


def parquet_batches(source: Source) -> Iterator[pl.DataFrame]:
    with source.scan_parquet() as table:
        yield from table.collect_batches(chunk_size=BATCH_ROWS)


def read_parquet(source: Source, options: ReadOptions) -> Iterator[Part]:
    if kind := ebnerd.kind_of(source):
        return ebnerd.READERS[kind](source, options)
    table = from_frames(source.name, parquet_batches(source), options)
    return read_table(table, source.plain_name.stem, options)


def from_frames(file: str, frames: Iterable[pl.DataFrame], options: ReadOptions) -> Table:
    table, line = Table(file, "row"), 1
    for frame in filter(len, frames):
        columns = {c.name: c for column in frame for c in _flattened(column, options)}
        add_columns(table, columns)
        used = [
            columns[name].alias(table.places[name])
            for name in columns_to_keep(list(columns), options)
            if columns[name].dtype == pl.String or may_be_used(name, options.columns)
        ]
        lines = pl.int_range(line, line := line + frame.height, eager=True).alias("line")
        table.cells.add(pl.DataFrame([lines, *used]))
    return table


def _flattened(column: pl.Series, options: ReadOptions) -> list[pl.Series]:
    """A column of structs or lists is read as JSON's objects and arrays are, if it is of use."""
    name = column.name
    inner = [f"{name}.{part.name}" for part in getattr(column.dtype, "fields", [])]
    wanted = name in WRAPPERS or any(may_be_used(n, options.columns) for n in [name, *inner])
    if not (column.dtype.is_nested() and wanted):
        return [column]
    rows = [cells_of({name: value}) for value in column.to_list()]
    names = dict.fromkeys(name for row in rows for name in row)
    if len(names) > limits.COLUMNS:
        raise too_wide()
    return [pl.Series(name, [row.get(name) for row in rows], pl.String) for name in names]
