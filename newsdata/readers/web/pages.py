"""HTML pages of articles.

trafilatura finds the text among the menus, captions and comments. `_PageDates` finds the article's
own date among the dates of comments, sidebars and teasers for other pages.
"""

import re
import warnings
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from lxml import etree

from newsdata.article_urls import without_tracking
from newsdata.fetching.secrets import Secrets
from newsdata.fetching.urls import without_credentials
from newsdata.readers import limits
from newsdata.readers.markup import one_line, paragraphs, plain
from newsdata.readers.press import DATE_LINE, has_database_marks, many_stories_error, read_stories
from newsdata.readers.results import Part, ReadOptions, UnreadableError
from newsdata.readers.source import Source, encoding_error
from newsdata.readers.web.items import Item, read_items, resolve_link
from newsdata.readers.web.page_kinds import check_is_article, is_same_page
from newsdata.readers.web.page_metadata import PageMetadata
from newsdata.readers.xml_elements import Element

# Names of <meta> elements, in lower case. Open Graph's are the most reliable.
OPEN_GRAPH = {"published": "article:published_time", "modified": "article:modified_time"}
OTHER_PUBLISHED = re.compile(
    r"(og:|article[.:]|dc[.:]|dcterms[.:]|parsely-|sailthru\.|citation_)?"
    r"(date|issued|date\.issued|pub(lish|lished|lication)?[-_]?(date|time)|date[-_]?published)"
)
# Classes and ids of the parts of a page that are about something else.
OTHER_PARTS = re.compile(
    r"(?i)comment(?!ar[yi])|kommentare|disqus|respon[ds]e?s?\b|repl(y|ies)|side-?(bar|rail)|widget|"
    r"related|recommend|popular|trending|most-?read|read-?(more|next)|teaser|latest|recent"
)
HEADINGS = ("h1", "h2", "h3")
LINES = (*HEADINGS, "p", "div", "time", "span", "li", "td")
SHORTEST_STORY = 100

SECTION = "//meta[@property='article:section' or @itemprop='articleSection']/@content"
PUBLISHED = "//*[contains(@itemprop, 'datePublished')]/@*[name()='content' or name()='datetime']"
CANONICAL = "/html/head//link[@rel='canonical']/@href"
OPEN_GRAPH_URL = "//meta[@property='og:url']/@content"
# The language is read from the page, since trafilatura's value is always its own guess.
LANGUAGE = "/html/@lang | //meta[@property='og:locale' or @http-equiv='content-language']/@content"
FEED = (
    "//link[@rel='alternate'][contains(@type, 'rss') or contains(@type, 'atom') "
    "or contains(@type, 'feed+json')]/@href"
)


def read_page(source: Source, options: ReadOptions) -> Iterator[Part]:
    tree, bad_encoding = _parse(source, options)
    if text := _press_download(tree):
        if bad_encoding and "\ufffd" in text:
            raise encoding_error(bad_encoding)
        return read_stories(source.name, text, options)
    item = _item(tree, bad_encoding, source)
    return read_items(source.name, [item], options, _secrets(source))


def page_item(source: Source, options: ReadOptions) -> Item:
    """The one article of a page that a feed or a crawl led to."""
    tree, bad_encoding = _parse(source, options)
    if _press_download(tree):
        raise many_stories_error()
    item = _item(tree, bad_encoding, source)
    public_link = _secrets(source).public_link
    return replace(item, url=public_link(item.url), image_url=public_link(item.image_url))


def read_visited_page(source: Source) -> list[Part] | str:
    """The article of a page that a reader visited, or else the other URL that it calls canonical.

    Nobody chose this page as an article, so UnreadableError is raised unless it looks like one.
    """
    tree, bad_encoding = _parse(source, ReadOptions())
    url = source.url or ""
    canonical = resolve_link(source, _first(tree.xpath(CANONICAL) + tree.xpath(OPEN_GRAPH_URL)))
    if canonical and not is_same_page(canonical, url):
        return canonical
    check_is_article(tree, item := _item(tree, bad_encoding, source), url, bool(canonical))
    item = replace(item, url=without_tracking(canonical or url))
    return list(read_items(source.name, [item], ReadOptions(), _secrets(source)))


def feed_named_by(source: Source) -> str:
    """The address of the feed that a page announces, if it does."""
    return resolve_link(source, _first(_parse(source, ReadOptions())[0].xpath(FEED)))


