"""A table as its file has it: batches of cells that wait on disk, and are read back as text.

This also undoes what spreadsheets, pandas and trackers do to ids and missing values.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from newsdata import spool
from newsdata.readers import limits
from newsdata.readers.results import NESTED, NumberedRows, Problem, ReadOptions, UnreadableError
from newsdata.readers.tabular.columns import (
    article_columns,
    may_be_used,
    recognise_header,
    too_wide_error,
)

# A long number as a spreadsheet rounds it, such as 1.23457E+18.
ROUNDED = r"^\d([.,]\d+)?E\+\d\d$"
# What programs write where there is no value.
NO_VALUE = [
    *("null", "none", "nil", "nan", "na", "n/a", "<na>", "nat", "\\n", "-", "undefined", "false"),
    *("(not set)", "(none)", "(null)", "(other)", "[object object]"),
]


class FieldSource(NamedTuple):
    """The columns that a field is read from, and the expression that reads it from them."""

    columns: list[str]
    value: pl.Expr


@dataclass
class RawTable:
    file: str
    unit: str
    # A name cannot be the key itself, since polars takes a name such as ^id$ for a pattern.
    columns: dict[str, str] = field(default_factory=dict)
    """For each column's name, its key in `cells`: its position, as text."""
    cells: spool.Spool = field(default_factory=spool.Spool)
    problems: list[Problem] = field(default_factory=list)
    fields: dict[str, FieldSource] = field(default_factory=dict)
    """How each field is read. `fields.py` fills this in."""
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def add_columns(self, names: list[str], options: ReadOptions) -> list[str]:
        """Register a batch's columns, and return those whose cells are worth keeping."""
        for name in names:
            self.columns.setdefault(name, str(len(self.columns)))
        if len(self.columns) > limits.COLUMNS:
            raise too_wide_error()
        articles = article_columns(names, options.columns)
        is_log = "title" not in articles and "user_id" in recognise_header(names, options.columns)
        if "body" in articles or is_log:
            return [name for name in names if may_be_used(name, options.columns)]
        # No column is named as the body, so any of them may turn out to hold it.
        return names

    def cell(self, column: str) -> pl.Expr:
        return pl.col(self.columns[column])

    def distinct(self, column: str, value: pl.Expr) -> pl.Series:
        """The distinct results of an expression over one column, without null."""
        found = (batch.select(value.unique()).to_series() for batch in self.texts([column]))
        return pl.concat(found).unique().drop_nulls()

    def texts(self, columns: Iterable[str]) -> Iterator[pl.DataFrame]:
        """Each batch's `line`, and these columns as text. A column that a batch lacks is null."""
        names = {self.columns[name]: name for name in columns}
        for batch in self.cells:
            blank = pl.Series(dtype=pl.String).extend_constant(None, batch.height)
            texts = {
                key: as_text(batch.get_column(key, default=blank), name)
                for key, name in names.items()
            }
            yield pl.DataFrame({"line": batch["line"], **texts})

    def values(self, name: str) -> Iterator[pl.Series]:
        """One field's values, batch by batch."""
        columns, value = self.fields[name]
        return (batch.select(value).to_series() for batch in self.texts(columns))

    def rows(self, frame: pl.DataFrame) -> NumberedRows:
        """A frame whose refused and skipped rows are reported with those of this table."""
        return NumberedRows(self.file, frame, self.problems, self.unit, skipped=self.skipped)

    def batches(self) -> Iterator[NumberedRows]:
        """Each batch, with a column for each field. Rows with a nested value are refused."""
        values = {name: value for name, (_, value) in self.fields.items()}
        for batch in self.texts(name for columns, _ in self.fields.values() for name in columns):
            rows = self.rows(batch.select("line", **values))
            for name, (columns, _) in self.fields.items():
                rows.headers[name] = columns[0]
                inner = [column for column in self.columns if column.startswith(f"{columns[0]}.")]
                choice = f"To take a part, pass --column {name}={inner[-1]}. " if inner else ""
                rows.refuse(
                    pl.col(name) == NESTED,
                    f"{name} is a list or an object, not text. {choice}"
                    f"To leave it out, pass --column {name}=",
                )
            yield rows


def as_text(column: pl.Series, name: str | None = None) -> pl.Series:
    """A column as text, with null for a blank cell."""
    try:
        if column.dtype.is_nested():
            return column.is_not_null().replace_strict({True: NESTED, False: None})
        text = column
        if isinstance(column.dtype, pl.Datetime):
            text = column.dt.cast_time_unit("us").dt.to_string("iso:strict")
        elif column.dtype.is_float():
            # pandas stores whole numbers as floats as soon as one is missing.
            text = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        # Fixed-width exports pad with NUL, which PostgreSQL cannot store. A space keeps offsets.
        text = text.cast(pl.String).str.replace_all("\0", " ", literal=True)
        return text.set((text.str.strip_chars() == "").fill_null(False), None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        cause = f"column {name or column.name} holds {column.dtype} values that are not text"
        raise UnreadableError(f"{cause}, numbers or dates.") from None


def without_placeholders(placeholders: list[str], cell: pl.Expr) -> pl.Expr:
    """The cell, or null if it is one of the placeholders."""
    return pl.when(~cell.str.strip_chars().str.to_lowercase().is_in(placeholders)).then(cell)


def trim_cells(rows: NumberedRows) -> None:
    """Strip the spaces around cells, and refuse rows whose id a spreadsheet has rounded."""
    # The body keeps its spaces, so that exported offsets also fit the user's copy of the text.
    texts = pl.selectors.string() - pl.selectors.by_name("body", require_all=False)
    rows.table = rows.table.with_columns(texts.str.strip_chars())
    for name in [name for name in ("id", "user_id", "article_id") if name in rows.table]:
        cause = "a spreadsheet has rounded the id {}. Export that column as text."
        rows.refuse(pl.col(name).str.contains(ROUNDED), pl.format(cause, name))


def are_floats(batches: Iterable[pl.Series]) -> bool:
    """Whether all numeric ids end in `.0`, as pandas writes them when one is missing.

    If the column also has 101.5 or 101, then 101.0 is a different id and must stay as it is.
    """
    found = False
    for ids in batches:
        numbers = ids.filter(ids.str.contains(r"^[\d.]+$"))
        if not numbers.str.contains(r"^\d+\.0$").all():
            return False
        found = found or not numbers.is_empty()
    return found
