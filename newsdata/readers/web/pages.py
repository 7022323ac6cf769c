"""Article pages. trafilatura finds the text among the menus, captions and comments."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from lxml import etree

from newsdata.fetching.secrets import Secrets
from newsdata.fetching.urls import stored
from newsdata.readers import limits
from newsdata.readers.press import read_stories
from newsdata.readers.press_signs import has_database_marks, many_stories
from newsdata.readers.results import Part, ReadOptions, UnreadableError
from newsdata.readers.source import Source, wrong_encoding
from newsdata.readers.web.feeds import charset_of, link_in
from newsdata.readers.web.items import Item, read_items
from newsdata.readers.web.markup import one_line, paragraphs, plain
from newsdata.readers.web.page_dates import PageDates

SECTION = "//meta[@property='article:section' or @itemprop='articleSection']/@content"
# trafilatura gives its own guess, however short the text and whatever the page states.
LANGUAGE = "/html/@lang | //meta[@property='og:locale' or @http-equiv='content-language']/@content"
FEED = (
    "//link[@rel='alternate'][contains(@type, 'rss') or contains(@type, 'atom') "
    "or contains(@type, 'feed+json')]/@href"
)


def read_page(source: Source, options: ReadOptions) -> Iterator[Part]:
    tree, misread = _tree(source, options)
    if text := _press_download(tree):
        if misread and "\ufffd" in text:
            raise wrong_encoding(misread)
        return read_stories(source.name, text, options)
    item = _item(tree, misread, source)
    return read_items(source.name, [item], options, _secrets(source))


def page_item(source: Source, options: ReadOptions) -> Item:
    """The one article of a page that a feed or a crawl led to."""
    tree, misread = _tree(source, options)
    if _press_download(tree):
        raise many_stories()
    item = _item(tree, misread, source)
    return replace(item, url=_secrets(source).public_link(item.url))


def _secrets(source: Source) -> Secrets:
    return Secrets(source.typed, source.url, of_page=True)


def _press_download(tree: Any) -> str | None:
    """The text of a page that was saved from a press database."""
    text = plain(etree.tostring(tree, encoding=str, method="html"))
    return text if has_database_marks(text) else None


def _item(tree: Any, misread: str | None, source: Source) -> Item:
    section, language = _first(tree.xpath(SECTION)), _first(tree.xpath(LANGUAGE))
    page: Any = _trafilatura().bare_extraction(
        # It changes the tree that it is given.
        deepcopy(tree),
        with_metadata=True,
        include_comments=False,
        favor_precision=True,
        # Its date is not used, so it need not search long.
        date_extraction_params={"original_date": True, "extensive_search": False},
    )
    if page is None or not (body := paragraphs(page.text or "")):
        raise UnreadableError(
            "holds no article's text. If scripts draw the page, save it from a browser."
        )
    title = one_line(page.title or "")
    if misread and "\ufffd" in title + body:
        raise wrong_encoding(misread)
    dates = PageDates(tree, title, body)
    if dates.count_stories() > 1:
        raise many_stories()
    return Item(
        title=title,
        abstract=one_line(page.description or ""),
        body=body.removeprefix(f"{title}\n\n"),
        url=_address(source, link_in(source, page.url or "")),
        category=section,
        published_at=dates.published(),
        revised=dates.modified(),
        source=one_line(page.sitename or ""),
        language=language,
    )


def feed_named_by(source: Source) -> str:
    """The address of the feed that a page announces, if it does."""
    return link_in(source, _first(_tree(source, ReadOptions())[0].xpath(FEED)))


def _tree(source: Source, options: ReadOptions) -> tuple[Any, str | None]:
    """The parsed page, and its supposed encoding if some of its bytes do not fit that."""
    from w3lib.encoding import html_to_unicode

    data, charset = source.whole(limits.DOCUMENT_BYTES), charset_of(source, options)
    try:
        encoding, text = html_to_unicode(charset and f"text/html; charset={charset}", data)
    except (LookupError, ValueError, TypeError, AssertionError):
        raise UnreadableError("names an encoding that is none. Give one with --encoding.") from None
    if text.count("<") > 2 * limits.PAGE_ELEMENTS:
        raise UnreadableError(f"has more than the limit of {limits.PAGE_ELEMENTS:,} elements.")
    if (tree := _trafilatura().load_html(text)) is None:
        raise UnreadableError("is not an HTML page." if text.strip() else "is empty.")
    if tree.xpath("/*" * (limits.PAGE_DEPTH + 1)):
        raise UnreadableError(f"is nested past the limit of {limits.PAGE_DEPTH} levels.")
    return tree, encoding if text.count("\ufffd") > data.count("\ufffd".encode()) else None


@cache
def _trafilatura() -> Any:
    with warnings.catch_warnings():
        # Its own downloader, which is not used, would like a library for SOCKS proxies.
        warnings.filterwarnings("ignore", "SOCKS support")
        import trafilatura
    return trafilatura


def _address(source: Source, canonical: str) -> str:
    """The page's own word for its address, unless that is a front page or on another site."""
    own = stored(source.url, source.typed) if source.url else ""
    claimed = urlsplit(canonical)
    front = claimed.path in ("", "/") and not claimed.query
    return own if front or (own and claimed.hostname != urlsplit(own).hostname) else canonical


def _first(values: list[str]) -> str:
    return next(filter(None, map(one_line, values)), "")
