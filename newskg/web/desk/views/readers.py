"""Searching for readers, and deleting them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from newskg.web.accounts.audit import audit
from newskg.web.changes import delete_reader
from newskg.web.desk.readers import accounts, reader
from newskg.web.desk.views import PAGE_LENGTH
from newskg.web.inputs import typed
from newskg.web.runtime import workspace


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    query = typed(request)
    page = Paginator(accounts(query), PAGE_LENGTH).get_page(request.GET.get("page"))
    logged = reader(workspace().articles, query) if query else None
    logged = None if logged and logged.account else logged
    if query:
        # Without the name that was sought, which would outlast its reader in the log.
        audit(request, "search readers", f"{page.paginator.count + bool(logged)} found")
    return render(request, "desk/readers.html", {"query": query, "page": page, "logged": logged})


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, id: str) -> HttpResponse:
    if "\0" in id or not (found := reader(workspace().articles, id)):
        raise Http404
    if found.account == request.user:
        messages.error(request, "That is your own account. Delete it from your account page.")
    elif request.method != "POST":
        return render(request, "desk/delete_reader.html", {"reader": found})
    else:
        delete_reader(request, id)
        messages.success(request, "The reader is deleted.")
    return redirect("desk:readers")
