"""Adding, editing and restoring one article. Its fields are validated like a row of a file."""

import json
import math
import shlex
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Any
from urllib.parse import quote

import polars as pl

from newsdata.errors import Conflict, NewskgError, unknown
from newsdata.readers.card_values import read_card_value
from newsdata.readers.results import NumberedRows, ReadOptions, UnreadableError
from newsdata.readers.tabular.articles import as_articles
from newsdata.sql.article_writer import Changes, OnConflict
from newsdata.sql.listing import Article
from newsdata.storage import WorkspaceStorage
from newsdata.tables import ARTICLES, CARD_FIELDS, LIST_FIELDS, TEXT_FIELDS

FIELDS = [name for name in ARTICLES if name not in ("annotations", "ingested_at")]
TOMBSTONES_URL = "/api/v1/tombstones/articles"


def put(storage: WorkspaceStorage, fields: Mapping[str, Any]) -> Article:
    cells = _cells(fields)
    row = _validated_row(cells, _stored(storage, cells.get("id")))
    blank_date = isinstance(fields.get("published_at"), str) and not cells["published_at"]
    stored = _stored(storage, row["id"].item()) if blank_date else None
    if stored and stored.scheduled:
        raise NewskgError(
            "An empty published_at would end the article's embargo. Leave the field out to keep "
            "the embargo, or give a time."
        )
    storage.create()
    # Without an id, the caller may not mean the article stored at this URL. So that article is
    # edited only if it is the same story.
    edit = bool(cells.get("id"))
    on_conflict = OnConflict.EDIT if edit else OnConflict.EDIT_SAME_STORY
    changes = storage.catalogue.store(row, on_conflict=on_conflict, clear_empty=True)
    return _stored_or_conflict(storage, row, changes, edit)


def add(storage: WorkspaceStorage, fields: Mapping[str, Any], published_now: bool) -> Article:
    cells = _cells(fields)
    row = _validated_row(cells, None)
    if published_now and "published_at" not in cells:
        row = row.with_columns(published_at=datetime.now(UTC))
    storage.create()
    if not cells.get("id") and (url := cells.get("url")):
        for other in storage.catalogue.find_urls([url]).values():
            raise _conflict(other, by_id=False)
    changes = storage.catalogue.store(row, on_conflict=OnConflict.NEVER)
    return _stored_or_conflict(storage, row, changes, bool(cells.get("id")))


def restore(storage: WorkspaceStorage, article_id: str, number: int | None) -> Article:
    storage.catalogue.restore(article_id, number)
    return _just_stored(storage, article_id)


def _stored_or_conflict(
    storage: WorkspaceStorage, row: pl.DataFrame, changes: Changes, by_id: bool
) -> Article:
    article_id = row["id"].item()
    if changes.refused:
        raise _conflict(article_id, by_id)
    if changes.erased:
        name = article_id if storage.catalogue.removals.removed([article_id]) else row["url"].item()
        raise Conflict(
            f"The article '{name}' was erased, and is kept out.",
            terminal=f"To let it in again, run `newskg unremove --article {shlex.quote(name)}`.",
            web=f"To let it in again, send DELETE {TOMBSTONES_URL}/{quote(name, safe='')}.",
        )
    return _just_stored(storage, article_id)


def _conflict(article_id: str, by_id: bool) -> Conflict:
    cause = f"The id '{article_id}' is taken."
    if not by_id:
        cause = f"The article '{article_id}' has the same URL or text."
    return Conflict(
        f"{cause} To keep both, give this one an id of its own.",
        terminal="To replace that article, call put with its id.",
        web="To replace that article, use PUT with its id.",
    )


def _stored(storage: WorkspaceStorage, article_id: str | None) -> Article | None:
    if not article_id or not storage.exists():
        return None
    return next(iter(storage.catalogue.listing.many([article_id])), None)


def _just_stored(storage: WorkspaceStorage, article_id: str) -> Article:
    if article := _stored(storage, article_id):
        return article
    raise NewskgError("The article was removed as soon as it was stored.")


def _cells(fields: Mapping[str, Any]) -> dict[str, str | None]:
    """The fields as text. NaN is pandas' empty cell, so it neither sets nor clears a field."""
    return {
        name: _cell(name, value)
        for name, value in fields.items()
        if not (isinstance(value, float) and math.isnan(value))
    }


def _validated_row(given: dict[str, str | None], stored: Article | None) -> pl.DataFrame:
    """The given fields and the id, as a table of one row.

    Length limits apply to the whole article, so the stored text that stays is validated too.
    """
    kept = [name for name in TEXT_FIELDS if stored and name not in given]
    cells = {name: getattr(stored, name) for name in kept} | given
    if not cells.get("title") and not cells.get("body"):
        raise NewskgError("The article has neither a title nor a body.")
    table = pl.DataFrame([cells], schema=dict.fromkeys(cells, pl.String)).with_columns(line=1)
    rows = NumberedRows("article", table, [])
    try:
        table = as_articles(rows, ReadOptions())
    except UnreadableError:
        raise NewskgError("published_at is ambiguous. Write it like 2024-03-28T09:30Z.") from None
    if rows.problems:
        cause = rows.problems[0].cause
        raise NewskgError(f"The article{' ' if cause.startswith(('is ', 'has ')) else ': '}{cause}")
    url = given.get("url", stored.url if stored else None)
    cards = [_card_column(name, given[name], url) for name in CARD_FIELDS if name in given]
    return table.drop(kept).with_columns(cards)


def _card_column(name: str, text: str | None, article_url: str | None) -> pl.Series:
    """A file loses only a value that is unreadable. An edit is refused, since it can be mended."""
    value, problem = read_card_value(name, text, article_url) if text else (None, None)
    if problem:
        raise NewskgError(f"The article's {name} {problem}")
    return pl.Series(name, [value], ARTICLES[name])


def _cell(name: str, value: object) -> str | None:
    if name not in FIELDS:
        raise unknown("field", name, FIELDS)
    if isinstance(value, date):
        return value.isoformat()
    if name in LIST_FIELDS and isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        items = list(value)
        if not all(isinstance(item, str) for item in items):
            raise NewskgError(f"The article's {name} must be a list of texts.")
        value = json.dumps(items, ensure_ascii=False) if any(map(str.strip, items)) else None
    if value is not None and not isinstance(value, str | int | float):
        raise NewskgError(f"The article's {name} must be text.")
    text = "" if value is None else str(value)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise NewskgError(f"The article's {name} has half of a surrogate pair.") from None
    if name in ("id", "category") and "\0" in text:
        raise NewskgError(f"An article's {name} cannot hold the NUL character.")
    # The body is not stripped, so that offsets into it are valid in the user's copy too.
    return (text if name == "body" else text.strip()) if text.strip() else None
