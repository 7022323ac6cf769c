"""Readers of users' files. `read` takes a path, a URL or `-`, and yields what it holds."""

import logging
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from newsdata.readers import ebnerd, json_text, limits
from newsdata.readers.adressa import is_event, read_adressa
from newsdata.readers.delimited import read_delimited
from newsdata.readers.feeds import is_json_feed, read_feed, read_json_feed
from newsdata.readers.formats import Format, format_of
from newsdata.readers.mind import mind_reader, read_vectors
from newsdata.readers.pages import read_page
from newsdata.readers.parquet import read_parquet
from newsdata.readers.places import name_of, sources_at
from newsdata.readers.records import read_rows
from newsdata.readers.results import Part, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.tabular import from_frame, from_records
from newsdata.readers.text import read_texts
from newsdata.readers.workbooks import read_workbook

READABLE = (
    "newskg reads .jsonl, .json, .csv, .tsv, .xlsx, .parquet, .txt and .html files, feeds, "
    "MIND, EB-NeRD and Adressa, and folders and zips of them. "
    "For RDF or a Wikidata dump, use `newskg import-kb`."
)
SKIPPED_SHOWN = 5

log = logging.getLogger(__name__)


def read(place: str | Path, options: ReadOptions) -> Iterator[Part]:
    """The articles, logs and vectors at a place, and a problem for each bad row or file."""
    try:
        with sources_at(place) as (files, named):
            yield from _read_all(name_of(place), files, named, options)
    except UnreadableError as error:
        yield Problem(name_of(place), None, str(error))


def _read_all(place: str, files: list[Source], named: bool, options: ReadOptions) -> Iterator[Part]:
    texts, skipped = [], []
    for file in [*ebnerd.articles_beside(files), *files]:
        try:
            if (kind := format_of(file, options, named)) is None:
                skipped.append(str(file.relative))
            elif kind is Format.TEXT:
                texts.append(file)
            else:
                file.check_size(limits.FILE_BYTES)
                yield from READERS[kind](file, options)
        except UnreadableError as error:
            yield Problem(file.name, None, str(error))
    yield from read_texts(texts, options)
    if len(skipped) == len(files):
        raise UnreadableError(f"holds nothing to ingest. {READABLE}")
    if skipped:
        names = ", ".join(skipped[:SKIPPED_SHOWN]) + ", ..." * (len(skipped) > SKIPPED_SHOWN)
        log.warning("%s: skipped %d of other formats: %s", place, len(skipped), names)


def _delimited(source: Source, options: ReadOptions) -> Iterator[Part]:
    if reader := mind_reader(source, options):
        return reader(source, options)
    rows = from_records(source.name, read_delimited(source, options), options)
    return read_rows(rows, source.plain_name.stem, options)


def _parquet(source: Source, options: ReadOptions) -> Iterator[Part]:
    if kind := ebnerd.kind_of(source):
        return ebnerd.READERS[kind](source, options)
    rows = from_frame(source.name, read_parquet(source), options)
    return read_rows(rows, source.plain_name.stem, options)


def _json(source: Source, options: ReadOptions) -> Iterator[Part]:
    if json_text.is_lines(source):
        unit, items = "line", json_text.objects_on_lines(source, options)
    elif is_json_feed(value := json_text.document(source, options)):
        return read_json_feed(source, value, options)
    else:
        unit, items = "item", enumerate(json_text.items_in(value, options), 1)
    opening = list(islice(items, 5))
    items = chain(opening, items)
    if any(is_event(item[1], options) for item in opening if not isinstance(item, Problem)):
        return read_adressa(source, items, options)
    rows = from_records(source.name, json_text.records(source.name, items), options, unit)
    return read_rows(rows, source.plain_name.stem, options)


READERS: dict[Format, Callable[[Source, ReadOptions], Iterator[Part]]] = {
    Format.DELIMITED: _delimited,
    Format.JSON: _json,
    Format.PARQUET: _parquet,
    Format.WORKBOOK: read_workbook,
    Format.VECTORS: read_vectors,
    Format.FEED: read_feed,
    Format.PAGE: read_page,
}
