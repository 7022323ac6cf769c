"""WARC, in which crawlers such as Common Crawl's keep pages. warcio reads its records."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from email.message import Message
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from newsdata import spool
from newsdata.fetching.urls import absolute_url
from newsdata.readers import limits
from newsdata.readers.results import Part, Problem, ReadOptions, Skipped, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.web.items import Item, read_items
from newsdata.readers.web.pages import page_item
from newsdata.readers.worker import in_worker

PAGE_TYPES = ("text/html", "application/xhtml+xml")
PAGES_AT_ONCE = 1_000


def read_warc(source: Source, options: ReadOptions) -> Iterator[Part]:
    """Yield the pages in batches, so that a damaged record loses only the pages after it."""
    skipped = Counter[str]()
    batch: list[Item] = []
    characters = pages = 0
    try:
        for item in _items(source, options, skipped):
            batch.append(item)
            characters, pages = characters + len(item.body), pages + 1
            if len(batch) == PAGES_AT_ONCE or characters > spool.BATCH_CHARACTERS:
                yield from read_items(source.name, batch, options)
                batch, characters = [], 0
        if not pages:
            raise UnreadableError("holds no page with an article's text.")
    except UnreadableError as error:
        yield Problem(source.name, None, str(error))
    if batch:
        yield from read_items(source.name, batch, options)
    for reason, count in skipped.items():
        yield Skipped(source.name, count, reason)


def _items(source: Source, options: ReadOptions, skipped: Counter[str]) -> Iterator[Item]:
    for page, fetched_at in _pages(source, skipped):
        try:
            item = in_worker(page_item, page, options)
        except UnreadableError:
            skipped["pages that hold no single article"] += 1
        else:
            # With a guid, a page that was fetched twice is one article, whatever its titles.
            yield replace(item, guid=item.url, revised=item.revised or fetched_at)


def _pages(source: Source, skipped: Counter[str]) -> Iterator[tuple[Source, str]]:
    """Each whole HTML page, and when it was fetched."""
    with source.open() as file:
        try:
            for record in WARCIterator(file):
                if record.rec_type not in ("response", "resource"):
                    continue
                if isinstance(page := _record_page(record, source), str):
                    skipped[page] += 1
                else:
                    yield page, record.rec_headers.get_header("WARC-Date", "")
        # warcio raises AttributeError for a response that has no address.
        except (ArchiveLoadFailed, AttributeError):
            raise UnreadableError("is not a WARC file, or has a damaged record.") from None


def _record_page(record: Any, archive: Source) -> Source | str:
    """A record's page, or why it is skipped."""
    http, headers = record.http_headers, Message()
    headers["Content-Type"] = (http or record.rec_headers).get_header("Content-Type", "")
    if http and http.get_statuscode() != "200":
        return "redirects and errors"
    if headers.get_content_type() not in PAGE_TYPES:
        return "files that are not HTML"
    data = record.content_stream().read(limits.DOCUMENT_BYTES + 1)
    if record.rec_headers.get_header("WARC-Truncated") or len(data) > limits.DOCUMENT_BYTES:
        return "pages that are cut off or too large"
    while record.raw_stream.read(limits.MIB):
        pass
    if record.length is None or record.raw_stream.limit:
        raise UnreadableError("is cut off in a record. Get it again.")
    url = absolute_url(record.rec_headers.get_header("WARC-Target-URI"))
    charset = headers.get_content_charset()
    return replace(archive.with_content(data), url=url, user_url=url or "", charset=charset)
