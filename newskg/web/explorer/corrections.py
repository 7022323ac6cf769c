"""The pages on which staff correct the graph. `urls.py` keeps everyone else out."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from newsdata.decisions import Decision
from newsdata.errors import NewskgError
from newskg.graph import Graph
from newskg.web.accounts.audit import notify_and_audit
from newskg.web.explorer.claims import Claim, Viewer
from newskg.web.explorer.connections import sentence_naming
from newskg.web.explorer.entity import load_timeline
from newskg.web.explorer.news import load_quote
from newskg.web.explorer.offices import Holding, sentences_of_holding
from newskg.web.explorer.views import PAGE_LENGTH, entity_or_404, graph_page, with_viewer
from newskg.web.runtime import live_feed, workspace
from newskg.web.site.forms import search_text

MERGE_CANDIDATES = 10
DUPLICATES = 20
MAX_SENTENCES = 1_000
ARTICLES_A_PAGE = 50


@graph_page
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


@graph_page
def correct(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    entity, query = entity_or_404(viewer, id), search_text(request, "q")
    matches = viewer.graph.search(query or entity["name"], MERGE_CANDIDATES)
    context = {"entity": entity, "query": query, "matches": [m for m in matches if m["id"] != id]}
    return render(request, "explorer/correct.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@with_viewer
def choose_articles(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    """The form for a split by article. It turns its pages by POST, which keeps the ticks."""
    entity, ticked = entity_or_404(viewer, id), request.POST.getlist("article")
    listed = load_timeline(viewer, entity, ARTICLES_A_PAGE, request.POST.get("page"))
    articles = [entry.article for entry in listed.entries]
    context = {
        "entity": entity,
        "page": listed.page,
        "articles": [(article, sentence_naming(article, entity)) for article in articles],
        "ticked": ticked,
        "ticked_elsewhere": sorted(set(ticked) - {article.id for article in articles}),
    }
    return render(request, "explorer/split.html", context)


@graph_page
def fact(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    return render(request, "explorer/reject.html", {"claims": _sentences_of_fact(viewer, id)})


@graph_page
def quote(request: HttpRequest, viewer: Viewer, id: str) -> HttpResponse:
    return render(request, "explorer/reject_quote.html", {"quote": load_quote(viewer, id)})


@require_POST
def merge(request: HttpRequest) -> HttpResponse:
    pair = request.POST.get("entity", ""), request.POST.get("other", "")
    return _decide(request, "merge", partial(workspace().graph.curation.merge, *pair))


@require_POST
def split(request: HttpRequest) -> HttpResponse:
    names = request.POST.get("entity", ""), *request.POST.getlist("alias")
    articles = request.POST.getlist("article")
    if not (articles or names[1:]):
        messages.error(request, "No name or article was ticked, so nothing was split off.")
        return redirect("explorer:corrections")
    record = partial(workspace().graph.curation.split, *names, articles=articles)
    return _decide(request, "split", record)


@require_POST
def reject(request: HttpRequest) -> HttpResponse:
    if not (ids := request.POST.getlist("id")):
        messages.error(request, "No sentence was ticked, so nothing was rejected.")
        return redirect("explorer:corrections")
    return _decide(request, "reject", partial(workspace().graph.curation.reject, *ids))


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
        # The log outlives a deleted article, so it gets a quote's id and never its words.
        quotes = decision.details.get("quotes")
        notify_and_audit(
            request, label, f"quote {', '.join(quotes)}" if quotes else decision.summary
        )
        messages.success(
            request, f"{label.capitalize()}: {decision.summary}. The graph will follow."
        )
    return redirect("explorer:corrections")


def _likely_duplicates(graph: Graph) -> list[dict]:
    """Pairs of entities to offer for merging, except those already merged or split by staff."""
    decisions = graph.curation.decisions()
    merged = [{e["id"] for e in d.details["entities"]} for d in decisions if d.kind == "merge"]
    splits = [d.details for d in decisions if d.kind == "split"]
    split_off = {alias for details in splits for alias in details["aliases"]}
    # A split by article leaves two entities with one name.
    split_off |= {details["entities"][0]["name"] for details in splits if not details["aliases"]}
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


def _sentences_of_fact(viewer: Viewer, fact_id: str) -> list[Claim] | list[Holding]:
    """Every sentence that states the same relation as this fact.

    The relation stays in the graph until all of them are rejected.
    """
    [fact] = viewer.graph.named("evidence", {"fact": fact_id})
    if holdings := sentences_of_holding(viewer, fact):
        return holdings
    if not viewer.graph.get(fact["object_id"]):
        return []
    edge = {"from": fact["subject_id"], "to": fact["object_id"], "relation": fact["relation"]}
    rows = viewer.graph.named("evidence_between", edge | {"limit": MAX_SENTENCES})
    claims = viewer.relations(rows)
    same = fact["subject_id"], fact["predicate"]
    return [claim for claim in claims if (claim.subject["id"], claim.predicate) == same]
