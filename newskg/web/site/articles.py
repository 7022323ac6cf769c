"""Prepares an article for display: as a teaser in a list, or as full text with entity links."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urlsplit

from django.core.paginator import Paginator
from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import get_text_list

from newskg.visibility import free_part, says
from newskg.web.runtime import workspace

if TYPE_CHECKING:
    from newsdata.sql.listing import Article
    from newskg.live import Read
    from recommend.feed import Recommendation

LONGEST_HEADLINE = 260
LONGEST_SUMMARY = 400
LONGEST_OPENING = 520
WORDS_AT_EACH_END = 4
WORDS_A_MINUTE = 230
# A letter that continues a word. Chinese and Japanese are left out, because they put no space
# around a name.
LETTER = r"[^\W\u3040-\u9fff]"
# A full stop that follows a word too long to be "Mr." or "Inc.", and comes before a capital.
SENTENCE_END = r'(?:[^\sA-Z.]{3}[.!?]["”]?(?= +["“]?[A-Z])|。)'
FIRST_SENTENCE = re.compile(rf"\s*(.{{1,240}}?(?:{SENTENCE_END}|$))", re.MULTILINE)
WHOLE_SENTENCES = re.compile(f".*{SENTENCE_END}")
PAGE_LENGTH = 20


class TextRun(NamedTuple):
    """A piece of text. If it has an `entity_id`, it is a link to that entity."""

    text: str
    entity_id: str | None = None


@dataclass(frozen=True)
class Teaser:
    """An article as a list shows it."""

    id: str
    url: str
    headline: str
    titled: bool
    summary: str
    opening: list[str]
    """The first paragraphs after the summary, for a lead story."""
    category: str | None
    language: str
    time: datetime | None
    image_url: str | None
    byline: str
    paywalled: bool
    why: str | None = None
    sentence_url: str | None = None
    """A link to the sentence that states the relation in `why`."""


@dataclass(frozen=True)
class ArticleText:
    headline: list[TextRun]
    standfirst: list[list[TextRun]]
    body: list[list[TextRun]]
    minutes: int


@dataclass(frozen=True)
class ArticlePage:
    """An article as its own page shows it."""

    teaser: Teaser
    text: ArticleText
    source: str | None
    original: dict[str, str] | None


def article_listing(request: HttpRequest, **filters: Any) -> dict[str, Any]:
    """The template context for a paginated list of articles: the `page` and its `teasers`.

    Only that page is fetched. A number past the end gives the last page.
    """
    articles, asked = workspace().articles, request.GET.get("page", "")
    offset = PAGE_LENGTH * max(int(asked) - 1, 0) if asked.isdecimal() and len(asked) < 9 else 0
    found = articles.page(offset=offset, limit=PAGE_LENGTH, **filters)
    page = Paginator(range(found.total), PAGE_LENGTH).get_page(asked)
    if (start := PAGE_LENGTH * (page.number - 1)) != offset:
        found = articles.page(offset=start, limit=PAGE_LENGTH, **filters)
    return {"page": page, "teasers": [teaser(article) for article in found.articles]}


def teaser(article: "Article") -> Teaser:
    headline, body = headline_and_body(article)
    return Teaser(
        id=article.id,
        url=reverse("site:article", args=[article.id]),
        headline=shortened(headline or article.headline, LONGEST_HEADLINE),
        titled=bool(article.title),
        summary=shortened(article.abstract or (body if headline else ""), LONGEST_SUMMARY),
        opening=_opening(body) if body and _distinct_abstract(article) else [],
        category=article.category,
        language=article.language,
        time=article.published_at,
        image_url=article.image_url,
        byline=byline(article.authors or []),
        paywalled=bool(article.paywalled),
    )


def byline(authors: list[str]) -> str:
    """The authors as `A, B and C`, or with semicolons if a name has a comma."""
    if any("," in name for name in authors):
        return "; ".join(authors)
    return str(get_text_list(list(authors), "and"))


def recommendation_teasers(
    items: Iterable["Recommendation"], impression_id: str | None = None
) -> list[Teaser]:
    """Teasers with their reasons. Their links name the impression, so a click is tied to it."""
    by_id = {item.article_id: item for item in items}
    query = {"impression": impression_id} if impression_id else None
    return [
        replace(
            teaser(article),
            url=reverse("site:article", args=[article.id], query=query),
            why=by_id[article.id].why,
            sentence_url=_sentence_url(by_id[article.id], query),
        )
        for article in workspace().articles.many(list(by_id))
    ]


def history_teasers(reads: Sequence["Read"]) -> list[Teaser]:
    """Teasers whose time is when the reader read the article."""
    times = {read.article_id: read.time for read in reversed(reads)}
    articles = workspace().articles.many([read.article_id for read in reads])
    return [replace(teaser(article), time=times[article.id]) for article in articles]


def article_page(article: "Article", entities: Sequence[Mapping[str, Any]] = ()) -> ArticlePage:
    return ArticlePage(
        teaser(article), typeset(article, entities), article.source, source_link(article.url)
    )


def typeset(article: "Article", entities: Sequence[Mapping[str, Any]]) -> ArticleText:
    """Split an article into paragraphs, and link the first mention of each entity.

    Each of `entities` has an `id`, and the `names` that the text may use for it.
    """
    headline, body = headline_and_body(article)
    standfirst = paragraphs(_distinct_abstract(article))
    # The title gets links only if the article has no other text.
    plain = [[TextRun(headline)]] if article.title and (body or standfirst) else []
    texts = [headline, *standfirst, *paragraphs(body)]
    first, *rest = plain + link_entities(texts[len(plain) :], entities)
    return ArticleText(
        headline=first if headline else [],
        standfirst=rest[: len(standfirst)],
        body=rest[len(standfirst) :],
        minutes=round(len(body.split()) / WORDS_A_MINUTE),
    )


def link_entities(
    texts: Iterable[str], entities: Iterable[Mapping[str, Any]]
) -> list[list[TextRun]]:
    """Split each text into runs, with a link at the first mention of each entity.

    A name that two of the entities share gets no link.
    """
    ids_by_name = defaultdict(set)
    for entity in entities:
        for name in filter(None, entity["names"]):
            ids_by_name[name].add(entity["id"])
    if not ids_by_name:
        return [[TextRun(text)] for text in texts]
    longest_first = "|".join(map(re.escape, sorted(ids_by_name, key=len, reverse=True)))
    names = re.compile(f"(?<!{LETTER})(?:{longest_first})(?!{LETTER})")
    done: set[str] = set()
    result = []
    for text in texts:
        runs, position = [], 0
        for found in names.finditer(text):
            ids = ids_by_name[found[0]]
            if len(ids) == 1 and not ids <= done:
                done |= ids
                runs += [TextRun(text[position : found.start()]), TextRun(found[0], *ids)]
                position = found.end()
        result.append([*runs, TextRun(text[position:])])
    return result


def source_link(url: str | None) -> dict[str, str] | None:
    """The link to an article's source. Only http and https pass: `javascript:` would run."""
    with suppress(ValueError):
        parts = urlsplit(url or "")
        if parts.scheme in ("http", "https") and parts.hostname:
            # Drop the `user:password@` part, which may have come from a followed RSS feed.
            link = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
            return {"url": link, "host": parts.hostname.removeprefix("www.")}
    return None


