"""Reading users' files. `read` takes a path, a URL or `-`, and yields articles, logs and problems.

1. `locations.py` lists the files in a folder, a zip or a download. Each is a `source.Source`.
2. `formats.py` detects each file's format, and names its reader, such as `delimited.py` for CSV.
3. The reader of a table cuts the file into rows, and `records.py` turns the rows into articles or
   clicks. Feeds and pages go through `web/items.py` instead.
4. `results.py` has the types that come out.

To add a name for a column (an alias), see `tabular/columns.py`.
"""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from newsdata.readers import ebnerd, limits
from newsdata.readers.formats import FORMATS, SUFFIXES, Format, format_of
from newsdata.readers.locations import display_name, sources_at
from newsdata.readers.results import Part, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Files, Source
from newsdata.readers.text_files import TextFiles

SKIPPED_SHOWN = 5

log = logging.getLogger(__name__)


def read(location: str | Path, options: ReadOptions) -> Iterator[Part]:
    """Yield the articles, logs and vectors at a location, and a problem for each bad row.

    A file that cannot be read at all gives one problem too.
    """
    try:
        with sources_at(location) as files:
            yield from _read_all(display_name(location), files, options)
    except UnreadableError as error:
        yield Problem(display_name(location), None, str(error))


def _read_all(location: str, files: Files, options: ReadOptions) -> Iterator[Part]:
    tables = [files.source(name) for name in files.names if name.endswith(".parquet")]
    texts, skipped = TextFiles(options), []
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
        log.warning("%s: skipped %d of other formats: %s", location, len(skipped), names)


def _read_file(file: Source, kind: Format, options: ReadOptions) -> Iterator[Part]:
    if not kind.timed:
        file.check_size(limits.FILE_BYTES)
        return kind.read(file, options)
    from newsdata.readers.worker import in_worker

    in_memory = file.with_content(file.whole(limits.DOCUMENT_BYTES))
    return iter(in_worker(_parts_as_list, kind, in_memory, options))


def _parts_as_list(kind: Format, file: Source, options: ReadOptions) -> list[Part]:
    return list(kind.read(file, options))
