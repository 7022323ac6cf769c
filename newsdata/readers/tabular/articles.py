"""Tables of articles, checked row by row, and the way in for every table."""

import hashlib
from collections.abc import Container, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from newsdata.readers import limits
from newsdata.readers.dates import parse_dates
from newsdata.readers.markup import without_markup
from newsdata.readers.results import (
    ArticleBatches,
    NumberedRows,
    ReadOptions,
    UnreadableError,
)
from newsdata.readers.tabular.columns import is_usual
from newsdata.readers.tabular.publication import NOT_DUE
from newsdata.readers.tabular.table import Table, are_floats, trim_cells
from newsdata.spool import Spool
from newsdata.tables import MAX_ARTICLE_CHARACTERS, TEXT_FIELDS, TIME
from newsdata.text import language_code

LOGIN = r"^([A-Za-z][A-Za-z0-9+.-]*://)[^/?#]*@"
HOME_PAGE = r"^\s*(https?://)?[^/?#]+/?\s*$"
# What an article with no id is known by.
IDENTITY = ("url", *TEXT_FIELDS, "published_at", "source")
# What NewsAPI and Reddit leave in place of a story.
REMOVED = ["[Removed]", "[removed]", "[deleted]"]
# `… [+2817 chars]` with any half word before it, and WordPress's `[…]` after an excerpt.
CUT_OFF = r"\s*\S*(…|\.\.\.) ?\[\+?\d+ chars\]\s*$|\s*\[\+\d+ chars\]\s*$"
EXCERPT_END = r"\s*\[(…|\.\.\.)\]$"


def read_articles(table: Table, options: ReadOptions) -> ArticleBatches:
    """Checked rows wait on disk, so that a fault at the file's end stores none of them."""
    checked, public, withdrawn = Spool(), [], []
    identity, home_pages = _identity(table, options), _shared_home_pages(table)
    floats = "id" in table.fields and are_floats(table.values("id"))
    for rows in table.batches():
        trim_cells(rows)
        if "category" in rows.table:
            # Of a JSON list of sections, the first is taken.
            rows.table = rows.table.with_columns(pl.col("category").str.replace(r"(?s)\n\n.*", ""))
        if floats:
            rows.table = rows.table.with_columns(pl.col("id").str.strip_suffix(".0"))
        _read_optional_time(rows, "revised_at", options)
        withheld = _take_withheld(rows, options)
        for part in (rows, withheld):
            _read_fields(part, options, identity, home_pages)
            _clean_texts(part)
        _hold_back(rows, options)
        _refuse_invalid(rows)
        checked.add(rows.table)
        if "withheld" in table.fields:
            public.append(rows.table.select("id"))
            withdrawn.append(withheld.table.drop("line"))
    batches = ArticleBatches(iter(checked), table.file, table.unit, notes=tuple(table.notes))
    if not withdrawn:
        return batches
    # A draft of the next version often stands beside the published one.
    gone = pl.concat(withdrawn).join(pl.concat(public), "id", how="anti", maintain_order="left")
    return replace(batches, withdrawn=gone)


def _identity(table: Table, options: ReadOptions) -> list[str]:
    """The fields that a derived id is made from.

    A column that is known only by an alias is left out, so that a new alias changes no stored id.
    But where the text itself is in such a column, all count: nothing else tells the rows apart.
    """
    present = [name for name in IDENTITY if name in table.fields]
    usual = [
        name
        for name in present
        if any(is_usual(column, name, options.columns) for column in table.fields[name][0])
    ]
    return usual if ("body" if "body" in present else "title") in usual else present


def _shared_home_pages(table: Table) -> set[str]:
    """An outlet's home page, given as the URL of several rows, identifies none of them."""
    if "url" not in table.fields:
        return set()
    urls = pl.concat(urls.filter(urls.str.contains(HOME_PAGE)) for urls in table.values("url"))
    return set(urls.filter(urls.is_duplicated()).str.strip_chars())


