"""For staff: the Cypher console, and corrections to the graph."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cypher import named_queries
from newsdata.decisions import Decision
from newsdata.errors import NewskgError
from newskg.web.accounts.audit import audit
from newskg.web.changes import changed
from newskg.web.expired_forms import shows_again
from newskg.web.explorer import console as cypher_console
from newskg.web.explorer import corrections
from newskg.web.explorer.claims import Viewer
from newskg.web.explorer.forms import ConsoleForm
from newskg.web.explorer.views import exploring, found
from newskg.web.inputs import typed
from newskg.web.runtime import live_feed, workspace

DECISIONS = 25
CANDIDATES = 10


@shows_again(ConsoleForm)
@require_http_methods(["GET", "HEAD", "POST"])
def console(request: HttpRequest) -> HttpResponse:
    examples, result = named_queries(), None
    chosen = examples.get(request.GET.get("example", ""))
    if request.method != "POST":
        opening = cypher_console.example(chosen) if chosen else {"query": cypher_console.OPENING}
        form = ConsoleForm(initial=opening)
    elif (form := ConsoleForm(request.POST)).is_valid():
        query, parameters = form.cleaned_data["query"], form.cleaned_data["parameters"]
        # Before it runs, so that the log has refused queries too.
        audit(request, "run query", cypher_console.summary(query, parameters))
        try:
            result = cypher_console.run(workspace().graph, query, parameters)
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


@require_safe
@exploring
def decisions(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    page = Paginator(corrections.made(viewer.graph), DECISIONS).get_page(request.GET.get("page"))
    context: dict = {"page": page, "state": live_feed().state}
    try:
        context["duplicates"] = corrections.duplicates(viewer.graph)
    except NewskgError as error:
        # Undoing must work even when the graph does not answer.
        context["problem"] = error.for_web
    return render(request, "explorer/corrections.html", context)


@require_safe
@exploring
def correct(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, query = found(viewer, id), typed(request, "q")
    matches = viewer.graph.search(query or entity["name"], CANDIDATES)
    context = {"entity": entity, "query": query, "matches": [m for m in matches if m["id"] != id]}
    return render(request, "explorer/correct.html", context)


@require_safe
@exploring
def fact(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    return render(request, "explorer/reject.html", {"claims": corrections.sentences(viewer, id)})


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


def _decide(request: HttpRequest, action: str, record: Callable[..., Decision]) -> HttpResponse:
    """Record a decision. The build that applies it runs in the background."""
    try:
        decision = record(wait=False)
    except NewskgError as error:
        messages.error(request, error.for_web)
    else:
        label = action if action == decision.kind else f"{action} {decision.kind}"
        changed(request, label, decision.summary)
        messages.success(
            request, f"{label.capitalize()}: {decision.summary}. The graph will follow."
        )
    return redirect("explorer:corrections")
