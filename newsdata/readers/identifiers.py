"""Ids in a table, and what spreadsheets, pandas and trackers do to them."""

from collections.abc import Iterable

import polars as pl

from newsdata.readers.results import Rows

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


def trim_cells(rows: Rows) -> None:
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
