"""Turning items into articles: their ids, dates and languages, with secrets removed.

An item is a feed's entry, a page or a press database's story. The user cannot correct these, so an
error in one field should not lose the article. The exception is a date that may be an embargo: an
article must never be published early.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import polars as pl

from newsdata.fetching.secrets import Secrets
from newsdata.fetching.urls import absolute_url, is_url, without_credentials
from newsdata.readers.card_values import image_link, read_card_value
from newsdata.readers.dates import LAST_ZONE, LONGEST_DATE, NO_DATE, date_order, parse_unambiguous
from newsdata.readers.language_detection import guess_languages
from newsdata.readers.markup import one_line
from newsdata.readers.name_lists import within_limits
from newsdata.readers.results import (
    DATE_ORDERS,
    ArticleBatches,
    ArticleTable,
    NumberedRows,
    Part,
    Problem,
    ReadOptions,
    Skipped,
    UnreadableError,
)
from newsdata.readers.source import Source
from newsdata.readers.tabular.articles import check_articles, digest
from newsdata.readers.tabular.columns import ARTICLE_NAMES
from newsdata.tables import ARTICLES, CARD_FIELDS, LIST_FIELDS, TIME
from newsdata.text import language_code

# What programs write for an item that has no date.
PLACEHOLDERS = (*NO_DATE, "", "0", "invalid date", "undefined", "unknown")
YEAR_ZERO = re.compile(r"^000[01]-|\w -?000[01] \d")
# Words after the time of day, or an abbreviation after a date with no time.
ZONE_NAME = re.compile(
    r"(\d:\d\d(?: ?[AaPp]\.?[Mm]\b\.?)?+|\d(?= [A-Z]{2,5}$))[ ,(]*+[^\W\d]\D*?(?=(?: \d{4})?$)"
)
YEAR = re.compile(r"(?<![\d+])(?:19|2[01])\d\d(?!\d)")

SCHEMA: dict[str, pl.DataType] = {
    "line": pl.Int64(),
    **dict.fromkeys(ARTICLE_NAMES, pl.String()),
    **dict.fromkeys(("published_at", "revised_at"), TIME),
    # No feed or page says that an article is sensitive.
    **{name: ARTICLES[name] for name in CARD_FIELDS if name != "sensitive"},
}

log = logging.getLogger(__name__)


@dataclass
class Item:
    """One article as its publisher gives it. Fields are plain text, and empty if missing."""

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
    """Whether the feed's link was relative, so that `url` may have parts of the feed's own URL."""
    image_url: str = ""
    base: str = ""
    """The URL against which a relative `image_url` is resolved."""
    authors: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    paywalled: bool | None = None
    expires_at: str = ""


@dataclass(frozen=True)
class ItemArticles(ArticleTable):
    """Articles, with details that `follow` needs but must not store."""

    links: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By id, the full link to the article's page. The stored `url` has its secrets removed."""
    secrets: Secrets = field(default_factory=Secrets, repr=False)
    vague_dates: Mapping[str, str] = field(default_factory=dict)
    """By id, each date in an unknown zone, as it was written."""


def read_items(
    file: str, items: list[Item], options: ReadOptions, secrets: Secrets | None = None
) -> Iterator[Part]:
    secrets = secrets or Secrets()
    named = list(zip(_ids(items), items, strict=True))
    cells = [
        public_fields(item, secrets) | card_fields(file, item, secrets, options) | {"id": name}
        for name, item in named
    ]
    if lost := sum(bool(i.url and not row["url"]) for i, row in zip(items, cells, strict=True)):
        log.warning("%s: %d links are not stored, since they repeat its own address.", file, lost)
    unstated = [row for row in cells if not row["language"]]
    texts = [f"{row['title']}\n{row['abstract']}\n{row['body']}" for row in unstated]
    for row, language in zip(unstated, guess_languages(texts), strict=True):
        row["language"] = language
    dates = _ItemDates(file, [item.published_at for item in items], options)
    rows = _dated_rows(file, cells, dates)
    dates.warn()
    vague = set(dates.unknown_zones)
    # Of two items with one id, keep the later revision. If the feed gives no times of revision,
    # keep the first, since feeds list the newest item first.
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