def headline_and_body(article: "Article") -> tuple[str, str]:
    """If there is no title, a short first sentence is moved from the body to the headline.

    The site has no subscriptions, so it shows nobody the body of a paywalled article.
    """
    headline, body = article.title or "", article.body or ""
    if not headline and (opening := FIRST_SENTENCE.match(body)):
        headline, body = opening[1].strip(), body[opening.end() :].strip()
    return headline, "" if article.paywalled else body


def paragraphs(text: str) -> list[str]:
    """Split at empty lines or, in a text that has none, at every line."""
    parts = re.split(r"\n\s*\n", text.strip())
    return list(filter(None, map(str.strip, parts if len(parts) > 1 else text.splitlines())))


def shortened(text: str, length: int) -> str:
    """Cut at the end of a sentence, or else of a word, or else anywhere, so that enough is left."""
    text = " ".join(text[: 2 * length].split())
    if len(text) <= length:
        return text
    if (sentences := WHOLE_SENTENCES.match(text[:length])) and sentences.end() > length / 3:
        return sentences[0]
    words = text[:length].rpartition(" ")[0]
    return (words if len(words) > length / 2 else text[:length]).rstrip(",.;:") + "…"


def _sentence_url(item: "Recommendation", query: dict[str, str] | None) -> str | None:
    """A link to a reason's sentence: its article's URL, with a text fragment to highlight."""
    if not (item.sentence and item.sentence_article_id):
        return None
    # The URL quotes the sentence, which may be behind a paywall, or removed since the last build.
    source = workspace().articles.get(item.sentence_article_id)
    if not (source and says(free_part(source), item.sentence)):
        return None
    words, count = item.sentence.split(), WORDS_AT_EACH_END
    ends = [words[:count], words[-count:]] if len(words) >= 2 * count else [words]
    # A hyphen is part of the syntax of a text fragment, so it must be escaped.
    text = ",".join(quote(" ".join(end), safe="").replace("-", "%2D") for end in ends)
    # The link counts as a click in this feed only if it opens the recommended article.
    query = query if item.sentence_article_id == item.article_id else None
    link = reverse("site:article", args=[item.sentence_article_id], query=query)
    return f"{link}#:~:text={text}"


def _opening(body: str) -> list[str]:
    """The first whole paragraphs that fit, or else the start of the first paragraph."""
    parts = paragraphs(body[: 2 * LONGEST_OPENING])
    fitting = sum(length <= LONGEST_OPENING for length in accumulate(map(len, parts)))
    return [shortened(part, LONGEST_OPENING) for part in parts[: max(fitting, 1)]]


def _distinct_abstract(article: "Article") -> str:
    """The abstract, or "" if it only repeats the start of the body, as it often does in RSS."""
    abstract = article.abstract or ""
    if article.paywalled:
        return abstract
    start = abstract.rstrip(".…[] \n").split()
    body = (article.body or "")[: 2 * len(abstract)].split()
    return "" if " ".join(body).startswith(" ".join(start)) else abstract
