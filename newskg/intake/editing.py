"""One article from a program or a form, checked as a file's row is."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import polars as pl

from newsdata.errors import NewskgError, unknown
from newsdata.layout import Layout
from newsdata.readers.records import as_articles
from newsdata.readers.results import ReadOptions, Rows, UnreadableError
from newsdata.sql.listing import Article
from newsdata.tables import ARTICLES

FIELDS = [name for name in ARTICLES if name not in ("annotations", "ingested_at")]


def put(layout: Layout, fields: Mapping[str, Any]) -> Article:
    cells = {name: _cell(name, value) for name, value in fields.items()}
    if (given := cells.get("id")) and layout.exists():
        # So that the limits hold for the article as it will be, not for the correction alone.
        for stored in layout.catalogue.listing.many([given]):
            cells = {name: getattr(stored, name) for name in ("title", "abstract", "body")} | cells
    if not cells.get("title") and not cells.get("body"):
        raise NewskgError("The article has neither a title nor a body.")
    table = pl.DataFrame([cells], schema=dict.fromkeys(cells, pl.String)).with_columns(line=1)
    rows = Rows("article", table, [])
    try:
        table = as_articles(rows, ReadOptions())
    except UnreadableError:
        raise NewskgError("published_at is ambiguous. Write it like 2024-03-28T09:30Z.") from None
    if rows.problems:
        cause = rows.problems[0].cause
        raise NewskgError(f"The article{' ' if cause.startswith(('is ', 'has ')) else ': '}{cause}")
    layout.create()
    layout.catalogue.store(table)
    for article in layout.catalogue.listing.many(table["id"]):
        return article
    raise NewskgError("The article was removed as soon as it was stored.")


def _cell(name: str, value: object) -> str | None:
    if name not in FIELDS:
        raise unknown("field", name, FIELDS)
    if isinstance(value, date):
        return value.isoformat()
    if value is not None and not isinstance(value, str | int | float):
        raise NewskgError(f"The article's {name} must be text.")
    text = "" if value is None else str(value)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise NewskgError(f"The article's {name} has half of a surrogate pair.") from None
    if name in ("id", "category") and "\0" in text:
        raise NewskgError(f"An article's {name} cannot hold the NUL character.")
    # The body stays as given, so that offsets into it hold for the user's copy too.
    return (text if name == "body" else text.strip()) if text.strip() else None
