"""Any table format, as one table of text with a `line` column and a column for each field."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from itertools import islice

import polars as pl

from newsdata.readers.columns import fold, recognise
from newsdata.readers.delimited import Record, no_fields, read_delimited
from newsdata.readers.parquet import read_parquet
from newsdata.readers.results import Problem, ReadOptions, Rows, UnreadableError
from newsdata.readers.source import Source

BATCH = 50_000
# The line numbers' column, under a name that no header has.
LINE = "\0line"
# Stands in a cell for a list or an object, which is an error only in a column that is used.
NESTED = "\0nested"

log = logging.getLogger(__name__)


def read_fields(source: Source, options: ReadOptions) -> Rows:
    problems: list[Problem] = []
    table = FORMATS[source.suffix](source, options, problems)
    header = [column for column in table.columns if column != LINE]
    if table.is_empty():
        return Rows(source.name, pl.DataFrame(schema={"line": pl.Int64}), problems)
    if not (matched := recognise(header, options.columns)):
        raise no_fields(header)
    _check_choices(header, matched, options)
    table = table.with_columns(
        as_text(table[column]) for column in {c for columns in matched.values() for c in columns}
    )
    matched = {field: _agreeing(table, field, columns) for field, columns in matched.items()}
    used = {column for columns in matched.values() for column in columns}
    if unused := [column for column in header if column.strip() and column not in used]:
        log.info("%s: columns not used: %s.", source.name, ", ".join(unused))
    fields = {field: pl.coalesce(table[c] for c in columns) for field, columns in matched.items()}
    rows = Rows(source.name, table.select(line=LINE, **fields), problems)
    rows.headers = {field: columns[0] for field, columns in matched.items()}
    for field in matched:
        cause = f"{field} is a list or an object, not text. To leave it out, pass --column {field}="
        rows.refuse(pl.col(field) == NESTED, cause)
    return rows


def _check_choices(header: list[str], matched: dict[str, list[str]], options: ReadOptions) -> None:
    """A choice that matches no column is a slip, unless it is for the other kind of table."""
    of_clicks = "user_id" in matched
    for field, column in options.columns.items():
        applies = of_clicks == (field in ("user_id", "article_id", "time", "clicked"))
        if column and applies and fold(column) not in map(fold, header):
            raise UnreadableError(
                f"has no column '{column}'. Its columns are: {', '.join(header)}."
            )


def _agreeing(table: pl.DataFrame, field: str, columns: list[str]) -> list[str]:
    """Several columns may fill a field if no row has two values for it."""
    cells = table[columns]
    values = pl.concat_list(pl.all()).list.drop_nulls().list.n_unique()
    if len(columns) == 1 or not cells.select((values > 1).any()).item():
        return columns
    if _split_time(cells):
        raise UnreadableError(
            "has the date in one column and the time of day in another. Join them in one column, "
            f"or take the date alone with --column {field}=date."
        )
    if fold(columns[0]) == fold(field):
        return columns[:1]
    raise UnreadableError(
        f"both '{columns[0]}' and '{columns[1]}' could be the {field}. "
        f"Choose with --column {field}=NAME."
    )


def _split_time(cells: pl.DataFrame) -> bool:
    clock = r"(?i)^\d{1,2}:\d\d(:\d\d)? ?([ap]m)?$"
    return any(fold(c.name) == "time" and c.str.contains(clock).any() for c in cells)


def as_text(column: pl.Series) -> pl.Series:
    """A column as it would be typed, with null for a blank cell."""
    if column.dtype.is_nested():
        return column.is_not_null().replace_strict({True: NESTED, False: None})
    if isinstance(column.dtype, pl.Datetime):
        column = column.dt.cast_time_unit("us").dt.to_string("iso:strict")
    elif column.dtype.is_float():
        # pandas stores whole numbers as floats as soon as one is missing.
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String)
    return text.set((text.str.strip_chars() == "").fill_null(False), None)


def _parquet(source: Source, options: ReadOptions, problems: list[Problem]) -> pl.DataFrame:
    return read_parquet(source).with_row_index(LINE, offset=1)


def _json_lines(source: Source, options: ReadOptions) -> Iterator[Record | Problem]:
    for number, line in enumerate(source.lines(options.encoding), 1):
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        if number == 1 and (line == "{" or re.match(r"\[\s*(\{|$)", line)):
            raise UnreadableError(
                "is one JSON document, not JSON Lines. Write one object on each line, "
                "as `jq -c '.[]'` does."
            )
        try:
            record = json.loads(line, parse_int=str, parse_float=_number, parse_constant=_nothing)
            if not isinstance(record, dict):
                yield Problem(source.name, number, "is not a JSON object.")
                continue
            cells = {key: _cell(value) for key, value in record.items()}
            "".join([*cells, *filter(None, cells.values())]).encode()
            yield number, cells
        except json.JSONDecodeError as error:
            yield Problem(source.name, number, f"is not JSON: {error.msg}: column {error.colno}.")
        except UnicodeEncodeError:
            yield Problem(
                source.name, number, "has half of a \\u surrogate pair, which is no text."
            )
        except RecursionError:
            yield Problem(source.name, number, "is nested too deeply.")


def _number(text: str) -> str:
    return text.removesuffix(".0")


def _nothing(constant: str) -> None:
    """Python and pandas write NaN for a missing value."""


def _cell(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is None or isinstance(value, str) else NESTED


Format = Callable[[Source, ReadOptions, list[Problem]], pl.DataFrame]


def _from_records(reader: Callable[[Source, ReadOptions], Iterator[Record | Problem]]) -> Format:
    def read(source: Source, options: ReadOptions, problems: list[Problem]) -> pl.DataFrame:
        batches = [pl.DataFrame(schema={LINE: pl.Int64})]
        items = reader(source, options)
        while batch := list(islice(items, BATCH)):
            problems += [item for item in batch if isinstance(item, Problem)]
            records = [item for item in batch if not isinstance(item, Problem)]
            names = dict.fromkeys(name for _, cells in records for name in cells)
            columns = [pl.Series(n, [c.get(n) for _, c in records], pl.String) for n in names if n]
            lines = pl.Series(LINE, [line for line, _ in records], pl.Int64)
            batches.append(pl.DataFrame([lines, *columns]))
        return pl.concat(batches, how="diagonal")

    return read


FORMATS: dict[str, Format] = {
    ".csv": _from_records(read_delimited),
    ".tsv": _from_records(read_delimited),
    ".jsonl": _from_records(_json_lines),
    ".ndjson": _from_records(_json_lines),
    ".json": _from_records(_json_lines),
    ".parquet": _parquet,
}
