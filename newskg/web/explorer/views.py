"""The explorer's pages: search, entities, connections, events, quotes, stories and the console.

`urls.py` restricts the console to staff.
"""

import json
import logging
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from cypher import named_queries
from newsdata.errors import NewskgError, NotFound
from newskg.visibility import Row
from newskg.web.accounts.audit import audit
from newskg.web.explorer.claims import Viewer
from newskg.web.explorer.connections import SharedSentences, find_connection, resolve_name
from newskg.web.explorer.console import DEFAULT_QUERY, example_fields, run_query
from newskg.web.explorer.entity import load_facts, load_neighbourhood, load_timeline
from newskg.web.explorer.forms import ConsoleForm, EventsForm, PeriodForm, StoriesForm, WordsForm
from newskg.web.explorer.news import load_event, load_events, load_quotes, load_stories, load_story
from newskg.web.explorer.offices import load_offices
from newskg.web.explorer.overview import load_overview
from newskg.web.resubmission import redisplays_form
from newskg.web.runtime import workspace
from newskg.web.site.forms import search_text

log = logging.getLogger(__name__)

MATCHES = 50
SUGGESTIONS = 8
PREVIEW_LENGTH = 6
NEWS_PREVIEW_LENGTH = 4
PAGE_LENGTH = 25


