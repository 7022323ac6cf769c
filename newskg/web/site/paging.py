"""Django's pages over the catalogue's listings, which are fetched one page at a time."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from newskg.web.runtime import workspace
from newskg.web.site.teasers import teaser

PAGE_LENGTH = 20


def listing(request: HttpRequest, **filters: Any) -> dict[str, Any]:
    """The `page` asked for, and its `teasers`. Past the last page comes the last page."""
    articles, asked = workspace().articles, request.GET.get("page", "")
    offset = PAGE_LENGTH * max(int(asked) - 1, 0) if asked.isdecimal() and len(asked) < 9 else 0
    found = articles.page(offset=offset, limit=PAGE_LENGTH, **filters)
    page = Paginator(range(found.total), PAGE_LENGTH).get_page(asked)
    if (start := PAGE_LENGTH * (page.number - 1)) != offset:
        found = articles.page(offset=start, limit=PAGE_LENGTH, **filters)
    return {"page": page, "teasers": [teaser(article) for article in found.articles]}
