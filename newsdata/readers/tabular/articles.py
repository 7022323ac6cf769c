"""Turning a table's rows into articles: cleaning the text, deriving ids and refusing bad rows."""

import hashlib
from collections.abc import Container, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from newsdata.readers import limits
from newsdata.readers.dates import parse_dates
from newsdata.readers.markup import without_markup
from newsdata.readers.results import ArticleBatches, NumberedRows, ReadOptions, UnreadableError
from newsdata.readers.tabular.cards import CardReader
from newsdata.readers.tabular.columns import is_usual
from newsdata.readers.tabular.publication import NOT_DUE
from newsdata.readers.tabular.table import RawTable, are_floats, trim_cells
from newsdata.spool import Spool
from newsdata.tables import MAX_ARTICLE_CHARACTERS, TEXT_FIELDS, TIME
from newsdata.text import language_code

LOGIN = r"^([A-Za-z][A-Za-z0-9+.-]*://)[^/?#]*@"
HOME_PAGE = r"^\s*(https?://)?[^/?#]+/?\s*$"
# The fields from which an article with no id gets one: the URL, or else all the others.
ID_FIELDS = ("url", *TEXT_FIELDS, "published_at", "source")
# What NewsAPI and Reddit write in place of a removed story.
REMOVED = ["[Removed]", "[removed]", "[deleted]"]
# The end of a truncated text: `… [+2817 chars]` with the cut word before it, or WordPress's `[…]`.
TRUNCATED_END = r"\s*\S*(…|\.\.\.) ?\[\+?\d+ chars\]\s*$|\s*\[\+\d+ chars\]\s*$"
EXCERPT_END = r"\s*\[(…|\.\.\.)\]$"


def read_articles(table: RawTable, options: ReadOptions, cards: CardReader) -> ArticleBatches:
    """Validate every batch before returning any, so that an error at the end stores nothing."""
    checked, public, withdrawn = Spool(), [], []
    id_fields, home_pages = _id_fields(table, options), _shared_home_pages(table)
    floats = "id" in table.fields and are_floats(table.values("id"))
    for rows in table.batches():
        trim_cells(rows)
        if "category" in rows.table:
            # A JSON list of sections has become paragraphs. Take the first.
            rows.table = rows.table.with_columns(pl.col("category").str.replace(r"(?s)\n\n.*", ""))
        if floats:
            rows.table = rows.table.with_columns(pl.col("id").str.strip_suffix(".0"))
        _read_optional_time(rows, "revised_at", options)
        withheld = _take_withheld(rows, options)
        for part in (rows, withheld):
            _parse_fields(part, options, id_fields, home_pages)
            _clean_texts(part)
        _apply_embargo(rows, options)
        _refuse_invalid(rows)
        cards.parse(rows)
        checked.add(rows.table)
        if "withheld" in table.fields:
            public.append(rows.table.select("id"))
            withdrawn.append(withheld.table.drop("line"))
    notes = (*table.notes, *cards.notes())
    batches = ArticleBatches(iter(checked), table.file, table.unit, notes=notes)
    if not withdrawn:
        return batches
    # Do not withdraw an id that also has a public row: the other is a draft of its next version.
    gone = pl.concat(withdrawn).join(pl.concat(public), "id", how="anti", maintain_order="left")
    return replace(batches, withdrawn=gone)


def as_articles(rows: NumberedRows, options: ReadOptions) -> pl.DataFrame:
    """Parse and validate rows whose cells are all text, such as an editor's input."""
    _parse_fields(rows, options)
    return check_articles(rows)


def check_articles(rows: NumberedRows) -> pl.DataFrame:
    """Validate rows whose fields are already parsed, and keep one row for each id."""
    _refuse_invalid(rows)
    rows.deduplicate("id")
    return rows.table.drop("line")


