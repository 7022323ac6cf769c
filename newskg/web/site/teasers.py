"""An article as a list shows it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING

from django.urls import reverse

from newskg.web.runtime import workspace
from newskg.web.site.text import headline_and_body, own_abstract, paragraphs, shortened

if TYPE_CHECKING:
    from newsdata.sql.listing import Article
    from newskg.live import Read
    from recommend.feed import Recommendation

LONGEST_HEADLINE = 260
LONGEST_SUMMARY = 400
LONGEST_OPENING = 520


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


def recommended(
    items: Iterable["Recommendation"], impression_id: str | None = None
) -> list[Teaser]:
    """With their reasons, and with links that tie a click to the impression."""
    why = {item.article_id: item.why for item in items}
    query = {"impression": impression_id} if impression_id else None
    return [
        replace(
            teaser(article),
            address=reverse("site:article", args=[article.id], query=query),
            why=why[article.id],
        )
        for article in workspace().articles.many(list(why))
    ]


def already_read(reads: Sequence["Read"]) -> list[Teaser]:
    """Dated by when they were read."""
    times = {read.article_id: read.time for read in reversed(reads)}
    articles = workspace().articles.many([read.article_id for read in reads])
    return [replace(teaser(article), time=times[article.id]) for article in articles]


def _opening(body: str) -> list[str]:
    """Whole paragraphs while they fit, or else as much of the first as does."""
    parts = paragraphs(body[: 2 * LONGEST_OPENING])
    fitting = sum(length <= LONGEST_OPENING for length in accumulate(map(len, parts)))
    return [shortened(part, LONGEST_OPENING) for part in parts[: max(fitting, 1)]]
