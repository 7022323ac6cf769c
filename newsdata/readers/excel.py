"""Excel workbooks. Each visible sheet is a table. fastexcel reads them, after a check of size."""

import io
import logging
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from xml.parsers import expat

import polars as pl

from newsdata.readers import limits
from newsdata.readers.locations import WORKBOOK, open_member, open_zip
from newsdata.readers.records import read_records
from newsdata.readers.results import Part, Problem, ReadOptions, Record, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.tabular.columns import (
    HEADER_WITHIN_ROWS,
    NoFieldsError,
    best_header,
    log_header_row,
    trim_header,
)

# A spreadsheet stores a time of day with the date from which it counts its days.
DAY_ZERO = r"^(1899-12-3[01]|1904-01-01) (\d\d:\d\d:[\d.]+)$"
DAMAGED = "is not an xlsx workbook, or is damaged. Open it in a spreadsheet, and save it again."
CELL_REFERENCE = re.compile(r"([A-Za-z]{1,3})([0-9]{1,7})")
# A spreadsheet keeps 15 digits of a number.
ROUNDED_NUMBER = re.compile(
    r"[1-9][0-9]{15,}(\.[0-9]*)?|[1-9](\.[0-9]*)?[Ee]\+?(1[5-9]|[2-9][0-9])"
)
XML_ERRORS = (expat.ExpatError, ValueError, LookupError, EOFError, zlib.error, zipfile.BadZipFile)

log = logging.getLogger(__name__)


def read_workbook(source: Source, options: ReadOptions) -> Iterator[Part]:
    sheets = _sheets(source)
    without_fields = []
    for title, sheet in sheets.items():
        name = source.name if len(sheets) == 1 else f"{source.name}, sheet {title}"
        try:
            records = _records(name, sheet, options)
            yield from read_records(replace(source, name=name), records, options, "row")
        except NoFieldsError as error:
            without_fields.append(Problem(name, None, str(error)))
        except UnreadableError as error:
            yield Problem(name, None, str(error))
    if len(without_fields) == len(sheets):
        yield from without_fields or [Problem(source.name, None, "is empty.")]
    else:
        for other in without_fields:
            log.warning("%s: skipped, as it holds neither articles nor clicks.", other.file)


def _sheets(source: Source) -> dict[str, pl.DataFrame]:
    import fastexcel

    data = source.whole(limits.WHOLE_BYTES)
    archive = open_zip(io.BytesIO(data), source.size, limits.WHOLE_BYTES, "an xlsx workbook")
    rounded = _WorkbookScan(archive, source.size).rounded
    try:
        book, sheets = fastexcel.read_excel(data), {}
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width:
                sheets[name] = sheet.to_polars()
    except (fastexcel.FastExcelError, RuntimeError):
        raise UnreadableError(DAMAGED) from None
    except BaseException as error:
        # A panic in Rust raises an exception whose class cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise UnreadableError(DAMAGED) from None
    cells = pl.all().str.replace(DAY_ZERO, "$2").str.replace_all("\r\n", "\n", literal=True)
    return {name: sheet.select(cells.replace(rounded)) for name, sheet in sheets.items()}


def _records(name: str, sheet: pl.DataFrame, options: ReadOptions) -> Iterator[Record]:
    filled = sheet.with_row_index("row", offset=1).filter(
        pl.any_horizontal(pl.exclude("row").str.strip_chars() != "")
    )
    opening = [(n, trim_header(cells)) for n, *cells in filled.head(HEADER_WITHIN_ROWS).rows()]
    if not opening:
        raise NoFieldsError("is empty.")
    best = best_header(opening, options)
    number, header = opening[best]
    if best:
        log_header_row(name, "row", number)
    for number, *cells in islice(filled.iter_rows(), best + 1, None):
        if trim_header(cells) != header:
            yield number, dict(zip(header, cells, strict=False))


class _WorkbookScan:
    """One pass over a workbook's XML, which refuses a workbook that would not fit in memory.

    fastexcel allocates every cell up to the farthest one, and copies a shared string for each cell
    that uses it. So a file of a few kilobytes can need more memory than the machine has.
    """

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self.rounded: dict[str, str] = {}
        """Numbers that have lost digits: from fastexcel's text to the form 1.23457E+18.

        That form is refused as an id.
        """
        # The length of each shared string, and how many cells use each.
        self._lengths: list[int] = []
        self._uses = Counter[int]()
        self._cells = 0
        if WORKBOOK not in archive.namelist():
            raise UnreadableError(DAMAGED)
        for member in archive.infolist():
            if re.search(r"(?i)\.xml$|^xl/worksheets/[^/]+$", member.filename):
                self._read(archive, member)
        text = sum(self._uses[position] * n for position, n in enumerate(self._lengths))
        limits.check_size(text, size, limits.WHOLE_BYTES)

    def _read(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        self._row = self._column = self._rows = self._columns = 0
        self._kind, self._text, self._length = "", "", 0
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.StartDoctypeDeclHandler = self._doctype
        try:
            with open_member(archive, member) as file:
                parser.ParseFile(file)
        except XML_ERRORS:
            raise UnreadableError(DAMAGED) from None
        self._cells += self._rows * self._columns

    def _doctype(self, *declaration: object) -> None:
        raise UnreadableError("declares a document type for XML entities, as no spreadsheet does.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, self._text = tag.rpartition(":")[2], ""
        if tag == "c":
            self._kind, self._column = attributes.get("t", "n"), self._column + 1
            if "r" in attributes:
                if not (position := CELL_REFERENCE.fullmatch(attributes["r"])):
                    raise UnreadableError(DAMAGED)
                self._row, self._column = int(position[2]), 0
                for letter in position[1].upper():
                    self._column = self._column * 26 + ord(letter) - ord("A") + 1
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "si":
            self._length = 0
        elif tag == "sst" and int(attributes.get("uniqueCount", 0)) > limits.SHEET_CELLS:
            raise UnreadableError(DAMAGED)

    def _characters(self, text: str) -> None:
        self._length += len(text)
        self._text = (self._text + text)[:100]

    def _end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "si":
            self._lengths.append(self._length)
        elif tag in ("v", "is") and self._kind:
            self._rows, self._columns = max(self._rows, self._row), max(self._columns, self._column)
            if self._cells + self._rows * self._columns > limits.SHEET_CELLS:
                raise UnreadableError(
                    f"spans more than the limit of {limits.SHEET_CELLS:,} cells, up to row "
                    f"{self._rows:,} and column {self._columns:,}. Delete any stray cell out there."
                )
            if self._kind == "s" and self._text.strip():
                self._uses[int(self._text)] += 1
            elif self._kind == "n" and ROUNDED_NUMBER.fullmatch(self._text):
                self.rounded[f"{float(self._text):.0f}"] = f"{float(self._text):.5E}"
        elif tag == "c":
            self._kind = ""
