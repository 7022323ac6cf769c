"""The front page: a reader's feed or, for a visitor, one that knows nothing of them."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from newskg.web.accounts.access import recorded_reader
from newskg.web.runtime import live_feed, workspace
from newskg.web.site import topics
from newskg.web.site.teasers import Teaser, recommended, teaser

FIRST_PART = 12
LATER_PARTS = 10
RAIL = 5
# The link to more names every article shown so far. Proxies refuse addresses of about 8 KB.
LONGEST_ADDRESS = 4_000


def served(request: HttpRequest, k: int, **filters: Any) -> list[Teaser]:
    followed = getattr(request.user, "topics", ())
    feed = live_feed().serve(recorded_reader(request), k=k, topics=followed, **filters)
    return recommended(feed.items, feed.impression_id)


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    # After More articles, site.js keeps the list in the browser's history and puts it back. A new
    # feed would be logged as shown, though nobody saw it.
    context = {"continued_list": True} if "continued" in request.GET else _front_page(request)
    response = render(request, "site/home.html", context)
    if request.user.is_authenticated:
        # Back shows a stored copy, unasked, and that would still hold the article just read.
        add_never_cache_headers(response)
    return response


def _front_page(request: HttpRequest) -> dict[str, Any]:
    teasers = served(request, FIRST_PART)
    shown = [item.id for item in teasers]
    reads = live_feed().history(request.user.reader_id) if request.user.is_authenticated else []
    read = {item.article_id for item in reads}
    trending = live_feed().trending(FIRST_PART + RAIL)
    most_read = recommended([item for item in trending if item.article_id not in read][:RAIL])
    seen = {*shown, *read, *(item.id for item in most_read)}
    newest = workspace().articles.page(limit=FIRST_PART + 4 * RAIL)
    dated = [item for item in newest.articles if item.published_at and item.id not in seen]
    return {
        "teasers": teasers,
        "more": _more(shown) if len(shown) == FIRST_PART else None,
        "exists": newest.total,
        "latest": [teaser(item) for item in dated[:RAIL]],
        "most_read": most_read,
        "followed": live_feed().named_topics(getattr(request.user, "topics", ())),
        "in_the_news": topics.in_the_news(),
    }


@require_safe
@vary_on_headers("HX-Request")
def more(request: HttpRequest) -> HttpResponse:
    shown = request.GET.getlist("shown")
    teasers = served(request, LATER_PARTS, exclude=shown)
    shown += [item.id for item in teasers]
    context = {
        "teasers": teasers,
        "more": _more(shown) if len(teasers) == LATER_PARTS else None,
        "continued": bool(request.htmx),
    }
    return render(request, "site/parts/more.html" if request.htmx else "site/more.html", context)


def _more(shown: Sequence[str]) -> str | None:
    address = reverse("site:more", query={"shown": shown})
    return address if len(address) <= LONGEST_ADDRESS else None
