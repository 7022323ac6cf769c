"""Open to all: one entity, and the sentences that it shares with another."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from newsdata.errors import NewskgError
from newskg.web.explorer.claims import Viewer
from newskg.web.explorer.facts import facts
from newskg.web.explorer.forms import PeriodForm
from newskg.web.explorer.network import surroundings
from newskg.web.explorer.sentences import SharedSentences
from newskg.web.explorer.timeline import timeline
from newskg.web.explorer.views import exploring, found

GLIMPSE = 6
PAGE_LENGTH = 25


@require_safe
@exploring
def profile(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity = found(viewer, id)
    if entity["id"] != id:
        # Not for good: a merge can be undone.
        return redirect("explorer:entity", entity["id"])
    context = {
        "entity": entity,
        "around": surroundings(viewer, entity, _skip(request)),
        "facts": facts(viewer, id, GLIMPSE),
        "timeline": timeline(viewer, entity, GLIMPSE),
    }
    return render(request, "explorer/entity.html", context)


@require_safe
@exploring
def neighbours(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    around = surroundings(viewer, found(viewer, id), _skip(request))
    return render(request, "explorer/parts/neighbours.html", {"around": around})


@require_safe
@exploring
def all_facts(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, only = found(viewer, id), request.GET.get("relation")
    listed = facts(viewer, entity["id"], PAGE_LENGTH, request.GET.get("page"), only)
    return render(request, "explorer/facts.html", {"entity": entity, "facts": listed, "only": only})


@require_safe
@exploring
def whole_timeline(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, form = found(viewer, id), PeriodForm(request.GET)
    period = form.cleaned_data if form.is_valid() else {}
    listed = timeline(viewer, entity, PAGE_LENGTH, request.GET.get("page"), **period)
    context = {"entity": entity, "timeline": listed, "form": form}
    return render(request, "explorer/timeline.html", context, status=400 if form.errors else 200)


@require_safe
@exploring
def sentences(request: HttpRequest, viewer: Viewer, id: str, other: str) -> HttpResponse:
    first, second = found(viewer, id), found(viewer, other)
    try:
        pages = Paginator(SharedSentences(viewer, first, second), PAGE_LENGTH)
    except NewskgError:
        # A graph that 0.1.0 built has no list of them. Connect quotes some from the articles.
        pair = {"from": first["id"], "to": second["id"]}
        return redirect(reverse("explorer:connect", query=pair))
    context = {"first": first, "second": second, "page": pages.get_page(request.GET.get("page"))}
    return render(request, "explorer/sentences.html", context)


def _skip(request: HttpRequest) -> int:
    text = request.GET.get("skip", "")
    return int(text) if text.isdecimal() and len(text) < 8 else 0
