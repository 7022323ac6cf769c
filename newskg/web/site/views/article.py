"""An article. Opening it is a reader's click."""

from contextlib import suppress
from urllib.parse import unquote, urlsplit

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import Resolver404, resolve
from django.views.decorators.http import require_safe

from newsdata.sql.events import Click
from newskg.web.accounts.access import recorded_reader
from newskg.web.runtime import live_feed, workspace
from newskg.web.site import topics
from newskg.web.site.teasers import recommended, story

RELATED = 5
ENTITIES_LISTED = 30


@require_safe
def article(request: HttpRequest, id: str) -> HttpResponse:
    found = workspace().articles.get(id)
    scheduled = found and found.scheduled
    if not found or (scheduled and not getattr(request.user, "is_staff", False)):
        raise Http404
    reader = recorded_reader(request)
    if reader and _opened(request):
        # A feed's links name its impression. A click on any other link is not that feed's doing.
        impression = request.GET.get("impression")
        live_feed().clicks([Click(reader, id, impression, infer_impression=False)])
    entities = topics.named_in(id)
    related = live_feed().related(id, k=RELATED, user=reader, exclude=_came_from(request))
    context = {
        "story": story(found, entities),
        "scheduled": scheduled,
        "entities": topics.grouped((row["type"], row) for row in entities[:ENTITIES_LISTED]),
        "related": recommended(related),
    }
    return render(request, "site/article.html", context)


def _came_from(request: HttpRequest) -> list[str]:
    """The article whose link was followed: all that is known of what a visitor has read."""
    with suppress(ValueError, Resolver404):
        page = resolve(unquote(urlsplit(request.headers.get("Referer", "")).path))
        if page.view_name == "site:article":
            return [page.kwargs["id"]]
    return []


def _opened(request: HttpRequest) -> bool:
    """A browser also fetches pages that it guesses will be wanted."""
    return request.method == "GET" and "prefetch" not in request.headers.get("Sec-Purpose", "")
