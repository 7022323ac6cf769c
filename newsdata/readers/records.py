"""Tables of articles or of clicks, checked row by row."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from newsdata.languages import language_code
from newsdata.readers import limits
from newsdata.readers.dates import date_order, parse_dates
from newsdata.readers.results import (
    Batches,
    Part,
    Problem,
    ReadOptions,
    Record,
    Rows,
    UnreadableError,
    in_order,
)
from newsdata.readers.source import Source
from newsdata.readers.tabular import Table, from_records
from newsdata.spool import Spool
from newsdata.tables import CLICKS, MAX_ARTICLE_CHARACTERS, TEXT_FIELDS, Log

LOGIN = r"^([A-Za-z][A-Za-z0-9+.-]*://)[^/?#]*@"
# What a spreadsheet makes of a long number.
ROUNDED = r"^\d([.,]\d+)?E\+\d\d$"


def read_records(
    source: Source, records: Iterable[Record | Problem], options: ReadOptions, unit: str = "line"
) -> Iterator[Part]:
    """All that follows once a file is cut into rows of named cells."""
    table = from_records(source.name, records, options, unit)
    return read_table(table, source.plain_name.stem, options)


def read_table(table: Table, log: str, options: ReadOptions) -> Iterator[Part]:
    """A table's articles, or its clicks as a log of that name. Nothing comes of a refused one."""
    if not (table.cells or table.problems):
        raise UnreadableError("has no rows.")
    for name in table.fields.keys() & {"time", "published_at"}:
        order = date_order(table.values(name), table.fields[name][0][0], options)
        options = replace(options, date_order=order)
    if "user_id" in table.fields:
        clicks = [as_clicks(_trimmed(rows), options) for rows in table.batches()]
        yield Log(options.log or log, clicks=pl.concat(clicks))
    elif table.fields:
        yield _articles(table, options)
    yield from in_order(table.problems, table.unit)


def _trimmed(rows: Rows) -> Rows:
    # The body stays as given, so that offsets into it hold for the user's copy too.
    rows.table = rows.table.with_columns(pl.exclude("line", "body").str.strip_chars())
    for name in [name for name in ("id", "user_id", "article_id") if name in rows.table]:
        cause = "a spreadsheet has rounded the id {}. Export that column as text."
        rows.refuse(pl.col(name).str.contains(ROUNDED), pl.format(cause, name))
    return rows


def _articles(table: Table, options: ReadOptions) -> Batches:
    """Of each row only its id and a hash stay in memory, to find an id that comes again."""
    checked, keys = Spool(), []
    for rows in table.batches():
        _read_fields(_trimmed(rows), options)
        _refuse_invalid(rows)
        checked.add(rows.table)
        keys.append(rows.table.select("line", "id", text=pl.struct(pl.exclude("line")).hash()))
    latest = Rows(table.file, pl.concat(keys), table.problems, table.unit)
    latest.one_for_each("id")
    kept = pl.col("line").is_in(latest.table["line"].implode())
    return Batches(batch.filter(kept).drop("line") for batch in checked)


def as_articles(rows: Rows, options: ReadOptions) -> pl.DataFrame:
    """Rows of text as valid articles, one for each id."""
    _read_fields(rows, options)
    return check_articles(rows)


def check_articles(rows: Rows) -> pl.DataFrame:
    """The rows that are valid articles, one for each id."""
    _refuse_invalid(rows)
    rows.one_for_each("id")
    return rows.table.drop("line")


def _refuse_invalid(rows: Rows) -> None:
    texts = [pl.col(name) for name in TEXT_FIELDS if name in rows.table]
    needed = [pl.col(name).is_null() for name in ("title", "body") if name in rows.table]
    rows.refuse(pl.all_horizontal(needed), "has neither a title nor a body.")
    rows.refuse(
        pl.sum_horizontal(text.str.len_chars() for text in texts) > MAX_ARTICLE_CHARACTERS,
        f"is past the limit of {MAX_ARTICLE_CHARACTERS:,} characters of text.",
    )
    for name, called in (("id", "an id"), ("category", "a category")):
        if name in rows.table:
            rows.refuse(
                pl.col(name).str.len_chars() > limits.ID_CHARACTERS,
                f"has {called} past the limit of {limits.ID_CHARACTERS:,} characters.",
            )


def _read_fields(rows: Rows, options: ReadOptions) -> None:
    # These are compared as wholes, so a no-break space must not make a second category.
    names = pl.selectors.by_name("category", "source", require_all=False)
    rows.table = rows.table.with_columns(names.str.replace_all(r"\s+", " "))
    if "url" in rows.table:
        rows.table = rows.table.with_columns(pl.col("url").str.replace(LOGIN, "$1"))
    if "published_at" in rows.table:
        parse_dates(rows, "published_at", options)
    if "language" in rows.table:
        codes = {name: language_code(name) for name in rows.table["language"].drop_nulls().unique()}
        code = pl.col("language").replace_strict(codes, default=None, return_dtype=pl.String)
        rows.refuse(
            pl.col("language").is_not_null() & code.is_null(),
            pl.format("language '{}' is not a code such as en or pt-BR.", "language"),
        )
        rows.table = rows.table.with_columns(code)
    if "id" not in rows.table or rows.table["id"].has_nulls():
        ids = [_id(row) for row in rows.table.iter_rows(named=True)]
        rows.table = rows.table.with_columns(id=pl.Series(ids, dtype=pl.String))


def _id(row: dict[str, object]) -> str:
    """The id given, or a digest of the URL, so that a correction finds it, or else of the text."""
    if row.get("id"):
        return str(row["id"])
    names = ["url"] if row.get("url") else [*TEXT_FIELDS, "published_at", "source"]
    return digest("\0".join(str(row.get(name) or "").strip() for name in names))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def as_clicks(rows: Rows, options: ReadOptions) -> pl.DataFrame:
    if "time" not in rows.table:
        raise UnreadableError("has clicks with no time. Name its column with --column time=NAME.")
    if "clicked" in rows.table:
        rows.refuse(
            pl.col("clicked").str.to_lowercase().is_in(["0", "false", "no"]),
            "is marked as not clicked, and a table of clicks holds clicks alone.",
        )
    parse_dates(rows, "time", options)
    for name in CLICKS:
        rows.refuse(pl.col(name).is_null(), f"has no {name}.")
    rows.refuse(
        pl.max_horizontal(pl.col("user_id", "article_id").str.len_chars()) > limits.ID_CHARACTERS,
        f"has an id past the limit of {limits.ID_CHARACTERS:,} characters.",
    )
    return rows.table.select(*CLICKS)
