"""Tables of articles or of clicks, checked row by row."""

import hashlib
from collections.abc import Iterator

import polars as pl

from newsdata.languages import language_code
from newsdata.readers.dates import parse_dates
from newsdata.readers.results import Articles, Part, ReadOptions, Rows, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.tabular import read_fields
from newsdata.tables import CLICKS, MAX_ARTICLE_CHARACTERS, TEXT_FIELDS, Log

MAX_ID_CHARACTERS = 2_000


def read_table(source: Source, options: ReadOptions) -> Iterator[Part]:
    rows = read_fields(source, options)
    if not rows.table.is_empty():
        # The body stays as given, so that offsets into it hold for the user's copy too.
        rows.table = rows.table.with_columns(pl.exclude("line", "body").str.strip_chars())
        if "user_id" in rows.table:
            yield Log(options.log or source.plain_name.stem, clicks=_clicks(rows, options))
        else:
            yield Articles(as_articles(rows, options))
    elif not rows.problems:
        raise UnreadableError("has no rows.")
    yield from rows.sorted_problems()


def check_articles(rows: Rows) -> pl.DataFrame:
    """The rows that are valid articles, one for each id."""
    texts = [pl.col(name) for name in TEXT_FIELDS if name in rows.table]
    needed = [pl.col(name).is_null() for name in ("title", "body") if name in rows.table]
    rows.refuse(pl.all_horizontal(needed), "has neither a title nor a body.")
    rows.refuse(
        pl.sum_horizontal(text.str.len_chars() for text in texts) > MAX_ARTICLE_CHARACTERS,
        f"is past the limit of {MAX_ARTICLE_CHARACTERS:,} characters for an article.",
    )
    rows.refuse(
        pl.col("id").str.len_chars() > MAX_ID_CHARACTERS,
        f"has an id past the limit of {MAX_ID_CHARACTERS:,} characters.",
    )
    rows.one_for_each("id")
    return rows.table.drop("line")


def as_articles(rows: Rows, options: ReadOptions) -> pl.DataFrame:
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
    ids = pl.Series([_id(row) for row in rows.table.iter_rows(named=True)], dtype=pl.String)
    rows.table = rows.table.with_columns(id=ids)
    return check_articles(rows)


def _id(row: dict[str, object]) -> str:
    """The id given, or a digest of the URL, so that a correction finds it, or else of the text."""
    if row.get("id"):
        return str(row["id"])
    names = ["url"] if row.get("url") else [*TEXT_FIELDS, "published_at", "source"]
    content = "\0".join(str(row.get(name) or "").strip() for name in names)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _clicks(rows: Rows, options: ReadOptions) -> pl.DataFrame:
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
    return rows.table.select(*CLICKS)
