"""Any table format, as batches of text with a `line` column and a column for each field.

Which column holds which field is settled over the whole file, before any batch is checked.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from newsdata import spool
from newsdata.readers import limits
from newsdata.readers.columns import CLICK_NAMES, fold, may_be_used, recognise
from newsdata.readers.headers import no_fields, too_wide
from newsdata.readers.results import NESTED, Problem, ReadOptions, Record, Rows, UnreadableError

CLOCK = r"(?i)^\s*\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?([a-z]{1,4}|[+-][\d:]+)?\s*$"
COLUMNS_SHOWN = 30

log = logging.getLogger(__name__)


@dataclass
class Table:
    file: str
    unit: str
    places: dict[str, str] = field(default_factory=dict)
    """Columns go by their places, since polars takes a name such as ^id$ for a pattern."""
    cells: spool.Spool = field(default_factory=spool.Spool)
    problems: list[Problem] = field(default_factory=list)
    fields: dict[str, tuple[list[str], pl.Expr]] = field(default_factory=dict)
    """The columns that each field is taken from, and how. Empty if there are no rows."""

    def texts(self, columns: Iterable[str]) -> Iterator[pl.DataFrame]:
        """Each batch's `line`, and these columns as text. A batch of JSON may lack some."""
        names = {self.places[name]: name for name in columns}
        for batch in self.cells:
            blank = pl.Series(dtype=pl.String).extend_constant(None, batch.height)
            texts = {
                at: as_text(batch.get_column(at, default=blank), name) for at, name in names.items()
            }
            yield pl.DataFrame({"line": batch["line"], **texts})

    def values(self, name: str) -> Iterator[pl.Series]:
        columns, value = self.fields[name]
        return (batch.select(value).to_series() for batch in self.texts(columns))

    def batches(self) -> Iterator[Rows]:
        values = {name: value for name, (_, value) in self.fields.items()}
        for batch in self.texts(name for columns, _ in self.fields.values() for name in columns):
            rows = Rows(self.file, batch.select("line", **values), self.problems, self.unit)
            for name, (columns, _) in self.fields.items():
                rows.headers[name] = columns[0]
                inner = [column for column in self.places if column.startswith(f"{columns[0]}.")]
                choice = f"To take a part, pass --column {name}={inner[-1]}. " if inner else ""
                rows.refuse(
                    pl.col(name) == NESTED,
                    f"{name} is a list or an object, not text. {choice}"
                    f"To leave it out, pass --column {name}=",
                )
            yield rows


def from_records(
    file: str, items: Iterable[Record | Problem], options: ReadOptions, unit: str = "line"
) -> Table:
    table, records, size = Table(file, unit), [], 0
    for item in items:
        if isinstance(item, Problem):
            table.problems.append(item)
            continue
        records.append(item)
        size += sum(map(len, filter(None, item[1].values())))
        if len(records) == spool.BATCH_ROWS or size > spool.BATCH_CHARACTERS:
            _add_records(table, records, options)
            records, size = [], 0
    if records:
        _add_records(table, records, options)
    return _with_fields(table, options)


def _add_records(table: Table, records: list[Record], options: ReadOptions) -> None:
    places = table.places
    names = dict.fromkeys(name for _, cells in records for name in cells if name)
    for name in names:
        places.setdefault(name, str(len(places)))
    if len(places) > limits.COLUMNS:
        raise too_wide()
    used = [name for name in names if may_be_used(name, options.columns)]
    columns = [pl.Series(places[n], [c.get(n) for _, c in records], pl.String) for n in used]
    lines = pl.Series("line", [line for line, _ in records], pl.Int64)
    table.cells.add(pl.DataFrame([lines, *columns]))


def from_frames(
    file: str, header: list[str], frames: Iterable[pl.DataFrame], options: ReadOptions
) -> Table:
    places = {name: str(place) for place, name in enumerate(header)}
    table, line = Table(file, "row", places), 1
    for frame in filter(len, frames):
        used = [column for column in frame if may_be_used(column.name, options.columns)]
        lines = pl.int_range(line, line := line + frame.height, eager=True).alias("line")
        table.cells.add(pl.DataFrame([lines, *(c.alias(places[c.name]) for c in used)]))
    return _with_fields(table, options)


def _with_fields(table: Table, options: ReadOptions) -> Table:
    if not table.cells:
        return table
    header = list(table.places)
    if not (matched := recognise(header, options.columns)):
        raise no_fields(header)
    _check_choices(header, matched, options)
    table.fields = {name: _source_of(name, columns, table) for name, columns in matched.items()}
    used = {column for columns, _ in table.fields.values() for column in columns}
    if unused := [column[:40] for column in header if column.strip() and column not in used]:
        more = ", ..." if len(unused) > COLUMNS_SHOWN else "."
        log.info("%s: columns not used: %s%s", table.file, ", ".join(unused[:COLUMNS_SHOWN]), more)
    return table


def _check_choices(header: list[str], matched: dict[str, list[str]], options: ReadOptions) -> None:
    """A choice that matches no column is a slip, unless it is for the other kind of table."""
    for name, column in options.columns.items():
        applies = ("user_id" in matched) == (name in CLICK_NAMES)
        if column and applies and fold(column) not in map(fold, header):
            raise UnreadableError(
                f"has no column '{column}'. Its columns are: {', '.join(header)}."
            )


def _source_of(name: str, columns: list[str], table: Table) -> tuple[list[str], pl.Expr]:
    """The columns that give a field, and how. Several may fill it if they never clash."""
    cells = [pl.col(table.places[column]) for column in columns]
    if len(columns) == 1:
        return columns, cells[0]
    if name in ("time", "published_at") and (joined := _day_and_clock(columns, table)) is not None:
        return columns, joined
    clash = (pl.concat_list(cells).list.drop_nulls().list.n_unique() > 1).any()
    if not any(batch.select(clash).item() for batch in table.texts(columns)):
        return columns, pl.coalesce(cells)
    if fold(columns[0]) == fold(name):
        return columns[:1], cells[0]
    raise UnreadableError(
        f"both '{columns[0]}' and '{columns[1]}' could be the {name}. "
        f"Choose with --column {name}=NAME."
    )


def _day_and_clock(columns: list[str], table: Table) -> pl.Expr | None:
    """The two joined, if one of these columns holds only times of day and one holds none."""
    is_clock = pl.exclude("line").str.contains(CLOCK)
    kinds = pl.concat(batch.select(is_clock).unique() for batch in table.texts(columns))
    clocks = [pl.col(kind.name) for kind in kinds if kind.any() and kind.all()]
    days = [pl.col(kind.name) for kind in kinds if not kind.any()]
    if not len(clocks) == len(days) == 1:
        return None
    # A spreadsheet gives a date as its midnight.
    day = days[0].str.strip_chars().str.replace(r"[ T]00:00:00(\.0+)?$", "")
    return pl.coalesce(day + " " + clocks[0], day)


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
