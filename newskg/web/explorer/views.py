"""The explorer's pages: search, entities and connections, then the console and corrections.

`urls.py` restricts the console and the corrections to staff.
"""

import json
import logging
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, partial, wraps
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cypher import named_queries
from newsdata.decisions import Decision
from newsdata.errors import NewskgError, NotFound
from newskg.graph import Graph
from newskg.visibility import Row
from newskg.web.accounts.audit import audit, notify_and_audit
from newskg.web.explorer.claims import Claim, Viewer
from newskg.web.explorer.connections import SharedSentences, find_connection, resolve_name
from newskg.web.explorer.console import DEFAULT_QUERY, example_fields, run_query
from newskg.web.explorer.entity import load_facts, load_neighbourhood, load_timeline
from newskg.web.explorer.forms import ConsoleForm, PeriodForm
from newskg.web.explorer.overview import load_overview
from newskg.web.resubmission import redisplays_form
from newskg.web.runtime import live_feed, workspace
from newskg.web.site.forms import search_text

log = logging.getLogger(__name__)

MATCHES = 50
SUGGESTIONS = 8
PREVIEW_LENGTH = 6
PAGE_LENGTH = 25
MERGE_CANDIDATES = 10
DUPLICATES = 20
MAX_SENTENCES = 1_000


def _graph_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Allow only GET and HEAD, pass a Viewer, and show a 503 page if the graph cannot answer."""

    @require_safe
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


@_graph_page
def home(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if not (query := search_text(request, "q")):
        return render(request, "explorer/home.html", {"overview": load_overview(viewer)})
    matches = viewer.graph.search(query, MATCHES)
    context = {"query": query, "matches": matches, "most": MATCHES}
    return render(request, "explorer/search.html", context)


@_graph_page
def suggestions(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Autocomplete for a name field. The request's only parameter is that field."""
    text = search_text(request, next(iter(request.GET), "q"))
    matches = viewer.graph.search(text, SUGGESTIONS) if len(text) > 1 else []
    return render(request, "explorer/parts/suggestions.html", {"matches": matches, "text": text})


@_graph_page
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


