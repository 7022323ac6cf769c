"""The desk's pages: the overview, the audit log, articles and drafts, and readers.

`urls.py` restricts all of them to staff.
"""

from typing import Any, NamedTuple, get_args
from urllib.parse import urljoin

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from newsdata.errors import NewskgError
from newsdata.readers.card_values import read_card_value
from newsdata.sql.listing import Article
from newsdata.tables import LIST_FIELDS
from newsdata.text import fold
from newskg.web.accounts.access import password_path
from newskg.web.accounts.audit import (
    audit,
    audit_entries,
    audited_delete_article,
    audited_delete_reader,
    notify_and_audit,
    pseudonym,
    with_articles,
)
from newskg.web.accounts.models import READER_ID, Account, Draft
from newskg.web.desk import metrics
from newskg.web.desk.forms import (
    DELETED,
    Action,
    ArticleForm,
    EditConflict,
    SaveResult,
    StoredArticle,
    Values,
    article_fields,
    earlier_versions,
    find_stored,
    new_token,
    save_form,
    values_of,
)
from newskg.web.resubmission import redisplays_form
from newskg.web.runtime import live_feed, retraining, workspace
from newskg.web.site.articles import article_listing, article_page
from newskg.web.site.forms import search_text

PAGE_LENGTH = 25
LATEST_ENTRIES = 5
VERSIONS_SHOWN = 10

require_get_or_post = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    asked = request.GET.get("days")
    days = next((span for span in metrics.SPANS if str(span) == asked), metrics.DEFAULT_SPAN)
    measured = live_feed().health(days)
    context = {
        "state": live_feed().state,
        "training_problem": retraining().problem,
        "built_at": workspace().graph.built_at(),
        "days": days,
        "spans": metrics.SPANS,
        "health": measured,
        "uncounted": metrics.uncounted_clicks(days),
        "figures": metrics.metric_charts(measured),
        "table": metrics.metric_table(measured),
        "entries": with_articles(audit_entries()[:LATEST_ENTRIES]),
    }
    return render(request, "desk/home.html", context)


@require_safe
def audit_log(request: HttpRequest) -> HttpResponse:
    query = search_text(request)
    page = Paginator(audit_entries(query), 2 * PAGE_LENGTH).get_page(request.GET.get("page"))
    entries = with_articles(page)
    return render(request, "desk/audit.html", {"query": query, "page": page, "entries": entries})


@require_safe
def article_list(request: HttpRequest) -> HttpResponse:
    query, section = search_text(request), request.GET.get("section")
    sections = workspace().articles.categories()
    context = {"query": query, "section": section, "sections": sections, "now": timezone.now()}
    filters = {"search": query or None, "category": section if section in sections else None}
    try:
        context |= article_listing(request, scheduled=True, **filters)
    except NewskgError as error:
        context["problem"] = error.for_web
    return render(
        request, "desk/articles.html", context, status=400 if "problem" in context else 200
    )


@require_safe
def draft_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(Draft.objects.all(), PAGE_LENGTH).get_page(request.GET.get("page"))
    return render(request, "desk/drafts.html", {"page": page})


@redisplays_form(ArticleForm)
@require_get_or_post
def edit_article(request: HttpRequest, id: str | None = None) -> HttpResponse:
    if request.method == "POST":
        return _handle_post(request, id)
    if id is not None:
        stored = _stored_or_404(id)
        return _form_page(request, ArticleForm.opened(stored.values), stored)
    # The token goes in the URL, so that the page keeps it when Back fetches the page again.
    token = search_text(request, "form")
    if not (token.isascii() and token.isalnum() and len(token) <= 64):
        return redirect(reverse("desk:new_article", query={"form": new_token()}))
    return _form_page(request, ArticleForm.opened(values_of(None), token=token), None)


@require_POST
def restore_article(request: HttpRequest, id: str, number: int) -> HttpResponse:
    try:
        workspace().articles.restore(id, number)
    except NewskgError as error:
        messages.error(request, error.for_web)
        return redirect("desk:articles")
    notify_and_audit(request, "restore article", id)
    messages.success(request, f"Version {number} is restored. The text that it replaced is kept.")
    return redirect("desk:edit_article", id)


@require_get_or_post
def delete_article(request: HttpRequest, id: str) -> HttpResponse:
    if request.method != "POST":
        return render(request, "desk/delete_article.html", {"stored": _stored_or_404(id)})
    if not (stored := find_stored(id)):
        messages.info(request, "That has already been deleted.")
    elif not stored.article:
        Draft.objects.filter(id=id).delete()
        audit(request, "delete draft", id)
        messages.success(request, "The draft is deleted.")
        return redirect("desk:drafts")
    elif "draft" in request.POST:
        messages.error(request, "That draft has been published since, so it was not deleted.")
    else:
        audited_delete_article(request, id)
        messages.success(request, "The article is deleted.")
    return redirect("desk:articles")


@require_safe
def reader_list(request: HttpRequest) -> HttpResponse:
    """Search the site's accounts by name. A reader with no account is found by exact id."""
    query = search_text(request)
    page = _search_accounts(query, request.GET.get("page"))
    logged = _summarise_reader(query) if query else None
    logged = None if logged and logged.account else logged
    if query:
        # The query is not logged: it may be a name, which would remain after its reader is deleted.
        audit(request, "search readers", f"{page.paginator.count + bool(logged)} found")
    return render(request, "desk/readers.html", {"query": query, "page": page, "logged": logged})