def _parse(source: Source, options: ReadOptions) -> tuple[Element, str | None]:
    """The parsed page, and the encoding that was tried if some bytes could not be decoded."""
    from w3lib.encoding import html_to_unicode

    data, charset = source.whole(limits.DOCUMENT_BYTES), source.charset_override(options.encoding)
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
        # trafilatura's downloader, which newskg does not use, warns of a missing SOCKS library.
        warnings.filterwarnings("ignore", "SOCKS support")
        import trafilatura
    return trafilatura


def _secrets(source: Source) -> Secrets:
    return Secrets(source.user_url, source.url, of_page=True)


def _press_download(tree: Element) -> str | None:
    """The text of a page that was saved from a press database."""
    text = plain(etree.tostring(tree, encoding=str, method="html"))
    return text if has_database_marks(text) else None


def _item(tree: Element, bad_encoding: str | None, source: Source) -> Item:
    section, language = _first(tree.xpath(SECTION)), _first(tree.xpath(LANGUAGE))
    page: Any = _trafilatura().bare_extraction(
        # trafilatura changes the tree that it is given.
        deepcopy(tree),
        with_metadata=True,
        include_comments=False,
        favor_precision=True,
        # trafilatura's date is not used, so its search for one can be short.
        date_extraction_params={"original_date": True, "extensive_search": False},
    )
    if page is None or not (body := paragraphs(page.text or "")):
        raise UnreadableError(
            "holds no article's text. If scripts draw the page, save it from a browser."
        )
    title = one_line(page.title or "")
    if bad_encoding and "\ufffd" in title + body:
        raise encoding_error(bad_encoding)
    metadata = PageMetadata(tree)
    dates = _PageDates(tree, metadata, title, body)
    if dates.count_stories() > 1:
        raise many_stories_error()
    item = Item(
        title=title,
        abstract=one_line(page.description or ""),
        body=body.removeprefix(f"{title}\n\n"),
        url=_article_url(source, resolve_link(source, page.url or "")),
        category=section,
        published_at=dates.published(),
        revised=dates.modified(),
        source=one_line(page.sitename or ""),
        language=language,
    )
    return metadata.with_card(item, source.url or item.url)


def _article_url(source: Source, canonical: str) -> str:
    """The page's canonical URL. If that is a home page or on another site, the URL fetched."""
    own = without_credentials(source.url, source.user_url) if source.url else ""
    claimed = urlsplit(canonical)
    front = claimed.path in ("", "/") and not claimed.query
    return own if front or (own and claimed.hostname != urlsplit(own).hostname) else canonical


def _first(values: list[str]) -> str:
    return next(filter(None, map(one_line, values)), "")