def with_viewer(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass a Viewer, and show a 503 page if the graph cannot answer."""

    @wraps(view)
    def wrapped(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, Viewer(workspace(), request.user.is_staff), **arguments)
        except NotFound:
            raise Http404 from None
        except NewskgError as error:
            log.error("The explorer cannot answer: %s", error)
            response = render(request, "explorer/unavailable.html", {"error": error}, status=503)
            response["Retry-After"] = "5"
            return response

    return wrapped


def graph_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    return require_safe(with_viewer(view))


@graph_page
def home(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if not (query := search_text(request, "q")):
        return render(request, "explorer/home.html", {"overview": load_overview(viewer)})
    matches = _search(viewer, query, MATCHES)
    context = {"query": query, "matches": matches, "most": MATCHES}
    return render(request, "explorer/search.html", context)


@graph_page
def suggestions(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Autocomplete for a name field. The request's only parameter is that field."""
    text = search_text(request, next(iter(request.GET), "q"))
    matches = _search(viewer, text, SUGGESTIONS) if len(text) > 1 else []
    return render(request, "explorer/parts/suggestions.html", {"matches": matches, "text": text})


@graph_page
def connect(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    first, second = (
        resolve_name(viewer, search_text(request, end), search_text(request, f"{end}_was"))
        for end in ("from", "to")
    )
    context: dict = {"first": first, "second": second}
    if first.entity and second.entity and first.entity["id"] != second.entity["id"]:
        page = request.GET.get("page")
        context["connection"] = find_connection(viewer, first.entity, second.entity, page)
    return render(request, "explorer/connect.html", context)


@graph_page
def profile(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity = entity_or_404(viewer, id)
    if entity["id"] != id:
        # The entity was merged. The redirect is temporary, because a merge can be undone.
        return redirect("explorer:entity", entity["id"])
    context = {
        "entity": entity,
        "events": load_events(viewer, NEWS_PREVIEW_LENGTH, entity=id),
        "quotes": load_quotes(viewer, NEWS_PREVIEW_LENGTH, entity=id),
        "stories": load_stories(viewer, NEWS_PREVIEW_LENGTH, entity=id),
        "offices": load_offices(viewer, NEWS_PREVIEW_LENGTH, entity=id),
        "others": viewer.graph.many(viewer.namesakes.others(id)).values(),
        "neighbourhood": load_neighbourhood(viewer, entity, _skip(request)),
        "facts": load_facts(viewer, id, PREVIEW_LENGTH),
        "timeline": load_timeline(viewer, entity, PREVIEW_LENGTH),
    }
    return render(request, "explorer/entity.html", context)


@graph_page
def neighbours(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    neighbourhood = load_neighbourhood(viewer, entity_or_404(viewer, id), _skip(request))
    return render(request, "explorer/parts/neighbours.html", {"neighbourhood": neighbourhood})


@graph_page
def all_facts(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, only = entity_or_404(viewer, id), request.GET.get("relation")
    listed = load_facts(viewer, entity["id"], PAGE_LENGTH, request.GET.get("page"), only)
    return render(request, "explorer/facts.html", {"entity": entity, "facts": listed, "only": only})


@graph_page
def offices(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity = entity_or_404(viewer, id)
    page = load_offices(viewer, PAGE_LENGTH, request.GET.get("page"), entity=entity["id"])
    return render(request, "explorer/offices.html", {"entity": entity, "page": page})


@graph_page
def events(request: HttpRequest, viewer: Viewer, id: str | None = None) -> HttpResponse:
    """All events, or those of one entity."""
    entity = entity_or_404(viewer, id) if id else None
    load = partial(load_events, viewer, entity=entity and entity["id"])
    form = EventsForm(request.GET, viewer.staff)
    return _filtered_list(request, "explorer/events.html", form, load, entity=entity)


@graph_page
def event(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    found = load_event(viewer, id)
    page = Paginator(found.reports, PAGE_LENGTH).get_page(request.GET.get("page"))
    stories = load_stories(viewer, 1, article=found.latest.article.id).items
    context = {"event": found, "page": page, "stories": stories}
    return render(request, "explorer/event.html", context)


@graph_page
def quotes(request: HttpRequest, viewer: Viewer, id: str, about: bool = False) -> HttpResponse:
    """What an entity said, or what was said `about` it."""
    entity = entity_or_404(viewer, id)
    load = partial(load_quotes, viewer, **{"about" if about else "entity": entity["id"]})
    form = WordsForm(request.GET)
    return _filtered_list(request, "explorer/quotes.html", form, load, entity=entity, about=about)


@graph_page
def stories(request: HttpRequest, viewer: Viewer, id: str | None = None) -> HttpResponse:
    """All stories, or those that mention one entity."""
    entity = entity_or_404(viewer, id) if id else None
    load = partial(load_stories, viewer, entity=entity and entity["id"])
    form = StoriesForm(request.GET)
    return _filtered_list(request, "explorer/stories.html", form, load, entity=entity)


@graph_page
def story(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    found, articles = load_story(viewer, id)
    number = request.GET.get("page")
    context = {
        "story": found,
        "page": load_events(viewer, PAGE_LENGTH, number, story=found["id"], order="earliest"),
        "articles": Paginator(articles, PAGE_LENGTH).get_page(request.GET.get("articles")),
    }
    return render(request, "explorer/story.html", context)


@graph_page
def whole_timeline(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, form = entity_or_404(viewer, id), PeriodForm(request.GET)
    period = form.cleaned_data if form.is_valid() else {}
    listed = load_timeline(viewer, entity, PAGE_LENGTH, request.GET.get("page"), **period)
    context = {"entity": entity, "timeline": listed, "form": form}
    return render(request, "explorer/timeline.html", context, status=400 if form.errors else 200)


@graph_page
def sentences(request: HttpRequest, viewer: Viewer, id: str, other: str) -> HttpResponse:
    first, second = entity_or_404(viewer, id), entity_or_404(viewer, other)
    try:
        pages = Paginator(SharedSentences(viewer, first, second), PAGE_LENGTH)
    except NewskgError:
        # A graph built by 0.1.0 has no table of shared sentences. The Connect page quotes some.
        pair = {"from": first["id"], "to": second["id"]}
        return redirect(reverse("explorer:connect", query=pair))
    context = {"first": first, "second": second, "page": pages.get_page(request.GET.get("page"))}
    return render(request, "explorer/sentences.html", context)


@redisplays_form(ConsoleForm)
@require_http_methods(["GET", "HEAD", "POST"])
def console(request: HttpRequest) -> HttpResponse:
    examples, result = named_queries(), None
    chosen = examples.get(request.GET.get("example", ""))
    if request.method != "POST":
        opening = example_fields(chosen) if chosen else {"query": DEFAULT_QUERY}
        form = ConsoleForm(initial=opening)
    elif (form := ConsoleForm(request.POST)).is_valid():
        query, parameters = form.cleaned_data["query"], form.cleaned_data["parameters"]
        # Audit the query before it runs, so that refused queries are logged too. The parameters
        # come first, because a long entry is cut off.
        audit(request, "run query", f"{json.dumps(parameters)}\n{query}" if parameters else query)
        try:
            result = run_query(workspace().graph, query, parameters)
        except NewskgError as error:
            form.add_error(None, error.for_web)
    context = {
        "form": form,
        "result": result,
        "examples": examples.values(),
        "chosen": chosen,
        "limits": workspace().settings.graph,
    }
    return render(request, "explorer/console.html", context, status=400 if form.errors else 200)


def entity_or_404(viewer: Viewer, entity_id: str) -> Row:
    if entity := viewer.graph.get(entity_id):
        return entity
    raise Http404


def _filtered_list(
    request: HttpRequest, template: str, form: WordsForm, load: Callable[..., Any], **context: Any
) -> HttpResponse:
    if form.is_valid():
        context["page"] = load(PAGE_LENGTH, request.GET.get("page"), **form.filters)
    return render(request, template, context | {"form": form}, status=400 if form.errors else 200)


def _search(viewer: Viewer, text: str, limit: int) -> list[Row]:
    """Fuzzy search, unless the text is a namesake's label, as a suggestion fills it in."""
    if entity_id := viewer.namesakes.find(text):
        return list(viewer.graph.many([entity_id, *viewer.namesakes.others(entity_id)]).values())
    return list(viewer.graph.search(text, limit))


def _skip(request: HttpRequest) -> int:
    text = request.GET.get("skip", "")
    return int(text) if text.isdecimal() and len(text) < 8 else 0
