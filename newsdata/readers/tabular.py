"""Any table format, as one table of text with a `line` column and a column for each field."""

import logging
from collections.abc import Iterator
from itertools import islice

import polars as pl

from newsdata.readers import limits
from newsdata.readers.columns import fold, may_be_used, recognise
from newsdata.readers.headers import no_fields, too_wide
from newsdata.readers.results import NESTED, Problem, ReadOptions, Record, Rows, UnreadableError

BATCH = 50_000
LINE = "line"
CLOCK = r"(?i)^\s*\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?([a-z]{1,4}|[+-][\d:]+)?\s*$"
COLUMNS_SHOWN = 30

log = logging.getLogger(__name__)


def from_records(
    file: str, items: Iterator[Record | Problem], options: ReadOptions, unit: str = "line"
) -> Rows:
    batches, problems = [pl.DataFrame(schema={LINE: pl.Int64})], []
    places: dict[str, str] = {}
    while batch := list(islice(items, BATCH)):
        problems += [item for item in batch if isinstance(item, Problem)]
        records = [item for item in batch if not isinstance(item, Problem)]
        names = dict.fromkeys(name for _, cells in records for name in cells if name)
        for name in names:
            places.setdefault(name, str(len(places)))
        if len(places) > limits.COLUMNS:
            raise too_wide()
        used = [name for name in names if may_be_used(name, options.columns)]
        columns = [pl.Series(places[n], [c.get(n) for _, c in records], pl.String) for n in used]
        lines = pl.Series(LINE, [line for line, _ in records], pl.Int64)
        batches.append(pl.DataFrame([lines, *columns]))
    rows = Rows(file, pl.concat(batches, how="diagonal"), problems, unit)
    return _as_fields(rows, places, options)


def from_frame(file: str, table: pl.DataFrame, options: ReadOptions) -> Rows:
    places = {name: str(place) for place, name in enumerate(table.columns)}
    table = pl.DataFrame([column.alias(places[column.name]) for column in table.get_columns()])
    return _as_fields(Rows(file, table.with_row_index(LINE, offset=1), [], "row"), places, options)


def _as_fields(rows: Rows, places: dict[str, str], options: ReadOptions) -> Rows:
    """The columns go by their places, since polars takes a name such as ^id$ for a pattern."""
    header = list(places)
    if rows.table.is_empty():
        rows.table = pl.DataFrame(schema={"line": pl.Int64})
        return rows
    if not (matched := recognise(header, options.columns)):
        raise no_fields(header)
    _check_choices(header, matched, options)
    fields, used = {}, set()
    for field, columns in matched.items():
        cells = [as_text(rows.table[places[column]], column) for column in columns]
        fields[field], taken = _one_column(field, columns, cells)
        rows.headers[field] = taken[0]
        used.update(taken)
    if unused := [column[:40] for column in header if column.strip() and column not in used]:
        more = ", ..." if len(unused) > COLUMNS_SHOWN else "."
        log.info("%s: columns not used: %s%s", rows.file, ", ".join(unused[:COLUMNS_SHOWN]), more)
    rows.table = pl.DataFrame({"line": rows.table[LINE], **fields})
    for field in matched:
        inner = [column for column in header if column.startswith(f"{rows.headers[field]}.")]
        choice = f"To take a part, pass --column {field}={inner[-1]}. " if inner else ""
        rows.refuse(
            pl.col(field) == NESTED,
            f"{field} is a list or an object, not text. {choice}"
            f"To leave it out, pass --column {field}=",
        )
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


def _one_column(
    field: str, names: list[str], columns: list[pl.Series]
) -> tuple[pl.Series, list[str]]:
    """A field's values, and the columns they came from. Several may fill it if they never clash."""
    if len(columns) == 1:
        return columns[0], names
    cells = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    if field in ("time", "published_at"):
        clocks = [c for c in columns if c.str.contains(CLOCK).any() and c.str.contains(CLOCK).all()]
        days = [c for c in columns if not c.str.contains(CLOCK).any()]
        if len(clocks) == len(days) == 1:
            # A spreadsheet gives a date as its midnight.
            day = days[0].str.strip_chars().str.replace(r"[ T]00:00:00(\.0+)?$", "")
            return (day + " " + clocks[0]).zip_with(clocks[0].is_not_null(), day), names
    values = pl.concat_list(pl.all()).list.drop_nulls().list.n_unique()
    if not cells.select((values > 1).any()).item():
        return cells.select(pl.coalesce(pl.all())).to_series(), names
    if fold(names[0]) == fold(field):
        return columns[0], names[:1]
    raise UnreadableError(
        f"both '{names[0]}' and '{names[1]}' could be the {field}. "
        f"Choose with --column {field}=NAME."
    )


def as_text(column: pl.Series, name: str | None = None) -> pl.Series:
    """A column as it would be typed, with null for a blank cell."""
    try:
        return _typed(column)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        cause = f"column {name or column.name} holds {column.dtype} values that are not text"
        raise UnreadableError(f"{cause}, numbers or dates.") from None


def _typed(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        return column.is_not_null().replace_strict({True: NESTED, False: None})
    if isinstance(column.dtype, pl.Datetime):
        column = column.dt.cast_time_unit("us").dt.to_string("iso:strict")
    elif column.dtype.is_float():
        # pandas stores whole numbers as floats as soon as one is missing.
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    # Fixed-width exports pad with NUL, which PostgreSQL cannot store. A space keeps the offsets.
    text = column.cast(pl.String).str.replace_all("\0", " ", literal=True)
    return text.set((text.str.strip_chars() == "").fill_null(False), None)
