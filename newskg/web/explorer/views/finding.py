"""Open to all: the first page, search, and how two entities connect."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from newskg.web.explorer.claims import Viewer
from newskg.web.explorer.connections import connection, named
from newskg.web.explorer.overview import overview
from newskg.web.explorer.views import exploring
from newskg.web.inputs import typed

MATCHES = 50
SUGGESTIONS = 8


@require_safe
@exploring
def home(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if not (query := typed(request, "q")):
        return render(request, "explorer/home.html", {"overview": overview(viewer)})
    matches = viewer.graph.search(query, MATCHES)
    context = {"query": query, "matches": matches, "most": MATCHES}
    return render(request, "explorer/search.html", context)


@require_safe
@exploring
def suggestions(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The options of a name field, which sends only itself."""
    text = typed(request, next(iter(request.GET), "q"))
    matches = viewer.graph.search(text, SUGGESTIONS) if len(text) > 1 else []
    return render(request, "explorer/parts/suggestions.html", {"matches": matches, "text": text})


@require_safe
@exploring
def connect(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    first, second = (
        named(viewer, typed(request, end), typed(request, f"{end}_was")) for end in ("from", "to")
    )
    context: dict = {"first": first, "second": second}
    if first.entity and second.entity and first.entity["id"] != second.entity["id"]:
        page = request.GET.get("page")
        context["connection"] = connection(viewer, first.entity, second.entity, page)
    return render(request, "explorer/connect.html", context)
