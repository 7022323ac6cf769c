"""The latest articles, the sections, and search."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from newsdata.errors import NewskgError, Unavailable
from newskg.web.runtime import workspace
from newskg.web.site import topics
from newskg.web.site.forms import SearchForm
from newskg.web.site.paging import listing
from newskg.web.site.views.feed import served

# A section's first page sets this many large.
PROMINENT = 6
PICKS = 5


@require_safe
def latest(request: HttpRequest) -> HttpResponse:
    return render(request, "site/latest.html", listing(request))


@require_safe
def sections(request: HttpRequest) -> HttpResponse:
    counts = workspace().articles.categories()
    by_name = sorted(counts.items(), key=lambda item: item[0].casefold())
    return render(request, "site/sections.html", {"sections": by_name})


@require_safe
def section(request: HttpRequest, name: str) -> HttpResponse:
    if name.casefold() not in map(str.casefold, workspace().articles.categories()):
        raise Http404
    context = listing(request, category=name)
    context["section"] = name
    if context["page"].number == 1:
        prominent = [teaser.id for teaser in context["teasers"][:PROMINENT]]
        context["picks"] = served(request, PICKS, category=name, exclude=prominent)
    return render(request, "site/section.html", context)


@require_safe
def search(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    query = form.cleaned_data["q"] if form.is_valid() else ""
    context = {"form": form, "query": query}
    if not query:
        context["entities"] = topics.in_the_news()
    else:
        try:
            context |= listing(request, search=query) | {"entities": topics.found(query)}
        except Unavailable:
            raise
        except NewskgError as error:
            form.add_error("q", error.for_web)
    return render(request, "site/search.html", context, status=400 if form.errors else 200)
