"""Articles from the web: a feed's items, or a page. Their publisher's slips lose no article."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from newsdata.languages import language_code
from newsdata.readers.columns import ARTICLE_NAMES
from newsdata.readers.dates import parse_dates
from newsdata.readers.records import check_articles, digest
from newsdata.readers.results import Articles, Part, ReadOptions, Rows, UnreadableError
from newsdata.readers.web.guessing import guess_languages
from newsdata.tables import TIME

log = logging.getLogger(__name__)


@dataclass
class Item:
    """Plain text throughout, and empty where the publisher gives nothing."""

    title: str = ""
    abstract: str = ""
    body: str = ""
    url: str = ""
    category: str = ""
    published_at: str = ""
    source: str = ""
    language: str = ""
    revised: str = ""
    guid: str = ""
    site: str = ""
    """The address or name of the feed, within which a guid such as `42` is unique."""


def read_items(file: str, items: list[Item], options: ReadOptions) -> Iterator[Part]:
    cells: list[dict[str, Any]] = [
        vars(item) | {"id": name, "language": language_code(item.language)}
        for item, name in zip(items, _ids(items), strict=True)
    ]
    unstated = [row for row in cells if not row["language"]]
    texts = [f"{row['title']}\n{row['abstract']}\n{row['body']}" for row in unstated]
    for row, language in zip(unstated, guess_languages(texts), strict=True):
        row["language"] = language
    columns = {field: [row[field] or None for row in cells] for field in ARTICLE_NAMES}
    table = pl.DataFrame(columns, schema=dict.fromkeys(ARTICLE_NAMES, pl.String))
    # A feed has its newest item first, so of two with one id that is the correction.
    table = table.with_row_index("line", offset=1).unique("id", keep="first", maintain_order=True)
    rows = Rows(file, _dated(file, table, options), [], "item")
    revised = {row["id"]: row["revised"] for row in reversed(cells)}
    guessed = frozenset(row["id"] for row in unstated)
    yield Articles(check_articles(rows), teasers=True, revised=revised, guessed=guessed)
    yield from rows.sorted_problems()


def _dated(file: str, table: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    dates = Rows(file, table.select("line", "published_at"), [])
    dates.headers["published_at"] = "date"
    try:
        parse_dates(dates, "published_at", options)
    except UnreadableError as error:
        log.warning("%s: the articles are left undated: %s", file, error)
        return table.with_columns(published_at=pl.lit(None, TIME))
    if dates.problems:
        first = dates.problems[0].cause.partition(" Write it")[0]
        log.warning("%s: %d left undated: %s", file, len(dates.problems), first)
    dated = table.drop("published_at").join(dates.table, "line", "left", maintain_order="left")
    return dated.select(table.columns)


def _ids(items: list[Item]) -> list[str]:
    """A digest of the guid, or else of the link, so that a correction finds its article.

    Some feeds give every item one guid, or one link. Those take the next thing that differs.
    """
    keys = [_key(item) for item in items]
    links, stories = defaultdict(set), defaultdict(set)
    for key, item in zip(keys, items, strict=True):
        links[key].add(item.url)
        stories[key].add(_content(item))
    for place, (key, item) in enumerate(zip(keys, items, strict=True)):
        if len(stories[key]) > 1 and len(links[key]) > 1 and item.url:
            keys[place] = item.url
        elif len(stories[key]) > 1 and not item.guid:
            keys[place] = f"{key}\0{_content(item)}"
    return [digest(key) for key in keys]


def _key(item: Item) -> str:
    # Some feeds add an item's place on the front page to its guid, as #0 or #3.
    guid = re.sub(r"#\d$", "", item.guid) if "#" not in item.url else item.guid
    if not guid:
        return item.url or f"{_host(item.site)}\0{_content(item)}\0{item.published_at}"
    site = _host(item.url or item.site)
    # A guid that is the article's address gives the id that its page, or a table's row, gets.
    return guid if "://" in guid and _host(guid) == site else f"{site}\0{guid}"


def _content(item: Item) -> str:
    return item.title or item.body


def _host(url: str) -> str:
    try:
        return (urlsplit(url).hostname or url).removeprefix("www.")
    except ValueError:
        return url
