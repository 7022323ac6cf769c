"""Readers of users' files. `read` takes any path, and yields what it holds."""

import logging
from collections.abc import Iterator
from pathlib import Path

from newsdata.readers import ebnerd
from newsdata.readers.mind import mind_reader
from newsdata.readers.records import read_table
from newsdata.readers.results import Part, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source, sources_at
from newsdata.readers.tabular import FORMATS
from newsdata.readers.text import TEXT_SUFFIXES, read_texts

READABLE = (
    "newskg reads .jsonl, .csv, .tsv, .parquet and .txt files, MIND's files, "
    "and folders and zips of them. For RDF or a Wikidata dump, use `newskg import-kb`."
)
SKIPPED_SHOWN = 5

log = logging.getLogger(__name__)


def read(path: Path, options: ReadOptions) -> Iterator[Part]:
    """The articles, logs and vectors at a path, and a problem for each bad row or file."""
    try:
        with sources_at(path) as files:
            yield from _read_all(path, files, options)
    except UnreadableError as error:
        yield Problem(str(path), None, str(error))


def _read_all(path: Path, files: list[Source], options: ReadOptions) -> Iterator[Part]:
    yield from read_texts([file for file in files if file.suffix in TEXT_SUFFIXES], options)
    skipped = []
    for file in [*ebnerd.articles_beside(files), *files]:
        try:
            if reader := mind_reader(file, options):
                yield from reader(file, options)
            elif kind := ebnerd.kind_of(file):
                yield from ebnerd.READERS[kind](file, options)
            elif file.suffix in FORMATS:
                yield from read_table(file, options)
            elif file.suffix not in TEXT_SUFFIXES:
                skipped.append(str(file.relative))
        except UnreadableError as error:
            yield Problem(file.name, None, str(error))
    if len(skipped) == len(files):
        raise UnreadableError(f"holds nothing to ingest. {READABLE}")
    if skipped:
        names = ", ".join(skipped[:SKIPPED_SHOWN]) + ", ..." * (len(skipped) > SKIPPED_SHOWN)
        log.warning("%s: skipped %d of other formats: %s", path, len(skipped), names)
