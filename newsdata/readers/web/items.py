"""Articles from the web: a feed's items, or a page. Their publisher's slips lose no article."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from newsdata.fetching.secrets import Secrets
from newsdata.languages import language_code
from newsdata.readers.columns import ARTICLE_NAMES
from newsdata.readers.records import check_articles, digest
from newsdata.readers.results import (
    Articles,
    Batches,
    Part,
    Problem,
    ReadOptions,
    Rows,
    UnreadableError,
)
from newsdata.readers.web.guessing import guess_languages
from newsdata.readers.web.item_dates import ItemDates
from newsdata.tables import TIME

COLUMNS: dict[str, pl.DataType] = {
    "line": pl.Int64(),
    **dict.fromkeys(ARTICLE_NAMES, pl.String()),
    **dict.fromkeys(("published_at", "revised_at"), TIME),
}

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
    relative: bool = False
    """Whether the feed gave only a part of `url`, so that the rest may be the feed's address."""


@dataclass(frozen=True)
class ItemArticles(Articles):
    """With what `follow` needs to know about the items, and must not store."""

    links: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By id, where an article's page is. Its `url` lacks whatever is secret in that."""
    secrets: Secrets = field(default_factory=Secrets, repr=False)
    vague_dates: Mapping[str, str] = field(default_factory=dict)
    """By id, each date in an unknown zone, as it was written."""


def read_items(
    file: str, items: list[Item], options: ReadOptions, secrets: Secrets | None = None
) -> Iterator[Part]:
    secrets = secrets or Secrets()
    named = list(zip(_ids(items), items, strict=True))
    cells = [public_fields(item, secrets) | {"id": name} for name, item in named]
    if lost := sum(bool(i.url and not row["url"]) for i, row in zip(items, cells, strict=True)):
        log.warning("%s: %d links are not stored, since they repeat its own address.", file, lost)
    unstated = [row for row in cells if not row["language"]]
    texts = [f"{row['title']}\n{row['abstract']}\n{row['body']}" for row in unstated]
    for row, language in zip(unstated, guess_languages(texts), strict=True):
        row["language"] = language
    dates = ItemDates(file, [item.published_at for item in items], options)
    rows = _dated(file, cells, dates)
    dates.warn()
    vague = set(dates.unknown_zones)
    # Of two items with one id, the later revision is the correction. Where the feed does not
    # say, it is the first, since a feed has its newest item first.
    newest_first = rows.table.sort(
        "revised_at", descending=True, nulls_last=True, maintain_order=True
    )
    rows.table = newest_first.unique("id", keep="first").sort("line")
    taken = [named[line - 1] for line in rows.table["line"]]
    yield ItemArticles(
        check_articles(rows),
        teasers=True,
        revised={name: item.revised for name, item in taken},
        guessed=frozenset(row["id"] for row in unstated),
        links={name: item.url for name, item in taken},
        secrets=secrets,
        vague_dates={name: i.published_at for name, i in taken if i.published_at in vague},
    )
    yield from rows.sorted_problems()


def public_fields(item: Item, secrets: Secrets) -> dict[str, Any]:
    """An item's fields, without the secrets of the address that it came from."""
    texts = {name: getattr(item, name) for name in ("title", "abstract", "body", "category")}
    return vars(item) | {
        **{name: secrets.redacted(text) for name, text in texts.items()},
        "url": secrets.public_link(item.url, relative=item.relative, home=item.site),
        "source": _host(item.url) if secrets.are_in(item.source) else item.source,
        "language": language_code(item.language),
    }


def _dated(file: str, cells: list[dict[str, Any]], dates: ItemDates) -> Rows:
    rows, problems = [], []
    for line, row in enumerate(cells, 1):
        try:
            times = {"published_at": dates.published(row["published_at"], row["language"])}
        except UnreadableError as error:
            problems.append(Problem(file, line, str(error)))
            continue
        times["revised_at"] = dates.exact(row["revised"])
        row = row | {"line": line} | {name: t and t.astimezone(UTC) for name, t in times.items()}
        rows.append([row[name] or None for name in COLUMNS])
    return Rows(file, pl.DataFrame(rows, schema=COLUMNS, orient="row"), problems, "item")


def withdrawal(items: Iterable[Item]) -> Batches:
    """Takes down whichever of these items, which are not for the public, were stored before."""
    rows = [(item_id(i), i.title or None, i.body or None, i.url or None) for i in items]
    columns = dict.fromkeys(["id", "title", "body", "url"], pl.String)
    return Batches(iter(()), withdrawn=pl.DataFrame(rows, columns, orient="row").unique("id"))


def item_id(item: Item) -> str:
    return digest(_key(item))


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
