"""Any table format, as batches of text with a `line` column and a column for each field."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from newsdata import spool
from newsdata.readers import limits
from newsdata.readers.columns import WRAPPERS, article_columns, may_be_used, recognise
from newsdata.readers.headers import too_wide
from newsdata.readers.json_cells import cells_of
from newsdata.readers.results import NESTED, Problem, ReadOptions, Record, Rows, UnreadableError


@dataclass
class Table:
    file: str
    unit: str
    places: dict[str, str] = field(default_factory=dict)
    """Columns go by their places, since polars takes a name such as ^id$ for a pattern."""
    cells: spool.Spool = field(default_factory=spool.Spool)
    problems: list[Problem] = field(default_factory=list)
    fields: dict[str, tuple[list[str], pl.Expr]] = field(default_factory=dict)
    """The columns that each field is taken from, and how. `fields.py` settles them."""
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def cell(self, column: str) -> pl.Expr:
        return pl.col(self.places[column])

    def distinct(self, column: str, value: pl.Expr) -> pl.Series:
        """The different results of an expression over one column, without null."""
        found = (batch.select(value.unique()).to_series() for batch in self.texts([column]))
        return pl.concat(found).unique().drop_nulls()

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
            rows.skipped = self.skipped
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
    return table


def _add_records(table: Table, records: list[Record], options: ReadOptions) -> None:
    places = table.places
    names = dict.fromkeys(name for _, cells in records for name in cells if name)
    _place(table, names)
    used = _worth_keeping(list(names), options)
    columns = [pl.Series(places[n], [c.get(n) for _, c in records], pl.String) for n in used]
    lines = pl.Series("line", [line for line, _ in records], pl.Int64)
    table.cells.add(pl.DataFrame([lines, *columns]))


def from_frames(file: str, frames: Iterable[pl.DataFrame], options: ReadOptions) -> Table:
    table, line = Table(file, "row"), 1
    for frame in filter(len, frames):
        columns = {c.name: c for column in frame for c in _flattened(column, options)}
        _place(table, columns)
        used = [
            columns[name].alias(table.places[name])
            for name in _worth_keeping(list(columns), options)
            if columns[name].dtype == pl.String or may_be_used(name, options.columns)
        ]
        lines = pl.int_range(line, line := line + frame.height, eager=True).alias("line")
        table.cells.add(pl.DataFrame([lines, *used]))
    return table


def _flattened(column: pl.Series, options: ReadOptions) -> list[pl.Series]:
    """A column of structs or lists is read as JSON's objects and arrays are, if it is of use."""
    name = column.name
    inner = [f"{name}.{part.name}" for part in getattr(column.dtype, "fields", [])]
    wanted = name in WRAPPERS or any(may_be_used(n, options.columns) for n in [name, *inner])
    if not (column.dtype.is_nested() and wanted):
        return [column]
    rows = [cells_of({name: value}) for value in column.to_list()]
    names = dict.fromkeys(name for row in rows for name in row)
    if len(names) > limits.COLUMNS:
        raise too_wide()
    return [pl.Series(name, [row.get(name) for row in rows], pl.String) for name in names]


def _place(table: Table, names: Iterable[str]) -> None:
    for name in names:
        table.places.setdefault(name, str(len(table.places)))
    if len(table.places) > limits.COLUMNS:
        raise too_wide()


def _worth_keeping(names: list[str], options: ReadOptions) -> list[str]:
    """Where no column is named as the body, any may turn out to hold it."""
    articles = article_columns(names, options.columns)
    is_log = "title" not in articles and "user_id" in recognise(names, options.columns)
    if "body" in articles or is_log:
        return [name for name in names if may_be_used(name, options.columns)]
    return names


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
