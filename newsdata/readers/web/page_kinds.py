"""Telling an article's page from a site's other pages: its front page, lists and notices.

A list that is taken for an article would be recommended to readers. So a page in doubt is refused.
"""

import re

from newsdata.article_urls import key_of, names_one_story, without_tracking
from newsdata.fetching.urls import parse_url
from newsdata.readers.markup import one_line
from newsdata.readers.results import UnreadableError
from newsdata.readers.web.items import Item
from newsdata.readers.web.page_metadata import PageMetadata
from newsdata.readers.xml_elements import Element

# Paths of lists. `topic` and `section` are not here, since some sites keep articles right below.
LIST_PATH = re.compile(r"(?i)/(tags?|categor(y|ies)|authors?|search)(/[^/?]+)?$|/page/\d+$")
FRONT_PATH = re.compile(r"(?i)(/(index|home|default)\.\w+)?")
# Types in JSON-LD.
ARTICLE_TYPE = re.compile("Article|BlogPosting")
LIST_TYPE = re.compile("CollectionPage|SearchResultsPage|ProfilePage")
HEADING = "*[self::h2 or self::h3 or self::h4]"
# The headlines of other pages, outside the parts of a page that an article has around it.
TEASERS = (
    f"//{HEADING}[ancestor::a[@href] or .//a[@href][not(starts-with(@href, '#'))]]"
    "[not(ancestor::aside or ancestor::nav or ancestor::footer)]"
)
FEWEST_TEASERS = 2


def check_may_be_article(url: str) -> None:
    """Raise UnreadableError if the URL alone shows that its page is no article."""
    key, bare = key_of(url), key_of(without_tracking(url, only_identifying=True))
    if not (key and bare) or FRONT_PATH.fullmatch(key.path) or LIST_PATH.search(bare.path):
        raise UnreadableError("is a front page or a list, not an article.")


def check_is_article(tree: Element, item: Item, url: str, is_canonical: bool) -> None:
    """`item` is what was extracted from the page. `is_canonical` is whether it names `url`."""
    check_may_be_article(url)
    metadata = PageMetadata(tree)
    if re.search(r"noindex|\bnone\b", " ".join(metadata.values("robots", "newskg")).lower()):
        raise UnreadableError("asks not to be indexed.")
    if not is_canonical and without_tracking(url) != without_tracking(url, only_identifying=True):
        raise UnreadableError("has unknown parameters, and does not name itself as canonical.")
    # Many themes give every page one og:type, so these two are the stronger signs.
    if ARTICLE_TYPE.search(metadata.types) or metadata.values("article:published_time"):
        is_article = not LIST_TYPE.search(metadata.types)
    else:
        kinds = [kind.strip().lower() for kind in metadata.values("og:type")]
        marked = "article" in kinds if kinds else len(tree.xpath("//article[.//h1]")) == 1
        key = key_of(url)
        one_story = bool(item.published_at or (key and names_one_story(key)))
        is_article = marked and one_story and not _is_list(tree, metadata, item)
    if not (is_article and item.title):
        raise UnreadableError(
            "does not look like an article. If it is one, give it a title and "
            '<meta property="article:published_time">.'
        )


def is_same_page(first: str, second: str) -> bool:
    """Whether two URLs differ at most in their tracking parameters and fragments."""
    one, other = (parse_url(without_tracking(url)) for url in (first, second))
    return (one.origin, one.path) == (other.origin, other.path)


def _is_list(tree: Element, metadata: PageMetadata, item: Item) -> bool:
    """Whether the page says that it is a list, or its main text holds several teasers."""
    text, teasers = one_line(item.body), 0
    for heading in tree.xpath(TEASERS):
        # trafilatura may drop a linked heading, and keep the summary after it.
        parts = [heading, *heading.xpath("following::p[1]")]
        teasers += any(
            part and part in text for part in (one_line(p.text_content()) for p in parts)
        )
    return bool(LIST_TYPE.search(metadata.types)) or teasers >= FEWEST_TEASERS
