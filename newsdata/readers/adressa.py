"""Adressa's logs (Gulla et al. 2017): a file for each day, with one JSON event on each line.

An event with an `id` is a click on that article, and carries what is known of the article.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from newsdata.readers.dates import parse_dates
from newsdata.readers.results import (
    ArticleTable,
    NumberedRows,
    Part,
    Problem,
    ReadOptions,
    UnreadableError,
)
from newsdata.readers.source import Source, is_valid_unicode
from newsdata.readers.tabular.articles import check_articles
from newsdata.readers.tabular.clicks import check_clicks
from newsdata.readers.tabular.columns import CLICK_NAMES, match_names
from newsdata.spool import BATCH_ROWS
from newsdata.tables import ARTICLES, CLICKS, Log

KEYS = ("userId", "eventId", "sessionStart")
CLICK_KEYS = ("userId", "id", "time")
ENTITY_TYPES = {"person": "Person", "location": "Place", "company": "Organization"}
CLICK_ROWS = {"line": pl.Int64(), **dict.fromkeys(CLICKS, pl.String())}
ARTICLE_ROWS = {
    "line": pl.Int64(),
    **dict.fromkeys(("id", "title", "url", "category", "published_at", "language"), pl.String()),
    "annotations": ARTICLES["annotations"],
}

Event = dict[str, Any]


def is_event(value: object, options: ReadOptions) -> bool:
    """Whether a value is an Adressa event. Other logs with these keys also have an article id."""
    if not isinstance(value, dict) or not all(key in value for key in KEYS):
        return False
    return "article_id" not in match_names(value, CLICK_NAMES, options.columns)


def read_adressa(
    source: Source, events: Iterator[tuple[int, Any] | Problem], options: ReadOptions
) -> Iterator[Part]:
    batches, problems = [pl.DataFrame(schema=CLICK_ROWS)], []
    latest: dict[str, tuple[int, Event]] = {}
    while batch := list(islice(events, BATCH_ROWS)):
        views = []
        for item in batch:
            if isinstance(item, Problem):
                problems.append(item)
            elif not isinstance(event := item[1], dict):
                problems.append(Problem(source.name, item[0], "is not a JSON object."))
            elif name := _text(event, "id"):
                views.append((item[0], *(_text(event, key) for key in CLICK_KEYS)))
                if _text(event, "title"):
                    latest[name] = item[0], latest.get(name, (0, {}))[1] | event
        batches.append(pl.DataFrame(views, schema=CLICK_ROWS, orient="row"))
    if not (problems or any(map(len, batches))):
        raise UnreadableError("has no event with an article's `id`, as Adressa's views have.")
    found = [(line, *_article(event)) for line, event in latest.values()]
    articles = NumberedRows(
        source.name, pl.DataFrame(found, schema=ARTICLE_ROWS, orient="row"), problems
    )
    articles.headers["published_at"] = "publishtime"
    parse_dates(articles, "published_at", options)
    yield ArticleTable(check_articles(articles))
    clicks = NumberedRows(source.name, pl.concat(batches), problems)
    check_clicks(clicks, options)
    # The days of one folder are one log.
    daily = source.plain_name.stem.isdigit() and source.path.parent.name
    yield Log(options.log or daily or source.plain_name.stem, clicks=clicks.table.select(*CLICKS))
    yield from clicks.sorted_problems()


def _article(event: Event) -> tuple[Any, ...]:
    title = _text(event, "title") or ""
    url = _text(event, "canonicalUrl") or _text(event, "url")
    section = (_text(event, "category1") or "").partition("|")[0] or None
    published, names = _text(event, "publishtime"), list(_annotations(title, event.get("profile")))
    return _text(event, "id"), title, url, section, published, "nb", names


def _annotations(title: str, profile: object) -> Iterator[dict[str, Any]]:
    """The mentions in a title of the names that `profile` lists, in lower case, with a type."""
    for entry in _objects(profile):
        groups = (_text(group, "group") or "" for group in _objects(entry.get("groups")))
        kind = next((ENTITY_TYPES[group] for group in groups if group in ENTITY_TYPES), None)
        if kind and (name := _text(entry, "item")) and name.lower() in title.lower():
            for found in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", title, re.IGNORECASE):
                if not found[0].islower():
                    span = {"field": "title", "start": found.start(), "end": found.end()}
                    yield span | {"qid": None, "label": None, "type": kind}


def _objects(value: object) -> list[Event]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(event: Event, key: str) -> str | None:
    value = event.get(key)
    return (value.strip() or None) if isinstance(value, str) and is_valid_unicode(value) else None
