"""The reading site's pages: the feed, lists of articles, an article, history and topics.

For a reader who is logged in, each feed is logged as an impression and each opened article as a
click.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.mixins import LoginRequiredMixin
from django.contrib.auth.views import RedirectURLMixin
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import Resolver404, resolve, reverse
from django.utils.cache import add_never_cache_headers
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from newsdata.errors import NewskgError, Unavailable
from newsdata.sql.recorder import Click
from newskg.web.accounts.throttling import client_ip
from newskg.web.accounts.views import RequestFormView
from newskg.web.runtime import live_feed, workspace
from newskg.web.site import topics
from newskg.web.site.articles import (
    PAGE_LENGTH,
    Teaser,
    article_listing,
    article_page,
    history_teasers,
    recommendation_teasers,
    teaser,
)
from newskg.web.site.forms import SearchForm, TopicsForm

# How many articles the front page shows at first, and how many "More articles" adds.
FIRST_BATCH = 12
LATER_BATCH = 10
SIDEBAR_LENGTH = 5
# The "More articles" link names every article shown so far. Proxies refuse URLs of about 8 KB.
LONGEST_URL = 4_000
# A section's first page shows this many articles in large type.
PROMINENT = 6
SECTION_FEED_LENGTH = 5
RELATED = 5
ENTITIES_LISTED = 30


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    # With `?continued`, site.js restores the list from the browser's history. Making a new feed
    # here would log an impression that nobody saw.
    context = {"continued_list": True} if "continued" in request.GET else _front_page(request)
    response = render(request, "site/home.html", context)
    if request.user.is_authenticated:
        # Otherwise Back would show a cached feed that still holds the article just read.
        add_never_cache_headers(response)
    return response


@require_safe
@vary_on_headers("HX-Request")
def more(request: HttpRequest) -> HttpResponse:
    """The next batch of the feed: a fragment for htmx, or a whole page without JavaScript."""
    shown = request.GET.getlist("shown")
    teasers = _serve_feed(request, LATER_BATCH, exclude=shown)
    shown += [item.id for item in teasers]
    context = {
        "teasers": teasers,
        "more": _more_url(shown) if len(teasers) == LATER_BATCH else None,
        "continued": bool(request.htmx),
    }
    return render(request, "site/parts/more.html" if request.htmx else "site/more.html", context)


@require_safe
def latest(request: HttpRequest) -> HttpResponse:
    return render(request, "site/latest.html", article_listing(request))


@require_safe
def sections(request: HttpRequest) -> HttpResponse:
    counts = workspace().articles.categories()
    by_name = sorted(counts.items(), key=lambda item: item[0].casefold())
    return render(request, "site/sections.html", {"sections": by_name})


@require_safe
def section(request: HttpRequest, name: str) -> HttpResponse:
    if name.casefold() not in map(str.casefold, workspace().articles.categories()):
        raise Http404
    context = article_listing(request, category=name)
    context["section"] = name
    if context["page"].number == 1:
        prominent = [teaser.id for teaser in context["teasers"][:PROMINENT]]
        context["picks"] = _serve_feed(
            request, SECTION_FEED_LENGTH, category=name, exclude=prominent
        )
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
            context |= article_listing(request, search=query) | {"entities": topics.search(query)}
        except Unavailable:
            raise
        except NewskgError as error:
            form.add_error("q", error.for_web)
    return render(request, "site/search.html", context, status=400 if form.errors else 200)


@require_safe
def article(request: HttpRequest, id: str) -> HttpResponse:
    found = workspace().articles.get(id)
    scheduled = found and found.scheduled
    if not found or (scheduled and not getattr(request.user, "is_staff", False)):
        raise Http404
    reader = _recorded_reader(request)
    if reader and _is_real_visit(request):
        # A list's links name its impression. A click on any other link must not count for a list.
        impression = request.GET.get("impression")
        click = Click(reader, id, impression, infer_impression=False, source=client_ip(request))
        live_feed().clicks([click])
    entities = topics.entities_of(id)
    related = live_feed().prepare_related(
        id, k=RELATED, user=reader, exclude=_referring_article(request)
    )
    logged = live_feed().log(reader, related.impression) if _is_real_visit(request) else None
    context = {
        "story": article_page(found, entities),
        "scheduled": scheduled,
        "part_of": topics.story_of(id),
        "entities": topics.group_by_kind((row["type"], row) for row in entities[:ENTITIES_LISTED]),
        "related": recommendation_teasers(related.items, logged),
    }
    return render(request, "site/article.html", context)


@login_required
@require_safe
@never_cache
def history(request: HttpRequest) -> HttpResponse:
    reads = live_feed().history(request.user.reader_id)
    page = Paginator(reads, PAGE_LENGTH).get_page(request.GET.get("page"))
    context = {"page": page, "teasers": history_teasers(page.object_list)}
    return render(request, "site/history.html", context)


class TopicsView(LoginRequiredMixin, RedirectURLMixin, RequestFormView):
    """Lets a reader choose topics to follow, which gives a new reader a feed (cold start)."""

    form_class = TopicsForm
    template_name = "site/topics.html"
    next_page = "site:home"

    def form_valid(self, form: TopicsForm) -> HttpResponse:
        if "find" not in self.request.POST:
            self.update_account(topics=form.cleaned_data["topics"])
            if form.name_resolved:
                added = f" You follow {form.added.name}." if form.added else ""
                messages.success(self.request, f"Your topics are saved.{added}")
                return super().form_valid(form)
        return self.render_to_response(self.get_context_data(form=form))

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        context = super().get_context_data(**context)
        form, sent = context["form"], self.request.POST
        ticked = sent.getlist("topics") if form.is_bound else self.request.user.topics
        return context | {
            "ticked": ticked,
            "groups": topics.choices(ticked, form.matches),
            "unsettled": form.is_valid() and "find" not in sent,
            "onwards": self.get_success_url(),
        }


def _serve_feed(request: HttpRequest, k: int, **filters: Any) -> list[Teaser]:
    followed = getattr(request.user, "topics", ())
    feed = live_feed().serve(_recorded_reader(request), k=k, topics=followed, **filters)
    return recommendation_teasers(feed.items, feed.impression_id)


def _front_page(request: HttpRequest) -> dict[str, Any]:
    teasers = _serve_feed(request, FIRST_BATCH)
    shown = [item.id for item in teasers]
    reader = _recorded_reader(request)
    trending = live_feed().serve_trending(k=SIDEBAR_LENGTH, user=reader)
    most_read = recommendation_teasers(trending.items, trending.impression_id)
    newest = workspace().articles.page(limit=FIRST_BATCH + 4 * SIDEBAR_LENGTH)
    unseen = set(live_feed().allowed([item.id for item in newest.articles], reader))
    unseen -= {*shown, *(item.id for item in most_read)}
    dated = [item for item in newest.articles if item.published_at and item.id in unseen]
    return {
        "teasers": teasers,
        "more": _more_url(shown) if len(shown) == FIRST_BATCH else None,
        "exists": newest.total,
        "latest": [teaser(item) for item in dated[:SIDEBAR_LENGTH]],
        "most_read": most_read,
        "followed": live_feed().named_topics(getattr(request.user, "topics", ())),
        "in_the_news": topics.in_the_news(),
    }


def _more_url(shown: Sequence[str]) -> str | None:
    url = reverse("site:more", query={"shown": shown})
    return url if len(url) <= LONGEST_URL else None


def _referring_article(request: HttpRequest) -> list[str]:
    """The article whose link was followed. Nothing else is known of what a visitor has read."""
    with suppress(ValueError, Resolver404):
        page = resolve(unquote(urlsplit(request.headers.get("Referer", "")).path))
        if page.view_name == "site:article":
            return [page.kwargs["id"]]
    return []


def _is_real_visit(request: HttpRequest) -> bool:
    """False for a prefetch, and for a page that an article names as its picture."""
    is_prefetch = "prefetch" in request.headers.get("Sec-Purpose", "")
    is_picture = request.headers.get("Accept", "").startswith("image/")
    return request.method == "GET" and not (is_prefetch or is_picture)


def _recorded_reader(request: HttpRequest) -> str | None:
    """The reader id under which this visit is logged, or None for visitors and staff.

    Staff open articles to check them, which says nothing about what readers like.
    """
    user = request.user
    return user.reader_id if user.is_authenticated and not user.is_staff else None
