"""Parquet tables. Structs and lists are flattened like JSON's objects and arrays."""

from collections.abc import Iterator

import polars as pl

from newsdata.readers import limits
from newsdata.readers.ebnerd import ebnerd_reader
from newsdata.readers.json_files import flatten
from newsdata.readers.records import read_table
from newsdata.readers.results import Part, ReadOptions
from newsdata.readers.source import Source
from newsdata.readers.tabular.columns import WRAPPERS, may_be_used, too_wide_error
from newsdata.readers.tabular.table import RawTable

# A batch of this many articles holds tens of megabytes of text.
BATCH_ROWS = 10_000


def read_parquet(source: Source, options: ReadOptions) -> Iterator[Part]:
    if reader := ebnerd_reader(source):
        return reader(source, options)
    return read_table(source, _table_of(source, options), options)


def _batches(source: Source) -> Iterator[pl.DataFrame]:
    with source.scan_parquet() as table:
        yield from table.collect_batches(chunk_size=BATCH_ROWS)


def _table_of(source: Source, options: ReadOptions) -> RawTable:
    table, line = RawTable(source.name, "row"), 1
    for frame in filter(len, _batches(source)):
        columns = {c.name: c for column in frame for c in _flattened(column, options)}
        used = [
            columns[name].alias(table.columns[name])
            for name in table.add_columns(list(columns), options)
            if columns[name].dtype == pl.String or may_be_used(name, options.columns)
        ]
        lines = pl.int_range(line, line := line + frame.height, eager=True).alias("line")
        table.cells.add(pl.DataFrame([lines, *used]))
    return table


def _flattened(column: pl.Series, options: ReadOptions) -> list[pl.Series]:
    """A nested column as columns of text, if any of them may be used."""
    name = column.name
    inner = [f"{name}.{part.name}" for part in getattr(column.dtype, "fields", [])]
    wanted = name in WRAPPERS or any(may_be_used(n, options.columns) for n in [name, *inner])
    if not (column.dtype.is_nested() and wanted):
        return [column]
    rows = [flatten({name: value}) for value in column.to_list()]
    names = dict.fromkeys(name for row in rows for name in row)
    if len(names) > limits.COLUMNS:
        raise too_wide_error()
    return [pl.Series(name, [row.get(name) for row in rows], pl.String) for name in names]