def skip_items(file: str, items: list[Item], reason: str) -> Iterator[Part]:
    """Count items that are not public as skipped, and withdraw any that were stored before."""
    rows = [(item_id(i), i.title or None, i.body or None, i.url or None) for i in items]
    columns = dict.fromkeys(["id", "title", "body", "url"], pl.String)
    yield ArticleBatches(iter(()), withdrawn=pl.DataFrame(rows, columns, orient="row").unique("id"))
    yield Skipped(file, len(items), reason)


def public_fields(item: Item, secrets: Secrets) -> dict[str, Any]:
    """An item's fields, without the secrets of the URL that it came from."""
    texts = {name: getattr(item, name) for name in ("title", "abstract", "body", "category")}
    return vars(item) | {
        **{name: secrets.redacted(text) for name, text in texts.items()},
        "url": secrets.public_link(item.url, relative=item.relative, home=item.site),
        "source": _host(item.url) if secrets.are_in(item.source) else item.source,
        "language": language_code(item.language),
    }


def card_fields(file: str, item: Item, secrets: Secrets, options: ReadOptions) -> dict[str, Any]:
    """An item's card fields as they are stored, without secrets. A missing one is None."""
    image = image_link(item.image_url, item.base) or ""
    relative = item.relative or not is_url(item.image_url)
    fields: dict[str, Any] = {
        "image_url": image and secrets.public_link(image, relative=relative, home=item.site),
        **{n: within_limits(n, map(secrets.redacted, getattr(item, n))) for n in LIST_FIELDS},
        "expires_at": None,
    }
    if written := secrets.redacted(one_line(item.expires_at)):
        orders = [options.date_order] if options.date_order else DATE_ORDERS
        expiry = read_card_value("expires_at", written, None, orders, options.timezone)
        fields["expires_at"] = expiry.value
        if expiry.problem:
            log.warning("%s: expires_at %s The article is read without it.", file, expiry.problem)
    return {name: value or None for name, value in fields.items()} | {"paywalled": item.paywalled}


def resolve_link(source: Source, link: str, base: str = "") -> str:
    """A document's link as an absolute URL with no credentials. Empty if not http or https."""
    url = absolute_url(one_line(link), source.url or base)
    return without_credentials(url, source.user_url) if url else ""


def item_id(item: Item) -> str:
    return digest(_id_key(item))


def _ids(items: list[Item]) -> list[str]:
    """Each item's id: a digest of its guid, or else of its link, which survive corrections.

    Some feeds give every item the same guid or link. The link or the title then tells them apart.
    """
    keys = [_id_key(item) for item in items]
    links, stories = defaultdict(set), defaultdict(set)
    for key, item in zip(keys, items, strict=True):
        links[key].add(item.url)
        stories[key].add(_content(item))
    for index, (key, item) in enumerate(zip(keys, items, strict=True)):
        if len(stories[key]) > 1 and len(links[key]) > 1 and item.url:
            keys[index] = item.url
        elif len(stories[key]) > 1 and not item.guid:
            keys[index] = f"{key}\0{_content(item)}"
    return [digest(key) for key in keys]


def _id_key(item: Item) -> str:
    # Some feeds add an item's place on the front page to its guid, as #0 or #3.
    guid = re.sub(r"#\d$", "", item.guid) if "#" not in item.url else item.guid
    if not guid:
        return item.url or f"{_host(item.site)}\0{_content(item)}\0{item.published_at}"
    site = _host(item.url or item.site)
    # If the guid is the article's URL, the id equals the one that its page or a table's row gets.
    return guid if "://" in guid and _host(guid) == site else f"{site}\0{guid}"


def _content(item: Item) -> str:
    return item.title or item.body


