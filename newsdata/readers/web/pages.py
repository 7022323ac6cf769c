"""Article pages. trafilatura finds the text among the menus, captions and comments."""

import re
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from newsdata.fetching.urls import stored
from newsdata.readers import limits
from newsdata.readers.results import Part, ReadOptions, UnreadableError
from newsdata.readers.source import Source, wrong_encoding
from newsdata.readers.web.feeds import charset_of, link_in
from newsdata.readers.web.items import Item, read_items
from newsdata.readers.web.markup import one_line, paragraphs

# trafilatura gives a date without its time of day, so the page's own statement comes first.
PUBLISHED = (
    "//meta[@property='article:published_time' or @name='article:published_time']/@content",
    "//*[contains(@itemprop, 'datePublished')]/@*[name()='content' or name()='datetime']",
)
LINKED_DATA = re.compile(r'"datePublished"\s*:\s*"([^"]{10,40})"')
SECTION = "//meta[@property='article:section' or @itemprop='articleSection']/@content"
# trafilatura gives its own guess, however short the text and whatever the page states.
LANGUAGE = "/html/@lang | //meta[@property='og:locale' or @http-equiv='content-language']/@content"
FEED = (
    "//link[@rel='alternate'][contains(@type, 'rss') or contains(@type, 'atom') "
    "or contains(@type, 'feed+json')]/@href"
)


def read_page(source: Source, options: ReadOptions) -> Iterator[Part]:
    yield from read_items(source.name, [page_item(source, options)], options)


def page_item(source: Source, options: ReadOptions) -> Item:
    tree, misread = _tree(source, options)
    scripts = " ".join(tree.xpath("//script[@type='application/ld+json']/text()"))
    stated = [*tree.xpath(PUBLISHED[0]), *LINKED_DATA.findall(scripts), *tree.xpath(PUBLISHED[1])]
    # With several times on a page, any may belong to a teaser for another article.
    if len(times := set(tree.xpath("//time/@datetime"))) == 1:
        stated += [time for time in times if re.search(r"\d{4}", time)]
    section, language = _first(tree.xpath(SECTION)), _first(tree.xpath(LANGUAGE))
    page: Any = _trafilatura().bare_extraction(
        tree,
        with_metadata=True,
        include_comments=False,
        favor_precision=True,
        # The extensive search takes any date on the page, down to the copyright's year.
        date_extraction_params={"original_date": True, "extensive_search": False},
    )
    if page is None or not (body := paragraphs(page.text or "")):
        raise UnreadableError(
            "holds no article's text. If scripts draw the page, save it from a browser."
        )
    title = one_line(page.title or "")
    if misread and "\ufffd" in title + body:
        raise wrong_encoding(misread)
    return Item(
        title=title,
        abstract=one_line(page.description or ""),
        body=body.removeprefix(f"{title}\n\n"),
        url=_address(source, link_in(source, page.url or "")),
        category=section,
        published_at=_first(stated) or page.date or "",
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
