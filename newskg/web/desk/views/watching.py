"""How the feed is doing, and who changed what."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from newskg.web.desk import health, log
from newskg.web.desk.views import PAGE_LENGTH
from newskg.web.inputs import typed
from newskg.web.runtime import live_feed, workspace

LATEST_ENTRIES = 5


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    asked = request.GET.get("days")
    days = next((span for span in health.SPANS if str(span) == asked), health.USUAL_SPAN)
    measured = live_feed().health(days)
    context = {
        "state": live_feed().state,
        "built_at": workspace().graph.built_at(),
        "days": days,
        "spans": health.SPANS,
        "health": measured,
        "figures": health.figures(measured),
        "table": health.table(measured),
        "entries": log.with_articles(workspace().articles, log.entries()[:LATEST_ENTRIES]),
    }
    return render(request, "desk/home.html", context)


@require_safe
def audit_log(request: HttpRequest) -> HttpResponse:
    query = typed(request)
    page = Paginator(log.entries(query), 2 * PAGE_LENGTH).get_page(request.GET.get("page"))
    entries = log.with_articles(workspace().articles, page)
    return render(request, "desk/audit.html", {"query": query, "page": page, "entries": entries})
