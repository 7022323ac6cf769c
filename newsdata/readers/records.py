"""From a file's rows to articles or clicks. Every table format comes through here.

The steps are in `tabular/`:

1. `table.py` keeps the rows on disk in batches, with every cell as text.
2. `columns.py` matches the columns' names to fields, such as `Headline` to `title`.
3. `fields.py` decides whether the rows are articles or clicks, and how to read each field.
   `publication.py` adds the test of whether an article is public.
4. `articles.py` or `clicks.py` cleans and validates each batch.
   `cards.py` reads an article's picture, authors, tags, flags and time of expiry.
"""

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
    Skipped,
    UnreadableError,
    sort_problems,
)
from newsdata.readers.source import Source
from newsdata.readers.tabular.articles import read_articles
from newsdata.readers.tabular.cards import CardReader
from newsdata.readers.tabular.clicks import read_clicks
from newsdata.readers.tabular.fields import map_fields
from newsdata.readers.tabular.table import RawTable
from newsdata.tables import Log


def read_records(
    source: Source, records: Iterable[Record | Problem], options: ReadOptions, unit: str = "line"
) -> Iterator[Part]:
    """Read rows of named cells as articles or clicks. `unit` is what messages call a row."""
    return read_table(source, _table_of(source.name, records, options, unit), options)


def read_table(source: Source, table: RawTable, options: ReadOptions) -> Iterator[Part]:
    """Yield a table's articles or clicks, then its counts of skipped rows, then its problems."""
    if not (table.cells or table.problems):
        raise UnreadableError("has no rows.")
    if table.cells:
        map_fields(table, options)
    cards = CardReader(table, options)
    # The order of day and month is decided once, over all batches.
    for name in table.fields.keys() & {"time", "published_at"}:
        order = date_order(table.values(name), table.fields[name].columns[0], options)
        options = replace(options, date_order=order)
    if "user_id" in table.fields:
        yield Log(options.log or source.plain_name.stem, clicks=read_clicks(table, options))
    elif table.fields:
        yield read_articles(table, options, cards)
    yield from (Skipped(table.file, n, reason) for reason, n in sorted(table.skipped.items()))
    yield from sort_problems(table.problems, table.unit)


def _table_of(
    file: str, items: Iterable[Record | Problem], options: ReadOptions, unit: str
) -> RawTable:
    table, records, size = RawTable(file, unit), [], 0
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


def _add_records(table: RawTable, records: list[Record], options: ReadOptions) -> None:
    names = dict.fromkeys(name for _, cells in records for name in cells if name)
    kept = table.add_columns(list(names), options)
    columns = [pl.Series(table.columns[n], [c.get(n) for _, c in records], pl.String) for n in kept]
    lines = pl.Series("line", [line for line, _ in records], pl.Int64)
    table.cells.add(pl.DataFrame([lines, *columns]))