def digest(text: str) -> str:
    """The digest from which articles' ids are made. Ids are stored, so it must never change."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _id_fields(table: RawTable, options: ReadOptions) -> list[str]:
    """The fields that a derived id is made from.

    Columns that are matched only by an alias are left out, so that adding an alias changes no
    stored id. But if the text itself is in such a column, all fields count, since nothing else
    tells the rows apart.
    """
    present = [name for name in ID_FIELDS if name in table.fields]
    usual = [
        name
        for name in present
        if any(is_usual(column, name, options.columns) for column in table.fields[name].columns)
    ]
    return usual if ("body" if "body" in present else "title") in usual else present


def _shared_home_pages(table: RawTable) -> set[str]:
    """The home pages that several rows give as their URL. Such a URL identifies no article."""
    if "url" not in table.fields:
        return set()
    urls = pl.concat(urls.filter(urls.str.contains(HOME_PAGE)) for urls in table.values("url"))
    return set(urls.filter(urls.is_duplicated()).str.strip_chars())


def _read_optional_time(rows: NumberedRows, name: str, options: ReadOptions) -> None:
    """Parse a column of times. A time that cannot be read becomes null, and the row is kept."""
    if name not in rows.table:
        return
    times = NumberedRows(rows.file, rows.table.select("line", name), [])
    try:
        parse_dates(times, name, options)
    except UnreadableError:
        times.table = pl.DataFrame(schema={"line": pl.Int64, name: TIME})
    rows.table = rows.table.drop(name).join(times.table, "line", "left", maintain_order="left")


def _take_withheld(rows: NumberedRows, options: ReadOptions) -> NumberedRows:
    """Remove, count and return the rows that are not public. Errors in them are not reported."""
    texts = _those_present("title", "body")
    rows.skip(pl.when(pl.coalesce(texts).is_in(REMOVED)).then(pl.lit("removed by their source")))
    taken = rows.skip(pl.col("withheld")) if "withheld" in rows.table else rows.table.clear()
    rows.table = rows.table.drop("withheld", strict=False)
    needed = _those_present("line", "id", "revised_at", *ID_FIELDS)
    withheld = NumberedRows(rows.file, taken.select(needed), [])
    _read_optional_time(withheld, "published_at", options)
    return withheld


def _parse_fields(
    rows: NumberedRows,
    options: ReadOptions,
    id_fields: Sequence[str] = ID_FIELDS,
    home_pages: Container[object] = (),
) -> None:
    # Categories and sources are compared exactly, so a no-break space must not make a second one.
    names = _those_present("category", "source")
    url = _those_present("url").str.replace(LOGIN, "$1")
    rows.table = rows.table.with_columns(names.str.replace_all(r"\s+", " "), url)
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
        known_by = rows.table.select(_those_present("line", "id", *id_fields))
        ids = [_article_id(row, home_pages) for row in known_by.iter_rows(named=True)]
        rows.table = rows.table.with_columns(id=pl.Series(ids, dtype=pl.String))


def _article_id(row: dict[str, object], home_pages: Container[object]) -> str:
    """The row's own id, or a digest of its URL, or else a digest of its text.

    The URL is preferred because it stays the same when the text is corrected.
    """
    if row.get("id"):
        return str(row["id"])
    names = ID_FIELDS[:1] if row.get("url") and row["url"] not in home_pages else ID_FIELDS[1:]
    return digest("\0".join(str(row.get(name) or "").strip() for name in names))


def _clean_texts(rows: NumberedRows) -> None:
    table = rows.table
    for name in [name for name in (*TEXT_FIELDS, "category", "source") if name in table]:
        texts = without_markup(table[name])
        if name == "abstract":
            texts = texts.str.replace(EXCERPT_END, "…")
        if name not in ("abstract", "body"):
            texts = texts.str.replace_all("\n\n", " ", literal=True)
        elif texts.str.ends_with(" chars]").any():
            texts = texts.str.replace(TRUNCATED_END, "…")
        table = table.with_columns(texts)
    if "title" in table and "source" in table:
        # Aggregators add the outlet's name to a headline.
        outlet = " - " + pl.col("source").fill_null("\0")
        table = table.with_columns(pl.col("title").str.strip_suffix(outlet))
    rows.table = table


def _apply_embargo(rows: NumberedRows, options: ReadOptions) -> None:
    """Move an embargo into `published_at`, since only that date keeps an article from being shown.

    A scheduled row with no date in the future is skipped.
    """
    if "embargo" in rows.table:
        parse_dates(rows, "embargo", options)
        dates = _those_present("published_at", "embargo")
        rows.table = rows.table.with_columns(published_at=pl.max_horizontal(dates)).drop("embargo")
    if "scheduled" in rows.table:
        dated = "published_at" in rows.table
        waits = pl.col("published_at") > datetime.now(UTC) if dated else pl.lit(False)
        rows.skip(pl.when(pl.col("scheduled") & ~waits.fill_null(False)).then(pl.lit(NOT_DUE)))
        rows.table = rows.table.drop("scheduled")


def _refuse_invalid(rows: NumberedRows) -> None:
    texts = [pl.col(name) for name in TEXT_FIELDS if name in rows.table]
    needed = [pl.col(name).is_null() for name in ("title", "body") if name in rows.table]
    rows.refuse(pl.all_horizontal(needed), "has neither a title nor a body.")
    rows.refuse(
        pl.sum_horizontal(text.str.len_chars() for text in texts) > MAX_ARTICLE_CHARACTERS,
        f"is past the limit of {MAX_ARTICLE_CHARACTERS:,} characters of text.",
    )
    for name, label in (("id", "an id"), ("category", "a category")):
        if name in rows.table:
            rows.refuse(
                pl.col(name).str.len_chars() > limits.ID_CHARACTERS,
                f"has {label} past the limit of {limits.ID_CHARACTERS:,} characters.",
            )


def _those_present(*columns: str) -> pl.Expr:
    """Selects these columns, and ignores any that a frame lacks."""
    return pl.selectors.by_name(*columns, require_all=False)
