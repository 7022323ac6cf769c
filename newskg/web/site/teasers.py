"""An article as a list shows it, and as its own page does."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from django.urls import reverse

from newskg.visibility import says
from newskg.web.runtime import workspace
from newskg.web.site.text import (
    Text,
    headline_and_body,
    own_abstract,
    paragraphs,
    shortened,
    typeset,
)

if TYPE_CHECKING:
    from newsdata.sql.listing import Article
    from newskg.live import Read
    from recommend.feed import Recommendation

LONGEST_HEADLINE = 260
LONGEST_SUMMARY = 400
LONGEST_OPENING = 520
WORDS_AT_EACH_END = 4


@dataclass(frozen=True)
class Teaser:
    id: str
    address: str
    headline: str
    titled: bool
    summary: str
    opening: list[str]
    """The first paragraphs after the summary, for a lead story."""
    category: str | None
    language: str
    time: datetime | None
    why: str | None = None
    sentence_address: str | None = None
    """Of the sentence that a relation in `why` was read from."""


@dataclass(frozen=True)
class Story:
    teaser: Teaser
    text: Text
    source: str | None
    original: dict[str, str] | None


def teaser(article: "Article") -> Teaser:
    headline, body = headline_and_body(article)
    return Teaser(
        id=article.id,
        address=reverse("site:article", args=[article.id]),
        headline=shortened(headline or article.headline, LONGEST_HEADLINE),
        titled=bool(article.title),
        summary=shortened(article.abstract or (body if headline else ""), LONGEST_SUMMARY),
        opening=_opening(body) if own_abstract(article) else [],
        category=article.category,
        language=article.language,
        time=article.published_at,
    )


def story(article: "Article", entities: Sequence[Mapping[str, Any]] = ()) -> Story:
    return Story(teaser(article), typeset(article, entities), article.source, original(article.url))


def original(url: str | None) -> dict[str, str] | None:
    """The link to an article's source, if it is a web address: `javascript:` would run."""
    with suppress(ValueError):
        parts = urlsplit(url or "")
        if parts.scheme in ("http", "https") and parts.hostname:
            # What comes before an @ is a password, which a followed feed may have left there.
            address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
            return {"address": address, "host": parts.hostname.removeprefix("www.")}
    return None


def recommended(
    items: Iterable["Recommendation"], impression_id: str | None = None
) -> list[Teaser]:
    """With their reasons, and with links that tie a click to the impression."""
    by_id = {item.article_id: item for item in items}
    query = {"impression": impression_id} if impression_id else None
    return [
        replace(
            teaser(article),
            address=reverse("site:article", args=[article.id], query=query),
            why=by_id[article.id].why,
            sentence_address=_sentence_address(by_id[article.id], query),
        )
        for article in workspace().articles.many(list(by_id))
    ]


def already_read(reads: Sequence["Read"]) -> list[Teaser]:
    """Dated by when they were read."""
    times = {read.article_id: read.time for read in reversed(reads)}
    articles = workspace().articles.many([read.article_id for read in reads])
    return [replace(teaser(article), time=times[article.id]) for article in articles]


def _sentence_address(item: "Recommendation", query: dict[str, str] | None) -> str | None:
    """Its article's, with a text fragment, which the browser scrolls to and highlights."""
    if not (item.sentence and item.sentence_article_id):
        return None
    # The address quotes the sentence, which a correction may have removed since the last build.
    source = workspace().articles.get(item.sentence_article_id)
    if not (source and says(source, item.sentence)):
        return None
    words, count = item.sentence.split(), WORDS_AT_EACH_END
    ends = [words[:count], words[-count:]] if len(words) >= 2 * count else [words]
    # In a text fragment a hyphen has a meaning of its own.
    text = ",".join(quote(" ".join(end), safe="").replace("-", "%2D") for end in ends)
    # Only the offered article is a click in this feed.
    query = query if item.sentence_article_id == item.article_id else None
    address = reverse("site:article", args=[item.sentence_article_id], query=query)
    return f"{address}#:~:text={text}"


def _opening(body: str) -> list[str]:
    """Whole paragraphs while they fit, or else as much of the first as does."""
    parts = paragraphs(body[: 2 * LONGEST_OPENING])
    fitting = sum(length <= LONGEST_OPENING for length in accumulate(map(len, parts)))
    return [shortened(part, LONGEST_OPENING) for part in parts[: max(fitting, 1)]]
