"""MERGED: write one docstring.

The dates of a feed's items. A date may be an embargo, so doubt never publishes one early.

Articles from the web: a feed's items, or a page. Their publisher's slips lose no article.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import polars as pl

from newsdata.fetching.secrets import Secrets
from newsdata.readers.dates import LAST_ZONE, LONGEST_DATE, NO_DATE, date_order, read_time
from newsdata.readers.language_detection import guess_languages
from newsdata.readers.results import (
    ArticleBatches,
    ArticleTable,
    NumberedRows,
    Part,
    Problem,
    ReadOptions,
    UnreadableError,
)
from newsdata.readers.tabular.articles import check_articles, digest
from newsdata.readers.tabular.columns import ARTICLE_NAMES
from newsdata.tables import TIME
from newsdata.text import language_code

# What programs write for an item that has no date.
PLACEHOLDERS = (*NO_DATE, "", "0", "invalid date", "undefined", "unknown")
YEAR_ZERO = re.compile(r"^000[01]-|\w -?000[01] \d")
# Words after the time of day, or an abbreviation after a date with no time.
ZONE_NAME = re.compile(
    r"(\d:\d\d(?: ?[AaPp]\.?[Mm]\b\.?)?+|\d(?= [A-Z]{2,5}$))[ ,(]*+[^\W\d]\D*?(?=(?: \d{4})?$)"
)
YEAR = re.compile(r"(?<![\d+])(?:19|2[01])\d\d(?!\d)")

log = logging.getLogger(__name__)


class ItemDates:
    """Reads the dates of one file, and keeps what there is to say about them."""

    def __init__(self, file: str, spellings: list[str], options: ReadOptions) -> None:
        self._file, self._zone = file, ZoneInfo(options.timezone)
        self._advice = ""
        try:
            self._orders = [date_order([pl.Series(spellings, dtype=pl.String)], "date", options)]
        except UnreadableError:
            self._orders = ["dmy", "mdy"]
            self._advice = " Say whether the day or the month is first with --date-order."
        self.unknown_zones: list[str] = []
        self._undated: list[str] = []

    def exact(self, spelling: str) -> datetime | None:
        return self._read(spelling, self._zone)

    def published(self, spelling: str, language: str | None) -> datetime | None:
        """Raises UnreadableError if the date cannot be read and may lie in the future."""
        if spelling.lower() in PLACEHOLDERS or YEAR_ZERO.search(spelling):
            return None
        if exact := self.exact(spelling):
            return exact
        spelling = spelling[:LONGEST_DATE]
        if last := self._read(ZONE_NAME.sub(r"\1", spelling), ZoneInfo(LAST_ZONE)):
            self.unknown_zones.append(spelling)
            return _on_its_day(last)
        if not _has_passed(spelling, language):
            raise UnreadableError(
                f"date '{spelling}' cannot be read, and may be an embargo, so the article is left "
                f"out.{self._advice or ' Write it like 2024-03-28T09:30+01:00.'}"
            )
        self._undated.append(spelling)
        return None

    def warn(self) -> None:
        if self.unknown_zones:
            log.warning(
                "%s: %d dated in an unknown time zone, such as '%s', and served only once that "
                "time has passed everywhere. Name the zone with --timezone, such as Asia/Kolkata.",
                *(self._file, len(self.unknown_zones), self.unknown_zones[0]),
            )
        if self._undated:
            log.warning(
                "%s: %d left undated: date '%s' cannot be read.%s",
                *(self._file, len(self._undated), self._undated[0], self._advice),
            )

    def _read(self, spelling: str, zone: ZoneInfo) -> datetime | None:
        """None too if day and month could be swapped."""
        readings = {read_time(spelling, order == "dmy", zone) for order in self._orders} - {None}
        return readings.pop() if len(readings) == 1 else None


def _on_its_day(last: datetime) -> datetime:
    """The last zone's afternoon is the next day in UTC. That matters only until it has come."""
    if last > datetime.now(UTC):
        return last
    return min(last, datetime.combine(last.date(), time.min, UTC) + timedelta(days=1, seconds=-1))


def _has_passed(spelling: str, language: str | None) -> bool:
    """Whether even the latest reading of a vague date, such as `March 2024`, is in the past."""
    import dateparser

    if years := YEAR.findall(spelling):
        latest, this_year = int(max(years)), datetime.now(ZoneInfo(LAST_ZONE)).year
        if latest != this_year:
            return latest < this_year
    settings = {"TIMEZONE": LAST_ZONE, "RETURN_AS_TIMEZONE_AWARE": True}
    settings |= {"PREFER_DATES_FROM": "future", "PREFER_DAY_OF_MONTH": "last"}
    settings |= {"PREFER_MONTH_OF_YEAR": "last"}
    readings = []
    for code in {"en", language or "en"}:
        for order in ("DMY", "MDY"):
            # It refuses a language that it does not know.
            with suppress(ValueError, ArithmeticError):
                ordered = settings | {"DATE_ORDER": order}
                readings.append(dateparser.parse(spelling, languages=[code], settings=ordered))
    return any(readings) and max(filter(None, readings)) <= datetime.now(UTC)


COLUMNS: dict[str, pl.DataType] = {
    "line": pl.Int64(),
    **dict.fromkeys(ARTICLE_NAMES, pl.String()),
    **dict.fromkeys(("published_at", "revised_at"), TIME),
}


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
class ItemArticles(ArticleTable):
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


def _dated(file: str, cells: list[dict[str, Any]], dates: ItemDates) -> NumberedRows:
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
    return NumberedRows(file, pl.DataFrame(rows, schema=COLUMNS, orient="row"), problems, "item")


def withdrawal(items: Iterable[Item]) -> ArticleBatches:
    """Takes down whichever of these items, which are not for the public, were stored before."""
    rows = [(item_id(i), i.title or None, i.body or None, i.url or None) for i in items]
    columns = dict.fromkeys(["id", "title", "body", "url"], pl.String)
    return ArticleBatches(
        iter(()), withdrawn=pl.DataFrame(rows, columns, orient="row").unique("id")
    )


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