class _PageDates:
    """Finds an article's dates, and counts the dated stories on its page."""

    def __init__(self, tree: Element, metadata: PageMetadata, title: str, body: str) -> None:
        """`title` and `body` are those of the article that was found in the page."""
        self._json_ld = [node for node in metadata.articles if node.get("datePublished")]
        self._meta = metadata.meta
        self._tree = deepcopy(tree)
        self._text = _element_with(self._tree, max(body.split("\n"), key=len))
        self._title = title
        _drop_other_parts(self._tree, self._text)

    def published(self) -> str:
        from htmldate import find_date

        in_metadata = [
            *(value for name, value in self._meta if name == OPEN_GRAPH["published"]),
            *(node.get("datePublished") for node in self._json_ld),
            *(value for name, value in self._meta if OTHER_PUBLISHED.fullmatch(name)),
        ]
        if stated := _first_date(in_metadata):
            return stated
        article = self._only_the_article()
        if stated := _first_date(article.xpath(PUBLISHED)):
            return stated
        # The extensive search takes any date on the page, down to the copyright's year.
        day = find_date(article, original_date=True, extensive_search=False) or ""
        # htmldate gives no time of day and ignores future dates, so look at <time> elements too.
        times = {_first_date([time]) for time in article.xpath("//time/@datetime")} - {""}
        agreeing = sorted(time for time in times if day and time.startswith(day))
        return agreeing[0] if agreeing else times.pop() if len(times) == 1 else day

    def modified(self) -> str:
        meta = [value for name, value in self._meta if name == OPEN_GRAPH["modified"]]
        return _first_date([*meta, *(node.get("dateModified") for node in self._json_ld)])

    def count_stories(self) -> int:
        """How many headings of the same kind as the article's have their own date and text.

        The sections of one article, and the entries of a live report, do not count.
        """
        if self._text is None or self._json_ld or ("og:type", "article") in self._meta:
            return 1
        scope = next(self._text.iterancestors("article"), None)
        # Several headings inside one <article> are sections of one story.
        if scope is not None and len(scope.xpath(".//h1|.//h2|.//h3")) > 1:
            return 1
        sections = _sections(self._tree)
        own = next((heading for heading, lines in sections if self._text in lines), None)
        if own is None:
            return 1
        stories = [heading for heading, lines in sections if _is_story(lines)]
        alike = [h for h in stories if (h.tag, h.get("class")) == (own.tag, own.get("class"))]
        return len(alike) if own in alike else 1

    def _only_the_article(self) -> Element:
        """The page's head, and the smallest part of its body that has the headline and the text."""
        tree = self._tree
        others = [a for a in tree.iter("article") if a not in _with_ancestors(self._text)]
        for element in [*others * (self._text is not None), *tree.iter("script")]:
            element.drop_tree()
        headlines = [h for h in tree.iter(*HEADINGS) if one_line(h.text_content()) in self._title]
        headlines = [h for h in headlines if h.text_content().strip()]
        if self._text is None or not headlines:
            return tree
        around = _with_ancestors(max(headlines, key=lambda h: len(h.text_content())))
        scope = next(e for e in _with_ancestors(self._text) if e in around)
        # A date may stand in the <article> outside that part, as in its footer.
        scope = next((e for e in _with_ancestors(scope) if e.tag == "article"), scope)
        for inner in _with_ancestors(scope):
            for sibling in [*inner.itersiblings(), *inner.itersiblings(preceding=True)]:
                if sibling.tag != "head" and inner is not tree:
                    sibling.drop_tree()
        return tree


def _element_with(tree: Element, paragraph: str) -> Element | None:
    """The innermost element that holds the opening of a paragraph."""
    opening = "".join(paragraph.split())[:60]
    found, element = None, tree.find("body")
    while element is not None:
        found = element
        children = (c for c in element if isinstance(c.tag, str) and c.tag != "script")
        holding = [c for c in children if opening in "".join(c.text_content().split())]
        # A teaser may repeat the opening.
        element = max(holding, key=lambda child: len(child.text_content()), default=None)
    return None if found is None or found.tag == "body" else found


def _with_ancestors(element: Element | None) -> list[Element]:
    return [] if element is None else [element, *element.iterancestors()]


def _drop_other_parts(tree: Element, text: Element | None) -> None:
    """Remove comments, sidebars and the like, but keep whatever holds the article's text."""
    kept = set(_with_ancestors(text))
    for element in tree.xpath("/html/body//*"):
        names = " ".join(element.get(name, "") for name in ("class", "id", "itemprop", "role"))
        # Keep the footer of an <article>, since it often has the date.
        foreign = element.tag == "footer" and element.getparent().tag == "body"
        if element not in kept and (
            foreign or element.tag in ("aside", "nav") or OTHER_PARTS.search(names)
        ):
            element.drop_tree()


def _sections(tree: Element) -> list[tuple[Element, list[Element]]]:
    """Each heading, and the elements between it and the next."""
    sections: list[tuple[Element, list[Element]]] = []
    for element in tree.iter(*LINES):
        if element.tag in HEADINGS:
            sections.append((element, []))
        elif sections and not any(True for _ in element.iterdescendants(*HEADINGS, "p", "div")):
            sections[-1][1].append(element)
    return sections


def _is_story(lines: list[Element]) -> bool:
    texts = [one_line(line.text_content()) for line in lines]
    short = [text for text in texts if len(text) < SHORTEST_STORY]
    # A line such as `The Gazette | 10 March 2025 | 320 words`.
    parts = (part for text in short for part in re.split(r" [|·–—-] |(?<!\d), ", text))
    dated = any(line.tag == "time" for line in lines) or any(map(DATE_LINE.match, parts))
    return dated and len(short) < len(texts)


def _first_date(values: list[object]) -> str:
    """The first value that looks like a date, and not like a placeholder or a year alone."""
    texts = (one_line(value) for value in values if isinstance(value, str))
    return next((text for text in texts if re.search(r"\d{4}", text) and len(text) >= 8), "")
