"""MERGED: write one docstring.

Ids in a table, and what spreadsheets, pandas and trackers do to them.

Any table format, as batches of text with a `line` column and a column for each field.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from newsdata import spool
from newsdata.readers import limits
from newsdata.readers.results import (
    NESTED,
    NumberedRows,
    Problem,
    ReadOptions,
    UnreadableError,
)
from newsdata.readers.tabular.columns import (
    article_columns,
    may_be_used,
    recognise,
    too_wide,
)

# What a spreadsheet makes of a long number.
ROUNDED = r"^\d([.,]\d+)?E\+\d\d$"
# What programs write where there is no value.
NO_VALUE = [
    *("null", "none", "nil", "nan", "na", "n/a", "<na>", "nat", "\\n", "-", "undefined", "false"),
    *("(not set)", "(none)", "(null)", "(other)", "[object object]"),
]
# Zero is not here: in a data set that numbers its readers, it is the first.
NO_READER = [
    *NO_VALUE,
    *("anonymous", "(anonymous)", "anon", "guest", "unknown", "(unknown)", "not set", "-1"),
    "00000000-0000-0000-0000-000000000000",
]
# Joomla writes * for any language, and Drupal the ISO 639 codes for unknown, none and several.
NO_LANGUAGE = [*NO_VALUE, "*", "und", "zxx", "mul", "unknown"]


def without(placeholders: list[str], cell: pl.Expr) -> pl.Expr:
    return pl.when(~cell.str.strip_chars().str.to_lowercase().is_in(placeholders)).then(cell)


def trim_cells(rows: NumberedRows) -> None:
    # The body keeps its spaces, so that offsets into it hold for the user's copy too.
    texts = pl.selectors.string() - pl.selectors.by_name("body", require_all=False)
    rows.table = rows.table.with_columns(texts.str.strip_chars())
    for name in [name for name in ("id", "user_id", "article_id") if name in rows.table]:
        cause = "a spreadsheet has rounded the id {}. Export that column as text."
        rows.refuse(pl.col(name).str.contains(ROUNDED), pl.format(cause, name))


def are_floats(batches: Iterable[pl.Series]) -> bool:
    """Whether a column's ids are whole numbers written as 101.0, as pandas does if one is missing.

    Beside an id such as 101.5 or 101, 101.0 is an id of its own.
    """
    found = False
    for ids in batches:
        numbers = ids.filter(ids.str.contains(r"^[\d.]+$"))
        if not numbers.str.contains(r"^\d+\.0$").all():
            return False
        found = found or not numbers.is_empty()
    return found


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

    def batches(self) -> Iterator[NumberedRows]:
        values = {name: value for name, (_, value) in self.fields.items()}
        for batch in self.texts(name for columns, _ in self.fields.values() for name in columns):
            rows = NumberedRows(self.file, batch.select("line", **values), self.problems, self.unit)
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


def add_columns(table: Table, names: Iterable[str]) -> None:
    for name in names:
        table.places.setdefault(name, str(len(table.places)))
    if len(table.places) > limits.COLUMNS:
        raise too_wide()


def columns_to_keep(names: list[str], options: ReadOptions) -> list[str]:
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
