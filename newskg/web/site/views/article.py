"""An article. Opening it is a reader's click."""

from contextlib import suppress
from urllib.parse import urlsplit

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from newskg.web.runtime import live_feed, workspace
from newskg.web.site import topics
from newskg.web.site.teasers import recommended, teaser
from newskg.web.site.text import typeset

RELATED = 5
ENTITIES_LISTED = 30


@require_safe
def article(request: HttpRequest, id: str) -> HttpResponse:
    found = workspace().articles.get(id)
    scheduled = found and found.published_at and found.published_at > timezone.now()
    if not found or (scheduled and not getattr(request.user, "is_staff", False)):
        raise Http404
    if request.user.is_authenticated and _opened(request) and not scheduled:
        impression = request.GET.get("impression")
        live_feed().click(request.user.reader_id, id, impression_id=impression)
    entities = topics.named_in(id)
    context = {
        "teaser": teaser(found),
        "text": typeset(found, entities),
        "scheduled": scheduled,
        "source": found.source,
        "original": original(found.url),
        "entities": topics.grouped((row["type"], row) for row in entities[:ENTITIES_LISTED]),
        "related": recommended(live_feed().related(id, k=RELATED)),
    }
    return render(request, "site/article.html", context)


def original(url: str | None) -> dict[str, str] | None:
    """The link to an article's source, if it is a web address: `javascript:` would run."""
    with suppress(ValueError):
        parts = urlsplit(url or "")
        if parts.scheme in ("http", "https") and parts.hostname:
            # What comes before an @ is a password, which a followed feed may have left there.
            address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
            return {"address": address, "host": parts.hostname.removeprefix("www.")}
    return None


def _opened(request: HttpRequest) -> bool:
    """A browser also fetches pages that it guesses will be wanted."""
    return request.method == "GET" and "prefetch" not in request.headers.get("Sec-Purpose", "")
