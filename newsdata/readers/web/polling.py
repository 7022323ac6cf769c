"""Polling a feed: finding its new and corrected items, and fetching the pages of its teasers."""

import logging
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from newsdata.fetching.client import Client, Referrer, Response, TooSoonError
from newsdata.fetching.connection import NOWHERE
from newsdata.fetching.secrets import redact_url
from newsdata.fetching.urls import FetchError, parse_url
from newsdata.readers import json_files, limits
from newsdata.readers.formats import format_of
from newsdata.readers.locations import downloaded_source
from newsdata.readers.results import (
    ArticleTable,
    Part,
    Problem,
    ReadOptions,
    Skipped,
    UnreadableError,
)
from newsdata.readers.source import Source
from newsdata.readers.tabular.articles import digest
from newsdata.readers.web.feeds import is_json_feed, read_feed, read_json_feed
from newsdata.readers.web.items import Item, ItemArticles, card_fields
from newsdata.readers.web.pages import feed_named_by, page_item
from newsdata.readers.worker import in_worker
from newsdata.tables import MAX_ARTICLE_CHARACTERS

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
PAGE_TRIES = 3
# After this long, a feed's remaining pages wait for the next round, so that the build can start.
SECONDS_FOR_PAGES = 120

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PollOptions:
    """A digest of this class's `repr` is stored. If it changes, every feed is read afresh."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    pages: bool = True
    """Whether an item that is only a teaser gets its text from the page that it links to."""
    intranet: bool = False
    """Whether a feed at a private address may link to pages on its own server."""


@dataclass
class FeedState:
    """What is stored between two visits to a feed. It holds no URL, id or text."""

    options: str = ""
    conditions: dict[str, str] = field(default_factory=dict)
    items: dict[str, int] = field(default_factory=dict)
    """For each item's fingerprint, how many more times its page may be tried."""
    not_before: float = 0
    visited: float = 0
    """When the last visit that made a request ended."""


@dataclass(frozen=True)
class PollResult:
    memory: FeedState
    articles: ArticleTable | None = None
    problems: list[Problem] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True)
