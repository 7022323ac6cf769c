"""From rows to articles or clicks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from newsdata import spool
from newsdata.readers.dates import date_order
from newsdata.readers.results import (
    Part,
    Problem,
    ReadOptions,
    Record,
    UnreadableError,
    counted,
    in_order,
)
from newsdata.readers.source import Source
from newsdata.readers.tabular.articles import read_articles
from newsdata.readers.tabular.clicks import read_clicks
from newsdata.readers.tabular.fields import settle_fields
from newsdata.readers.tabular.table import Table, add_columns, columns_to_keep
from newsdata.tables import Log


def read_records(
    source: Source, records: Iterable[Record | Problem], options: ReadOptions, unit: str = "line"
) -> Iterator[Part]:
    """All that follows once a file is cut into rows of named cells."""
    table = from_records(source.name, records, options, unit)
    return read_table(table, source.plain_name.stem, options)


def read_table(table: Table, log: str, options: ReadOptions) -> Iterator[Part]:
    """A table's articles, or its clicks as a log of that name. Nothing comes of a refused one."""
    if not (table.cells or table.problems):
        raise UnreadableError("has no rows.")
    if table.cells:
        settle_fields(table, options)
    for name in table.fields.keys() & {"time", "published_at"}:
        order = date_order(table.values(name), table.fields[name][0][0], options)
        options = replace(options, date_order=order)
    if "user_id" in table.fields:
        yield Log(options.log or log, clicks=read_clicks(table, options))
    elif table.fields:
        yield read_articles(table, options)
    yield from counted(table.file, table.skipped)
    yield from in_order(table.problems, table.unit)


def from_records(
    file: str, items: Iterable[Record | Problem], options: ReadOptions, unit: str = "line"
) -> Table:
    table, records, size = Table(file, unit), [], 0
    for item in items:
        if isinstance(item, Problem):
            table.problems.append(item)
            continue
        records.append(item)
        size += sum(map(len, filter(None, item[1].values())))
        if len(records) == spool.BATCH_ROWS or size > spool.BATCH_CHARACTERS:
            _add_records(table, records, options)
            records, size = [], 0
    if records:
        _add_records(table, records, options)
    return table


def _add_records(table: Table, records: list[Record], options: ReadOptions) -> None:
    places = table.places
    names = dict.fromkeys(name for _, cells in records for name in cells if name)
    add_columns(table, names)
    used = columns_to_keep(list(names), options)
    columns = [pl.Series(places[n], [c.get(n) for _, c in records], pl.String) for n in used]
    lines = pl.Series("line", [line for line, _ in records], pl.Int64)
    table.cells.add(pl.DataFrame([lines, *columns]))