def _read_optional_time(rows: NumberedRows, name: str, options: ReadOptions) -> None:
    """A time that cannot be read is unknown, and spoils no row."""
    if name not in rows.table:
        return
    times = NumberedRows(rows.file, rows.table.select("line", name), [])
    try:
        parse_dates(times, name, options)
    except UnreadableError:
        times.table = pl.DataFrame(schema={"line": pl.Int64, name: TIME})
    rows.table = rows.table.drop(name).join(times.table, "line", "left", maintain_order="left")


def _take_withheld(rows: NumberedRows, options: ReadOptions) -> NumberedRows:
    """Count and take out the rows that are not for the public. Their faults are no problems."""
    texts = pl.selectors.by_name("title", "body", require_all=False)
    rows.skip(pl.when(pl.coalesce(texts).is_in(REMOVED)).then(pl.lit("removed by their source")))
    taken = rows.skip(pl.col("withheld")) if "withheld" in rows.table else rows.table.clear()
    rows.table = rows.table.drop("withheld", strict=False)
    needed = pl.selectors.by_name("line", "id", "revised_at", *IDENTITY, require_all=False)
    withheld = NumberedRows(rows.file, taken.select(needed), [])
    _read_optional_time(withheld, "published_at", options)
    return withheld


def _hold_back(rows: NumberedRows, options: ReadOptions) -> None:
    """An article is held back by its date alone, so an embargo or a schedule must show there."""
    if "embargo" in rows.table:
        parse_dates(rows, "embargo", options)
        dates = pl.selectors.by_name("published_at", "embargo", require_all=False)
        rows.table = rows.table.with_columns(published_at=pl.max_horizontal(dates)).drop("embargo")
    if "scheduled" in rows.table:
        dated = "published_at" in rows.table
        waits = pl.col("published_at") > datetime.now(UTC) if dated else pl.lit(False)
        rows.skip(pl.when(pl.col("scheduled") & ~waits.fill_null(False)).then(pl.lit(NOT_DUE)))
        rows.table = rows.table.drop("scheduled")


def _clean_texts(rows: NumberedRows) -> None:
    table = rows.table
    for name in [name for name in (*TEXT_FIELDS, "category", "source") if name in table]:
        texts = without_markup(table[name])
        if name == "abstract":
            texts = texts.str.replace(EXCERPT_END, "…")
        if name not in ("abstract", "body"):
            texts = texts.str.replace_all("\n\n", " ", literal=True)
        elif texts.str.ends_with(" chars]").any():
            texts = texts.str.replace(CUT_OFF, "…")
        table = table.with_columns(texts)
    if "title" in table and "source" in table:
        # Aggregators add the outlet's name to a headline.
        table = table.with_columns(
            pl.col("title").str.strip_suffix(" - " + pl.col("source").fill_null("\0"))
        )
    rows.table = table


def as_articles(rows: NumberedRows, options: ReadOptions) -> pl.DataFrame:
    """Rows of text as valid articles, one for each id."""
    _read_fields(rows, options)
    return check_articles(rows)


def check_articles(rows: NumberedRows) -> pl.DataFrame:
    """The rows that are valid articles, one for each id."""
    _refuse_invalid(rows)
    rows.one_for_each("id")
    return rows.table.drop("line")


def _refuse_invalid(rows: NumberedRows) -> None:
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


def _read_fields(
    rows: NumberedRows,
    options: ReadOptions,
    identity: Sequence[str] = IDENTITY,
    home_pages: Container[object] = (),
) -> None:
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
        known_by = rows.table.select(
            pl.selectors.by_name("line", "id", *identity, require_all=False)
        )
        ids = [_id(row, home_pages) for row in known_by.iter_rows(named=True)]
        rows.table = rows.table.with_columns(id=pl.Series(ids, dtype=pl.String))


def _id(row: dict[str, object], home_pages: Container[object]) -> str:
    """The id given, or a digest of the URL, so that a correction finds it, or else of the text."""
    if row.get("id"):
        return str(row["id"])
    names = IDENTITY[:1] if row.get("url") and row["url"] not in home_pages else IDENTITY[1:]
    return digest("\0".join(str(row.get(name) or "").strip() for name in names))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
