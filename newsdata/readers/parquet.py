"""Parquet files, with a message for a broken one."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader

import polars as pl

from newsdata.readers import limits
from newsdata.readers.results import UnreadableError
from newsdata.readers.source import Source

# Of articles, a batch's text is then tens of megabytes.
BATCH_ROWS = 10_000


def parquet_columns(source: Source) -> dict[str, pl.DataType]:
    with _opened(source) as table:
        return dict(table.collect_schema())


def read_parquet(source: Source, columns: list[str]) -> pl.DataFrame:
    with _opened(source) as table:
        return _within_limits(table, source).select(columns).collect()


def parquet_batches(source: Source) -> Iterator[pl.DataFrame]:
    with _opened(source) as table:
        yield from _within_limits(table, source).collect_batches(chunk_size=BATCH_ROWS)


def _within_limits(table: pl.LazyFrame, source: Source) -> pl.LazyFrame:
    # Parquet can say "a billion more of the same" in a few bytes. A row takes 8 at least.
    limits.check_size(8 * table.select(pl.len()).collect().item(), source.size, limits.FILE_BYTES)
    return table


@contextmanager
def _opened(source: Source) -> Iterator[pl.LazyFrame]:
    """polars reads a plain file in place, and a packed one whole."""
    source.check_size(limits.FILE_BYTES)
    try:
        with source.open() as file:
            yield pl.scan_parquet(file if isinstance(file, BufferedReader) else file.read())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise UnreadableError("is not a Parquet file, or is cut off.") from None
