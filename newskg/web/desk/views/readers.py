"""Searching for readers, giving them password links, and deleting them."""

from urllib.parse import urljoin

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from newskg.web.accounts.access import password_path
from newskg.web.accounts.audit import audit, pseudonym
from newskg.web.accounts.models import READER_ID, Account
from newskg.web.changes import delete_reader
from newskg.web.desk.readers import accounts, reader
from newskg.web.desk.views import PAGE_LENGTH
from newskg.web.inputs import typed
from newskg.web.runtime import workspace


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    query = typed(request)
    page = accounts(query, request.GET.get("page"), PAGE_LENGTH)
    logged = reader(workspace().articles, query) if query else None
    logged = None if logged and logged.account else logged
    if query:
        # Without the name that was sought, which would outlast its reader in the log.
        audit(request, "search readers", f"{page.paginator.count + bool(logged)} found")
    return render(request, "desk/readers.html", {"query": query, "page": page, "logged": logged})


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, id: str) -> HttpResponse:
    found = None if "\0" in id else reader(workspace().articles, id)
    if not found and request.method != "POST":
        raise Http404
    if not found:
        messages.info(request, "That reader has already been deleted.")
    elif found.account == request.user:
        messages.error(request, "That is your own account. Delete it from your account page.")
    elif request.method != "POST":
        return render(request, "desk/delete_reader.html", {"reader": found})
    else:
        delete_reader(request, id)
        messages.success(request, "The reader is deleted.")
    return redirect("desk:readers")


@require_http_methods(["GET", "HEAD", "POST"])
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
