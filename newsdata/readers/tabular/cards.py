"""Reading a table's card fields: picture, authors, tags, flags and time of expiry.

These never cost a row. A value that cannot be read is left out, and a note says so.
"""

from collections import Counter
from contextlib import suppress
from functools import cache, partial
from itertools import chain

import polars as pl

from newsdata.readers.card_values import Reading, read_card_value
from newsdata.readers.dates import date_order
from newsdata.readers.markup import without_markup
from newsdata.readers.results import DATE_ORDERS, NESTED, NumberedRows, ReadOptions, UnreadableError
from newsdata.readers.tabular.columns import WHOLE_LIST, card_columns
from newsdata.readers.tabular.publication import members_only
from newsdata.readers.tabular.table import NO_VALUE, FieldSource, RawTable, without_placeholders
from newsdata.tables import ARTICLES, CARD_FIELDS, FLAG_FIELDS, LIST_FIELDS

# Stands for a nested value that has no text, since `NESTED` would refuse the row.
OBJECT = '{"…": …}'
ONLY_NUMBERS = r"""^[\d\s,;|.\[\]{}"']*$"""
# In a column of flags, `false` is a value.
NO_FLAG = [word for word in NO_VALUE if word != "false"]


def add_card_fields(table: RawTable, options: ReadOptions) -> None:
    """Add the card fields that the columns give to `table.fields`."""
    for field, matched in card_columns(table.columns, options.columns).items():
        columns = []
        for column in matched:
            # A list is read whole, if the file's format has lists.
            forms = [name for name in (column + WHOLE_LIST, column) if name in table.columns]
            if _is_usable(table, field, forms[0], chosen=field in options.columns):
                columns += forms
        if columns:
            placeholders = NO_FLAG if field in FLAG_FIELDS else NO_VALUE
            cells = [without_placeholders(placeholders, table.cell(column)) for column in columns]
            texts = [pl.when(cell != NESTED).then(cell) for cell in cells]
            objects = pl.when(pl.any_horizontal(cell == NESTED for cell in cells))
            value = pl.coalesce(*texts, objects.then(pl.lit(OBJECT)))
            table.fields[field] = FieldSource(columns, value)
    if options.columns.get("paywall") == "" and (members := members_only(table)):
        stated = table.fields.get("paywalled", FieldSource([], pl.lit(None)))
        value = pl.when(members.value).then(pl.lit("yes")).otherwise(stated.value)
        table.fields["paywalled"] = FieldSource([*stated.columns, *members.columns], value)


def _is_usable(table: RawTable, field: str, column: str, chosen: bool) -> bool:
    """False for a column of a picture's bytes, or of the numbers that stand for authors or tags."""
    try:
        numbers = table.distinct(column, table.cell(column).str.contains(ONLY_NUMBERS))
    except UnreadableError:
        return False
    return chosen or field not in ("image_url", *LIST_FIELDS) or numbers.to_list() != [True]


class CardReader:
    """Parses the card fields of a table's batches, and counts what it could not read."""

    def __init__(self, table: RawTable, options: ReadOptions) -> None:
        self._table = table
        orders = _expiry_date_orders(table, options)
        self._read = partial(read_card_value, date_orders=orders, timezone=options.timezone)
        self._counts = Counter[str]()
        self._first: dict[str, str] = {}

    def parse(self, rows: NumberedRows) -> None:
        """Parse the fields. If a value is unreadable, the column `unread` names its field."""
        unread: list[list[str]] = [[] for _ in range(rows.table.height)]
        for field in [field for field in CARD_FIELDS if field in rows.table]:
            readings = self._readings(field, rows.table)
            for index, (value, problem) in enumerate(readings):
                if problem:
                    self._counts[field] += 1
                    where = f"{rows.unit} {rows.table['line'][index]}"
                    self._first.setdefault(field, f"{where}: {field} {problem}")
                    unread[index] += [field] * (value is None)
            values = pl.Series(field, [reading.value for reading in readings], ARTICLES[field])
            rows.table = rows.table.with_columns(values)
        if any(unread):
            rows.table = rows.table.with_columns(pl.Series("unread", unread, pl.List(pl.String)))

    def notes(self) -> list[str]:
        return [
            f"{self._table.file}, {self._first[field]} The article is read without that part."
            + f" So are {count - 1:,} more." * (count > 1)
            + f" To use another column, pass --column {field}=NAME."
            for field, count in self._counts.items()
        ]

    def _readings(self, field: str, table: pl.DataFrame) -> list[Reading]:
        texts = without_markup(table[field]) if field in LIST_FIELDS else table[field]
        needs_url = field == "image_url" and "url" in table
        urls = table["url"].to_list() if needs_url else [None] * table.height

        @cache
        def read(text: str | None, url: str | None) -> Reading:
            if text == OBJECT:
                return Reading(None, "is a list or an object with no text in it.")
            return self._read(field, text, url) if text else Reading(None)

        return list(map(read, texts, urls))


def _expiry_date_orders(table: RawTable, options: ReadOptions) -> list[str]:
    """The order of day and month that the column shows, or else `published_at`. In doubt, both."""
    if "expires_at" in table.fields:
        for fields in (["expires_at"], table.fields.keys() & {"expires_at", "published_at"}):
            with suppress(UnreadableError):
                return [date_order(chain(*map(table.values, fields)), "expires_at", options)]
    return list(DATE_ORDERS)