def _host(url: str) -> str:
    try:
        return (urlsplit(url).hostname or url).removeprefix("www.")
    except ValueError:
        return url


def _dated_rows(file: str, cells: list[dict[str, Any]], dates: "_ItemDates") -> NumberedRows:
    rows, problems = [], []
    for line, row in enumerate(cells, 1):
        try:
            times = {"published_at": dates.published(row["published_at"], row["language"])}
        except UnreadableError as error:
            problems.append(Problem(file, line, str(error)))
            continue
        times["revised_at"] = dates.exact(row["revised"])
        row = row | {"line": line} | {name: t and t.astimezone(UTC) for name, t in times.items()}
        rows.append([None if row[name] == "" else row[name] for name in SCHEMA])
    return NumberedRows(file, pl.DataFrame(rows, schema=SCHEMA, orient="row"), problems, "item")


class _ItemDates:
    """Parses the dates of one file's items, and collects warnings about them."""

    def __init__(self, file: str, dates: list[str], options: ReadOptions) -> None:
        self._file, self._zone = file, ZoneInfo(options.timezone)
        self._advice = ""
        try:
            self._orders = [date_order([pl.Series(dates, dtype=pl.String)], "date", options)]
        except UnreadableError:
            self._orders = ["dmy", "mdy"]
            self._advice = " Say whether the day or the month is first with --date-order."
        self.unknown_zones: list[str] = []
        self._undated: list[str] = []

    def exact(self, written: str) -> datetime | None:
        return self._read(written, self._zone)

    def published(self, written: str, language: str | None) -> datetime | None:
        """An item's date, or None. Raises UnreadableError if it is unreadable and may be ahead."""
        if written.lower() in PLACEHOLDERS or YEAR_ZERO.search(written):
            return None
        if exact := self.exact(written):
            return exact
        written = written[:LONGEST_DATE]
        if last := self._read(ZONE_NAME.sub(r"\1", written), ZoneInfo(LAST_ZONE)):
            self.unknown_zones.append(written)
            return _on_its_day(last)
        if not _has_passed(written, language):
            raise UnreadableError(
                f"date '{written}' cannot be read, and may be an embargo, so the article is left "
                f"out.{self._advice or ' Write it like 2024-03-28T09:30+01:00.'}"
            )
        self._undated.append(written)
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

    def _read(self, written: str, zone: ZoneInfo) -> datetime | None:
        return parse_unambiguous(written, self._orders, zone)


def _on_its_day(last: datetime) -> datetime:
    """Keep a past time in an unknown zone on its written day.

    Such a time is read as UTC-12, whose afternoon is the next day in UTC. The later time is needed
    only while the article may be under embargo.
    """
    if last > datetime.now(UTC):
        return last
    return min(last, datetime.combine(last.date(), time.min, UTC) + timedelta(days=1, seconds=-1))


def _has_passed(written: str, language: str | None) -> bool:
    """Whether even the latest reading of a vague date, such as `March 2024`, is in the past."""
    import dateparser

    if years := YEAR.findall(written):
        latest, this_year = int(max(years)), datetime.now(ZoneInfo(LAST_ZONE)).year
        if latest != this_year:
            return latest < this_year
    settings = {"TIMEZONE": LAST_ZONE, "RETURN_AS_TIMEZONE_AWARE": True}
    settings |= {"PREFER_DATES_FROM": "future", "PREFER_DAY_OF_MONTH": "last"}
    settings |= {"PREFER_MONTH_OF_YEAR": "last"}
    readings = []
    for code in {"en", language or "en"}:
        for order in ("DMY", "MDY"):
            # dateparser raises an error for a language that it does not know.
            with suppress(ValueError, ArithmeticError):
                ordered = settings | {"DATE_ORDER": order}
                readings.append(dateparser.parse(written, languages=[code], settings=ordered))
    return any(readings) and max(filter(None, readings)) <= datetime.now(UTC)