@_graph_page
def profile(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity = _entity_or_404(viewer, id)
    if entity["id"] != id:
        # The entity was merged. The redirect is temporary, because a merge can be undone.
        return redirect("explorer:entity", entity["id"])
    context = {
        "entity": entity,
        "neighbourhood": load_neighbourhood(viewer, entity, _skip(request)),
        "facts": load_facts(viewer, id, PREVIEW_LENGTH),
        "timeline": load_timeline(viewer, entity, PREVIEW_LENGTH),
    }
    return render(request, "explorer/entity.html", context)


@_graph_page
def neighbours(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    neighbourhood = load_neighbourhood(viewer, _entity_or_404(viewer, id), _skip(request))
    return render(request, "explorer/parts/neighbours.html", {"neighbourhood": neighbourhood})


@_graph_page
def all_facts(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, only = _entity_or_404(viewer, id), request.GET.get("relation")
    listed = load_facts(viewer, entity["id"], PAGE_LENGTH, request.GET.get("page"), only)
    return render(request, "explorer/facts.html", {"entity": entity, "facts": listed, "only": only})


@_graph_page
def whole_timeline(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, form = _entity_or_404(viewer, id), PeriodForm(request.GET)
    period = form.cleaned_data if form.is_valid() else {}
    listed = load_timeline(viewer, entity, PAGE_LENGTH, request.GET.get("page"), **period)
    context = {"entity": entity, "timeline": listed, "form": form}
    return render(request, "explorer/timeline.html", context, status=400 if form.errors else 200)


@_graph_page
def sentences(request: HttpRequest, viewer: Viewer, id: str, other: str) -> HttpResponse:
    first, second = _entity_or_404(viewer, id), _entity_or_404(viewer, other)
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


@_graph_page
def decisions(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    built, latest_first = viewer.graph.built_at(), reversed(viewer.graph.curation.decisions())
    # Each decision is paired with whether it still waits for a build to apply it.
    statuses = [(each, built is None or each.made_at > built) for each in latest_first]
    page = Paginator(statuses, PAGE_LENGTH).get_page(request.GET.get("page"))
    context: dict = {"page": page, "state": live_feed().state}
    try:
        context["duplicates"] = _likely_duplicates(viewer.graph)
    except NewskgError as error:
        # Undoing must work even when the graph does not answer.
        context["problem"] = error.for_web
    return render(request, "explorer/corrections.html", context)


@_graph_page
def correct(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, query = _entity_or_404(viewer, id), search_text(request, "q")
    matches = viewer.graph.search(query or entity["name"], MERGE_CANDIDATES)
    context = {"entity": entity, "query": query, "matches": [m for m in matches if m["id"] != id]}
    return render(request, "explorer/correct.html", context)


@_graph_page
def fact(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    return render(request, "explorer/reject.html", {"claims": _sentences_of_fact(viewer, id)})


@require_POST
def merge(request: HttpRequest) -> HttpResponse:
    pair = request.POST.get("entity", ""), request.POST.get("other", "")
    return _decide(request, "merge", partial(workspace().graph.curation.merge, *pair))


@require_POST
def split(request: HttpRequest) -> HttpResponse:
    names = request.POST.get("entity", ""), *request.POST.getlist("alias")
    return _decide(request, "split", partial(workspace().graph.curation.split, *names))


@require_POST
def reject(request: HttpRequest) -> HttpResponse:
    if not (facts := request.POST.getlist("fact")):
        messages.error(request, "No sentence was ticked, so nothing was rejected.")
        return redirect("explorer:corrections")
    return _decide(request, "reject", partial(workspace().graph.curation.reject, *facts))


@require_POST
def undo(request: HttpRequest, number: int) -> HttpResponse:
    return _decide(request, "undo", partial(workspace().graph.curation.undo, number))


def _entity_or_404(viewer: Viewer, entity_id: str) -> Row:
    if entity := viewer.graph.get(entity_id):
        return entity
    raise Http404


def _skip(request: HttpRequest) -> int:
    text = request.GET.get("skip", "")
    return int(text) if text.isdecimal() and len(text) < 8 else 0


def _decide(request: HttpRequest, action: str, record: Callable[..., Decision]) -> HttpResponse:
    """Record a decision. The build that applies it runs in the background."""
    try:
        decision = record(wait=False)
    except NewskgError as error:
        messages.error(request, error.for_web)
    else:
        label = action if action == decision.kind else f"{action} {decision.kind}"
        notify_and_audit(request, label, decision.summary)
        messages.success(
            request, f"{label.capitalize()}: {decision.summary}. The graph will follow."
        )
    return redirect("explorer:corrections")


def _likely_duplicates(graph: Graph) -> list[dict]:
    """Pairs of entities to offer for merging, except those already merged or split by staff."""
    decisions = graph.curation.decisions()
    merged = [{e["id"] for e in d.details["entities"]} for d in decisions if d.kind == "merge"]
    split_off = {alias for d in decisions if d.kind == "split" for alias in d.details["aliases"]}
    return [
        pair
        for pair in _duplicate_pairs(graph, graph.built_at())
        if {pair["id"], pair["other_id"]} not in merged
        and split_off.isdisjoint((pair["name"], pair["other_name"]))
    ][:DUPLICATES]


@lru_cache(maxsize=1)
def _duplicate_pairs(graph: Graph, _built: datetime | None) -> list[dict]:
    """`_built` is only part of the cache key, so that each build gives a new result."""
    pairs = graph.named("duplicates", {"limit": 10 * DUPLICATES})
    # Pairs of different types go last: a town and its club are usually two entities.
    return sorted(pairs, key=lambda pair: pair["type"] != pair["other_type"])


def _sentences_of_fact(viewer: Viewer, fact_id: str) -> list[Claim]:
    """Every sentence that states the same relation as this fact.

    The relation stays in the graph until all of them are rejected.
    """
    [fact] = viewer.graph.named("evidence", {"fact": fact_id})
    edge = {"from": fact["subject_id"], "to": fact["object_id"], "relation": fact["relation"]}
    rows = viewer.graph.named("evidence_between", edge | {"limit": MAX_SENTENCES})
    claims = viewer.relations(rows)
    same = fact["subject_id"], fact["predicate"]
    return [claim for claim in claims if (claim.subject["id"], claim.predicate) == same]
