"""Readers of users' files. `read` takes a path, a URL or `-`, and yields what it holds."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from newsdata.readers import ebnerd, limits
from newsdata.readers.formats import FORMATS, SUFFIXES, Format, format_of
from newsdata.readers.locations import display_name, sources_at
from newsdata.readers.results import Part, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Files, Source
from newsdata.readers.text_files import Texts

SKIPPED_SHOWN = 5

log = logging.getLogger(__name__)


def read(place: str | Path, options: ReadOptions) -> Iterator[Part]:
    """The articles, logs and vectors at a place, and a problem for each bad row or file."""
    try:
        with sources_at(place) as files:
            yield from _read_all(display_name(place), files, options)
    except UnreadableError as error:
        yield Problem(display_name(place), None, str(error))


def _read_all(place: str, files: Files, options: ReadOptions) -> Iterator[Part]:
    tables = [files.source(name) for name in files.names if name.endswith(".parquet")]
    texts, skipped = Texts(options), []
    for file in chain(ebnerd.articles_beside(tables), map(files.source, files.names)):
        try:
            if (kind := format_of(file, options, files.named)) is None:
                skipped.append(str(file.relative))
            elif kind == "text":
                yield from texts.add(file)
            else:
                yield from _read_file(file, FORMATS[kind], options)
        except UnreadableError as error:
            yield Problem(file.name, None, str(error))
    yield from texts.articles()
    if len(skipped) == len(files.names):
        raise UnreadableError(
            f"holds nothing to ingest. newskg reads {', '.join(SUFFIXES)}, MIND, EB-NeRD and "
            "Adressa, and folders and zips of them. "
            "For RDF or a Wikidata dump, use `newskg import-kb`."
        )
    if skipped:
        names = ", ".join(skipped[:SKIPPED_SHOWN]) + ", ..." * (len(skipped) > SKIPPED_SHOWN)
        log.warning("%s: skipped %d of other formats: %s", place, len(skipped), names)


def _read_file(file: Source, kind: Format, options: ReadOptions) -> Iterator[Part]:
    if not kind.timed:
        file.check_size(limits.FILE_BYTES)
        return kind.read(file, options)
    from newsdata.readers.worker import in_worker

    return iter(in_worker(_whole, kind, file.in_memory(limits.DOCUMENT_BYTES), options))


def _whole(kind: Format, file: Source, options: ReadOptions) -> list[Part]:
    return list(kind.read(file, options))
