"""Excel workbooks. Each visible sheet is a table."""

import io
import logging
from collections.abc import Iterator
from itertools import islice

import polars as pl

from newsdata.readers import limits
from newsdata.readers.archives import open_zip
from newsdata.readers.headers import WITHIN_ROWS, NoFieldsError, best_header, note_skipped, trimmed
from newsdata.readers.records import read_table
from newsdata.readers.results import Part, Problem, ReadOptions, Record, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.tabular import from_records
from newsdata.readers.workbook_survey import DAMAGED, Survey

# A spreadsheet keeps a time of day as a time on its day zero.
DAY_ZERO = r"^(1899-12-3[01]|1904-01-01) (\d\d:\d\d:[\d.]+)$"

log = logging.getLogger(__name__)


def read_workbook(source: Source, options: ReadOptions) -> Iterator[Part]:
    sheets = _sheets(source)
    others = []
    for title, sheet in sheets.items():
        name = source.name if len(sheets) == 1 else f"{source.name}, sheet {title}"
        try:
            table = from_records(name, _records(name, sheet, options), options, "row")
            yield from read_table(table, source.plain_name.stem, options)
        except NoFieldsError as error:
            others.append(Problem(name, None, str(error)))
        except UnreadableError as error:
            yield Problem(name, None, str(error))
    if len(others) == len(sheets):
        yield from others or [Problem(source.name, None, "is empty.")]
    else:
        for other in others:
            log.warning("%s: skipped, as it holds neither articles nor clicks.", other.file)


def _sheets(source: Source) -> dict[str, pl.DataFrame]:
    import fastexcel

    data = source.whole(limits.WHOLE_BYTES)
    archive = open_zip(io.BytesIO(data), source.size, limits.WHOLE_BYTES, "an xlsx workbook")
    rounded = Survey(archive, source.size).rounded
    try:
        book, sheets = fastexcel.read_excel(data), {}
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width:
                sheets[name] = sheet.to_polars()
    except (fastexcel.FastExcelError, RuntimeError):
        raise UnreadableError(DAMAGED) from None
    except BaseException as error:
        # A panic in Rust arrives as a class that cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise UnreadableError(DAMAGED) from None
    cells = pl.all().str.replace(DAY_ZERO, "$2").str.replace_all("\r\n", "\n", literal=True)
    return {name: sheet.select(cells.replace(rounded)) for name, sheet in sheets.items()}


def _records(name: str, sheet: pl.DataFrame, options: ReadOptions) -> Iterator[Record]:
    filled = sheet.with_row_index("row", offset=1).filter(
        pl.any_horizontal(pl.exclude("row").str.strip_chars() != "")
    )
    opening = [(row[0], trimmed(row[1:])) for row in filled.head(WITHIN_ROWS).iter_rows()]
    if not opening:
        raise NoFieldsError("is empty.")
    best = best_header(opening, options)
    number, header = opening[best]
    if best:
        note_skipped(name, "row", number)
    for number, *cells in islice(filled.iter_rows(), best + 1, None):
        if trimmed(cells) != header:
            yield number, dict(zip(header, cells, strict=False))
