"""Parquet files, with a message for a broken one."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from newsdata.readers import limits
from newsdata.readers.results import UnreadableError
from newsdata.readers.source import Source


def parquet_columns(source: Source) -> dict[str, pl.DataType]:
    with _opened(source) as file:
        return dict(pl.read_parquet_schema(file))


def read_parquet(source: Source, columns: list[str] | None = None) -> pl.DataFrame:
    with _opened(source) as file:
        # Parquet can say "a billion more of the same" in a few bytes. A row takes 8 at least.
        rows = pl.scan_parquet(file).select(pl.len()).collect().item()
        limits.check_size(8 * rows, len(file), limits.FILE_BYTES)
        return pl.read_parquet(file, columns=columns)


@contextmanager
def _opened(source: Source) -> Iterator[bytes]:
    try:
        yield source.whole(limits.FILE_BYTES)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise UnreadableError("is not a Parquet file, or is cut off.") from None