@require_get_or_post
def delete_reader(request: HttpRequest, id: str) -> HttpResponse:
    found = None if "\0" in id else _summarise_reader(id)
    if not found and request.method != "POST":
        raise Http404
    if not found:
        messages.info(request, "That reader has already been deleted.")
    elif found.account == request.user:
        messages.error(request, "That is your own account. Delete it from your account page.")
    elif request.method != "POST":
        return render(request, "desk/delete_reader.html", {"reader": found})
    else:
        audited_delete_reader(request, id)
        messages.success(request, "The reader is deleted.")
    return redirect("desk:readers")


@require_get_or_post
@never_cache
def password_link(request: HttpRequest, id: str) -> HttpResponse:
    if not READER_ID.fullmatch(id):
        raise Http404
    account = get_object_or_404(Account, reader_id=id)
    if request.method != "POST" or account.is_staff:
        context = {"account": account, "hours": settings.PASSWORD_RESET_TIMEOUT // 3600}
        return render(request, "desk/password_link.html", context)
    site = settings.SERVING.public_url or request.build_absolute_uri("/")
    link = urljoin(site, password_path(account))
    audit(request, "make password link", pseudonym(id))
    messages.success(
        request, f"Give {account.username} this link, which is shown only once: {link}"
    )
    return redirect("desk:password_link", id)


def _handle_post(request: HttpRequest, id: str | None) -> HttpResponse:
    """Save if a button named an action. Any other POST gets a preview, and stores nothing."""
    form = ArticleForm(request.POST)
    stored, action = find_stored(id) if id else None, request.POST.get("action")
    try:
        if form.is_valid() and action in get_args(Action):
            return _report_saved(request, save_form(request, form, id, action))
    except EditConflict as conflict:
        shown = {"problem": str(conflict), "theirs": conflict.theirs}
        return _form_page(request, conflict.form, conflict.stored, status=409, **shown)
    except NewskgError as error:
        return _form_page(request, form, stored, status=400, problem=error.for_web)
    if form.errors:
        return _form_page(request, form, stored, status=400)
    problem = DELETED if id and not stored else None
    preview = article_page(_preview_article(form.values()))
    return _form_page(request, form, stored, preview=preview, problem=problem)


def _report_saved(request: HttpRequest, saved: SaveResult) -> HttpResponse:
    id, article = saved.stored.id, saved.stored.article
    if saved.change is None:
        messages.info(request, "Nothing had changed, so nothing was saved.")
    elif article is None:
        audit(request, saved.change, id)
        messages.success(request, "The draft is saved. Only staff can see it.")
    else:
        notify_and_audit(request, saved.change, id)
        done = "Published" if saved.change == "publish article" else "Saved"
        done = "Scheduled" if article.scheduled else done
        messages.success(request, f"{done}. The graph and the feed will follow.")
    return redirect("desk:edit_article", id)


def _form_page(
    request: HttpRequest,
    form: ArticleForm,
    stored: StoredArticle | None,
    status: int = 200,
    **more: Any,
) -> HttpResponse:
    article = stored.article if stored else None
    versions = earlier_versions(stored) if stored and article else []
    empty = "Left empty, the article is out with no date." if article else "Leave it empty for now."
    zone = timezone.get_current_timezone_name()
    form.fields["published_at"].help_text = f"In {zone}. A later time schedules it. {empty}"
    form.fields["expires_at"].help_text = f"In {zone}. Its page stays open after this time."
    context = {
        "form": form,
        "stored": stored,
        "article": article,
        "sections": workspace().articles.categories(),
        "page": Paginator(versions, VERSIONS_SHOWN).get_page(request.GET.get("page")),
    }
    return render(request, "desk/write.html", context | more, status=status)


def _preview_article(values: Values) -> Article:
    fields = article_fields(values)
    fields["language"] = fields["language"] or workspace().storage.catalogue.listing.language
    for name in ("image_url", *LIST_FIELDS):
        fields[name] = read_card_value(name, values[name], fields["url"]).value
    return Article(id="preview", ingested_at=timezone.now(), **fields)


def _stored_or_404(id: str) -> StoredArticle:
    if stored := find_stored(id):
        return stored
    raise Http404


class _ReaderSummary(NamedTuple):
    id: str
    account: Account | None
    articles_read: int
    feeds: int


def _search_accounts(text: str, page_number: str | None) -> Page:
    """The accounts whose username or nickname contains `text`, ignoring case and accents."""
    newest_first = Account.objects.defer("avatar").order_by("-id")
    if not text:
        return Paginator(newest_first, PAGE_LENGTH).get_page(page_number)
    # Compared in Python: SQLite and PostgreSQL fold case differently, and neither folds accents.
    wanted, rows = fold(text), newest_first.values_list("id", "reader_id", "username", "nickname")
    ids = [
        id
        for id, reader_id, username, nickname in rows
        if reader_id == text or wanted in fold(username) or wanted in fold(nickname)
    ]
    page = Paginator(ids, PAGE_LENGTH).get_page(page_number)
    page.object_list = newest_first.filter(id__in=page.object_list)
    return page


def _summarise_reader(reader_id: str) -> _ReaderSummary | None:
    """Count what is stored about a reader. Staff may not see which articles they read."""
    account = Account.objects.filter(reader_id=reader_id).first()
    held = workspace().articles.reader_data(reader_id)
    if not (account or held["history"] or held["clicks"] or held["impressions"]):
        return None
    return _ReaderSummary(reader_id, account, len(set(held["history"])), len(held["impressions"]))