class Poller:
    url: str = field(repr=False)
    client: Client
    options: PollOptions
    removed: Callable[[Iterable[str]], set[str]]
    """Given ids and URLs, returns those that belong to removed articles."""

    def visit(self, last: FeedState) -> PollResult:
        """Fetch the feed once. Raises FetchError or UnreadableError if the feed cannot be read."""
        options = digest(repr(self.options))
        last = last if last.options == options else FeedState(options)
        with tempfile.TemporaryDirectory(prefix="newskg-") as folder:
            file = Path(folder) / "download"
            source, response = self._get(self.url, file, last.conditions, None)
            if not response.changed:
                return PollResult(last)
            parts = in_worker(_feed_parts, source, self.options.reading)
            (articles,) = (part for part in parts if isinstance(part, ItemArticles))
            rows = {
                _fingerprint(row, articles): row for row in articles.table.iter_rows(named=True)
            }
            tries = {key: last.items.get(key, PAGE_TRIES) for key in rows}
            due = {key: row for key, row in rows.items() if tries[key]}
            server = response.user_server if self.options.intranet else NOWHERE
            self._add_bodies(due, tries, articles, file, Referrer(self.url, server))
        # Do not store a known item again, unless its page has now given a body.
        changed = [row for key, row in due.items() if key not in last.items or row["body"]]
        problems = [part for part in parts if isinstance(part, Problem)]
        skipped = [part for part in parts if isinstance(part, Skipped)]
        # While pages remain to be fetched, the next request must not be conditional.
        conditions = {} if any(tries.values()) else _conditions(response)
        table = pl.DataFrame(changed, schema=articles.table.schema)
        memory = FeedState(options, conditions, tries)
        return PollResult(memory, ArticleTable(table, teasers=True), problems, skipped)

    def _add_bodies(
        self,
        rows: dict[str, dict[str, Any]],
        tries: dict[str, int],
        feed: ItemArticles,
        file: Path,
        referrer: Referrer,
    ) -> None:
        """Fill in each teaser's body and missing card fields from its page, and update `tries`."""
        removed = self.removed(row[c] for row in rows.values() for c in ("id", "url") if row[c])
        until, paused_sites, failures = time.monotonic() + SECONDS_FOR_PAGES, set(), []
        for key, row in rows.items():
            link = feed.links[row["id"]]
            teaser = link and not row["body"] and removed.isdisjoint((row["id"], row["url"]))
            if not (teaser and self.options.pages):
                tries[key] = 0
            elif time.monotonic() < until and (site := parse_url(link).origin) not in paused_sites:
                try:
                    page = self._page(link, file, referrer)
                    card = card_fields(redact_url(link), page, feed.secrets, self.options.reading)
                    row |= {name: value for name, value in card.items() if row[name] is None}
                    row["body"] = feed.secrets.redacted(_checked_body(page.body, row))
                    tries[key] = 0
                except TooSoonError:
                    # This does not count as a try, so a later round fetches the page.
                    paused_sites.add(site)
                except (FetchError, UnreadableError) as error:
                    if isinstance(error, FetchError) and error.transient:
                        tries[key] -= 1
                        # The site is down or asked for a pause, so its other pages wait too.
                        if error.wait or not error.status:
                            paused_sites.add(site)
                    else:
                        tries[key] = 0
                    failures.append(f"{row['url'] or redact_url(link)}: {error}")
        if failures:
            summary = "%s: %d of its pages gave no text, so the feed's own stands. The first, %s"
            log.warning(summary, redact_url(self.url), len(failures), failures[0])

    def _page(self, link: str, file: Path, referrer: Referrer) -> Item:
        source, _ = self._get(link, file, {}, referrer)
        if format_of(source, ReadOptions(), named=True) != "page":
            raise UnreadableError("is not an HTML page.")
        return in_worker(page_item, source, ReadOptions())

    def _get(
        self, url: str, file: Path, conditions: dict[str, str], referrer: Referrer | None
    ) -> tuple[Source, Response]:
        with file.open("wb") as into:
            response = self.client.get(url, into, limits.DOCUMENT_BYTES, conditions, referrer)
        source = downloaded_source(file, url, response.url, response.headers.get_content_charset())
        source.check_size(limits.DOCUMENT_BYTES)
        return source, response


def _checked_body(body: str, row: dict[str, Any]) -> str:
    length = len(body) + len(row["title"] or "") + len(row["abstract"] or "")
    if length > MAX_ARTICLE_CHARACTERS:
        raise UnreadableError(f"is past the limit of {MAX_ARTICLE_CHARACTERS:,} characters.")
    if len(body) <= len(row["abstract"] or ""):
        raise UnreadableError("has no more text than the feed.")
    return body


def _fingerprint(row: dict[str, Any], articles: ItemArticles) -> str:
    """A fingerprint of an item, which changes only when the publisher changes the item."""
    name = row["id"]
    stated = {field: value for field, value in row.items() if field != "revised_at"}
    # A detected language depends on the other items, and a time in an unknown zone on the clock.
    stated["language"] = None if name in articles.guessed else row["language"]
    stated["published_at"] = articles.vague_dates.get(name, row["published_at"])
    return digest(repr((stated, articles.revised.get(name))))


def _feed_parts(source: Source, options: ReadOptions) -> list[Part]:
    """Read only feeds. A table would let the server choose ids, and so overwrite any article."""
    kind = format_of(source, options, named=True)
    if kind == "feed":
        return list(read_feed(source, options))
    if kind == "json" and is_json_feed(value := json_files.load_document(source, options)):
        return list(read_json_feed(source, value, options))
    if kind == "wordpress":
        raise UnreadableError("is a WordPress export, not a feed. Use `ingest`.")
    if kind == "page" and (feed := feed_named_by(source)):
        raise UnreadableError(f"is a page, not a feed. It names one: follow {redact_url(feed)}")
    raise UnreadableError("is not an RSS, Atom or JSON feed. For anything else, use `ingest`.")


def _conditions(response: Response) -> dict[str, str]:
    """The headers that make the next request conditional."""
    values = {asked: str(response.headers.get(given, "")) for given, asked in VALIDATORS.items()}
    printable = (name for name, text in values.items() if text.isascii() and text.isprintable())
    return {name: values[name] for name in printable if values[name]}
