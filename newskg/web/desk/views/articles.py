"""Listing, writing, restoring and deleting articles and drafts."""

from typing import Any, get_args

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from newsdata.errors import NewskgError
from newsdata.sql.listing import Article
from newskg.web import changes
from newskg.web.accounts.audit import audit
from newskg.web.accounts.models import Draft
from newskg.web.desk import writing
from newskg.web.desk.forms import ArticleForm, Values, article_fields, new_token, values_of
from newskg.web.desk.views import PAGE_LENGTH
from newskg.web.desk.writing import Action, NotSaved, Saved, Stored, Writer
from newskg.web.expired_forms import shows_again
from newskg.web.inputs import typed
from newskg.web.runtime import workspace
from newskg.web.site.paging import listing
from newskg.web.site.teasers import story

VERSIONS_SHOWN = 10

form_page = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    query, section = typed(request), request.GET.get("section")
    sections = workspace().articles.categories()
    context = {"query": query, "section": section, "sections": sections, "now": timezone.now()}
    filters = {"search": query or None, "category": section if section in sections else None}
    try:
        context |= listing(request, scheduled=True, **filters)
    except NewskgError as error:
        context["problem"] = error.for_web
    return render(
        request, "desk/articles.html", context, status=400 if "problem" in context else 200
    )


@require_safe
def drafts(request: HttpRequest) -> HttpResponse:
    page = Paginator(Draft.objects.all(), PAGE_LENGTH).get_page(request.GET.get("page"))
    return render(request, "desk/drafts.html", {"page": page})


@shows_again(ArticleForm)
@form_page
def write(request: HttpRequest, id: str | None = None) -> HttpResponse:
    if request.method == "POST":
        return _receive(request, id)
    if id is not None:
        stored = _stored(id)
        return _form_page(request, ArticleForm.opened(stored.values), stored)
    # With the token in its address, the page has the same one when Back fetches it again.
    if not ((token := typed(request, "form")).isascii() and token.isalnum() and len(token) <= 64):
        return redirect(reverse("desk:new_article", query={"form": new_token()}))
    return _form_page(request, ArticleForm.opened(values_of(None), token=token), None)


@require_POST
def restore(request: HttpRequest, id: str, number: int) -> HttpResponse:
    try:
        workspace().articles.restore(id, number)
    except NewskgError as error:
        messages.error(request, error.for_web)
        return redirect("desk:articles")
    changes.changed(request, "restore article", id)
    messages.success(request, f"Version {number} is restored. The text that it replaced is kept.")
    return redirect("desk:edit_article", id)


@form_page
def delete(request: HttpRequest, id: str) -> HttpResponse:
    if request.method != "POST":
        return render(request, "desk/delete_article.html", {"stored": _stored(id)})
    if not (stored := writing.find(workspace().articles, id)):
        messages.info(request, "That has already been deleted.")
    elif not stored.article:
        Draft.objects.filter(id=id).delete()
        audit(request, "delete draft", id)
        messages.success(request, "The draft is deleted.")
        return redirect("desk:drafts")
    elif "draft" in request.POST:
        messages.error(request, "That draft has been published since, so it was not deleted.")
    else:
        changes.delete_article(request, id)
        messages.success(request, "The article is deleted.")
    return redirect("desk:articles")


def _receive(request: HttpRequest, id: str | None) -> HttpResponse:
    """Only a button that names an action stores anything. Any other request gets a preview."""
    articles, form = workspace().articles, ArticleForm(request.POST)
    stored, action = writing.find(articles, id) if id else None, request.POST.get("action")
    try:
        if form.is_valid() and action in get_args(Action):
            writer = Writer(articles, request.user.username, request.session)
            return _announce(request, writer.save(form, id, action))
    except NotSaved as refusal:
        shown = {"problem": str(refusal), "theirs": refusal.theirs}
        return _form_page(request, refusal.form, refusal.stored, status=409, **shown)
    except NewskgError as error:
        return _form_page(request, form, stored, status=400, problem=error.for_web)
    if form.errors:
        return _form_page(request, form, stored, status=400)
    problem = writing.DELETED if id and not stored else None
    preview = story(_unsaved(form.values()))
    return _form_page(request, form, stored, preview=preview, problem=problem)


def _announce(request: HttpRequest, saved: Saved) -> HttpResponse:
    id, article = saved.stored.id, saved.stored.article
    if saved.change is None:
        messages.info(request, "Nothing had changed, so nothing was saved.")
    elif article is None:
        audit(request, saved.change, id)
        messages.success(request, "The draft is saved. Only staff can see it.")
    else:
        changes.changed(request, saved.change, id)
        done = "Published" if saved.change == "publish article" else "Saved"
        done = "Scheduled" if article.scheduled else done
        messages.success(request, f"{done}. The graph and the feed will follow.")
    return redirect("desk:edit_article", id)


def _form_page(
    request: HttpRequest, form: ArticleForm, stored: Stored | None, status: int = 200, **more: Any
) -> HttpResponse:
    articles, article = workspace().articles, stored.article if stored else None
    versions = writing.earlier_versions(articles, stored) if stored and article else []
    empty = "Left empty, the article is out with no date." if article else "Leave it empty for now."
    zone = timezone.get_current_timezone_name()
    form.fields["published_at"].help_text = f"In {zone}. A later time schedules it. {empty}"
    context = {
        "form": form,
        "stored": stored,
        "article": article,
        "sections": articles.categories(),
        "page": Paginator(versions, VERSIONS_SHOWN).get_page(request.GET.get("page")),
    }
    return render(request, "desk/write.html", context | more, status=status)


def _unsaved(values: Values) -> Article:
    fields = article_fields(values)
    fields["language"] = fields["language"] or workspace().storage.catalogue.listing.language
    return Article(id="preview", ingested_at=timezone.now(), **fields)


def _stored(id: str) -> Stored:
    if stored := writing.find(workspace().articles, id):
        return stored
    raise Http404
