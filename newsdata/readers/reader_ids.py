"""A list of readers, such as a newsletter's: one id on each line, or a table's column of ids."""

import codecs
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from newsdata.errors import NewskgError
from newsdata.readers import limits
from newsdata.readers.delimited import delimited_records
from newsdata.readers.results import NumberedRows, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source, on_disk
from newsdata.readers.tabular.columns import click_columns, normalise
from newsdata.readers.tabular.fields import NO_READER
from newsdata.readers.tabular.table import are_floats, trim_cells, without_placeholders

FILE_BYTES = 256 * limits.MIB
# Not `|`, which some log-in services put in their ids.
SEPARATOR = re.compile("[,;\t]")

log = logging.getLogger(__name__)


class _NoHeaderError(Exception):
    """No row names a column of readers."""


def read_reader_ids(path: Path) -> list[str]:
    """The ids in the file's order, spelt as `ingest` stores them. Any bad row refuses the file."""
    if not path.is_file():
        raise NewskgError(f"There is no file {path}.")
    try:
        cells = list(_cells(on_disk(path, str(path))))
    except UnreadableError as error:
        raise NewskgError(f"{path} {error}") from None
    table = pl.DataFrame(cells, {"line": pl.Int64, "user_id": pl.String}, orient="row")
    rows = NumberedRows(str(path), table, [])
    trim_cells(rows)
    if rows.problems:
        raise NewskgError(str(rows.problems[0]))
    named = without_placeholders([*NO_READER, ""], pl.col("user_id"))
    ids = rows.table.select(named).to_series().drop_nulls()
    if ids.is_empty():
        raise NewskgError(f"{path} has no reader's id.")
    if skipped := len(table) - len(ids):
        log.warning("%s: skipped %s with no reader.", path, f"{skipped:,}")
    return (ids.str.strip_suffix(".0") if are_floats([ids]) else ids).to_list()


def _cells(source: Source) -> Iterator[tuple[int, str | None]]:
    """Each row's line number and id."""
    encoding, column = _encoding(source.whole(FILE_BYTES)), ""
    try:
        for record in delimited_records(source, ReadOptions(encoding), _header):
            if isinstance(record, Problem):
                raise NewskgError(str(record))
            number, cells = record
            column = column or _id_column(list(cells))
            yield number, cells[column]
    except _NoHeaderError:
        for number, line in enumerate(source.lines(encoding), 1):
            if SEPARATOR.search(text := line.strip().rstrip(",;")):
                raise UnreadableError(
                    f"has several cells on line {number}, and no column named user_id. Add that "
                    "header, or put one id on each line."
                ) from None
            if text:
                yield number, text.strip('"')


def _header(candidates: Sequence[tuple[int, list[str]]], _: ReadOptions) -> int:
    """The first row that names the column. Below the top, a lone `reader` is someone's id."""
    found = [
        (number, -len(cells), index)
        for index, (number, cells) in enumerate(candidates)
        if (len(cells) > 1 or number == candidates[0][0]) and _id_column(cells)
    ]
    if not found:
        raise _NoHeaderError
    return min(found)[2]


def _id_column(header: list[str]) -> str:
    """The name of the column of readers. Empty if there is none."""
    named = click_columns(header, {}).get("user_id", [])
    return next(iter(named or [name for name in header if normalise(name) == "id"]), "")


def _encoding(content: bytes) -> str:
    """Excel saves UTF-8, UTF-16 as "Unicode text", or by default Windows' own encoding."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" not in content:
        for encoding in ("utf-8", "cp1252"):
            try:
                content.decode(encoding)
            except UnicodeDecodeError:
                continue
            return encoding
    raise UnreadableError("is not a text file. Save it as CSV in UTF-8.")
