"""CSV, JSON and Parquet: each is a plain table, unless it is a public data set's or a feed."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from newsdata.readers import ebnerd, json_rows, json_text
from newsdata.readers.adressa import is_event, read_adressa
from newsdata.readers.delimited import delimited_records
from newsdata.readers.mind import mind_reader
from newsdata.readers.parquet import parquet_batches
from newsdata.readers.records import read_records, read_table
from newsdata.readers.results import Part, Problem, ReadOptions
from newsdata.readers.source import Source
from newsdata.readers.tabular import from_frames
from newsdata.readers.web.feeds import is_json_feed, read_json_feed


def read_delimited(source: Source, options: ReadOptions) -> Iterator[Part]:
    if reader := mind_reader(source, options):
        return reader(source, options)
    return read_records(source, delimited_records(source, options), options)


def read_parquet(source: Source, options: ReadOptions) -> Iterator[Part]:
    if kind := ebnerd.kind_of(source):
        return ebnerd.READERS[kind](source, options)
    table = from_frames(source.name, parquet_batches(source), options)
    return read_table(table, source.plain_name.stem, options)


def read_json(source: Source, options: ReadOptions) -> Iterator[Part]:
    items: Iterator[tuple[int, Any] | Problem]
    if json_text.is_lines(source):
        unit, items = "line", json_text.objects_on_lines(source, options)
    elif source.opening.startswith("["):
        unit, items = "item", enumerate(json_text.array_items(source, options), 1)
    elif is_json_feed(value := json_text.document(source, options)):
        return read_json_feed(source, value, options)
    else:
        unit, items = "item", enumerate(json_rows.rows_in(source.name, value, options), 1)
    opening = list(islice(items, 5))
    items = chain(opening, items)
    if any(is_event(item[1], options) for item in opening if not isinstance(item, Problem)):
        return read_adressa(source, items, options)
    if json_rows.are_wrappers(opening, options):
        unit, items = "item", json_rows.unwrapped(source.name, items, options)
    return read_records(source, json_rows.records(source.name, items), options, unit)
