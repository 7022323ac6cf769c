"""Django's pages over the catalogue's listings, which are fetched one page at a time."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from newskg.web.runtime import workspace
from newskg.web.site.teasers import teaser

PAGE_LENGTH = 20


def listing(request: HttpRequest, **filters: Any) -> dict[str, Any]:
    """The `page` asked for, and its `teasers`. Past the last page comes the last page."""
    articles, number = workspace().articles, request.GET.get("page")
    found = articles.page(limit=PAGE_LENGTH, **filters)
    page = Paginator(range(found.total), PAGE_LENGTH).get_page(number)
    if page.number > 1:
        found = articles.page(offset=page[0], limit=PAGE_LENGTH, **filters)
    return {"page": page, "teasers": [teaser(article) for article in found.articles]}
