"""Gives a form back when it arrives after its session has ended or its CSRF token has changed.

The page that comes back holds all that was sent, says why nothing was done, and sends it to the
same address again, with a log-in if one is needed. It shows only what the sender typed, so it
reveals nothing to someone who is not logged in. Nothing is kept on the server.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeVar

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.middleware import csrf
from django.shortcuts import render, resolve_url
from django.utils.cache import add_never_cache_headers
from django.views.csrf import csrf_failure as refusal

from newskg.web.middleware import View
from newskg.web.resubmission import CSRF_FIELD
from newskg.web.site.forms import LoginForm

LOGIN_PREFIX = "login"
# Django checks the token only once the request's origin has passed, so these failures are from
# this site's own pages. Another site's form must never come back with a valid token.
STALE_TOKEN = (csrf.REASON_NO_CSRF_COOKIE, "CSRF token from POST incorrect.")

AnyView = TypeVar("AnyView", bound=Callable[..., HttpResponse])


def shows_again(form: type[forms.Form]) -> Callable[[AnyView], AnyView]:
    """Names a view's form, so that its fields come back visible. Others come back hidden."""

    def mark(view: AnyView) -> AnyView:
        view.form_shown_again = form  # type: ignore[attr-defined]
        return view

    return mark


class ReturnExpiredForms:
    def __init__(self, respond: View) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._respond(request)
        if response.get("Location", "").startswith(f"{resolve_url(settings.LOGIN_URL)}?"):
            return _returned_for_login(request) or response
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _returned_for_login(request) if isinstance(error, PermissionDenied) else None

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        """Logs in the sender of a form that was given back. The view then gets the form."""
        if not _passed_csrf(request) or f"{LOGIN_PREFIX}-username" not in request.POST:
            return None
        credentials = LoginForm(request, request.POST, prefix=LOGIN_PREFIX)
        if not credentials.is_valid():
            return _returned(request, credentials)
        login(request, credentials.get_user())
        return None


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Django's CSRF_FAILURE_VIEW."""
    if reason not in STALE_TOKEN or CSRF_FIELD not in request.POST or not _can_return(request):
        return refusal(request, reason)
    logged_in = request.user.is_authenticated
    return _returned(request, None if logged_in else LoginForm(request, prefix=LOGIN_PREFIX))


def _passed_csrf(request: HttpRequest) -> bool:
    """False for the API, which has keys in place of sessions."""
    return request.method == "POST" and getattr(request, "csrf_processing_done", False)


def _returned_for_login(request: HttpRequest) -> HttpResponse | None:
    if _passed_csrf(request) and _can_return(request):
        return _returned(request, LoginForm(request, prefix=LOGIN_PREFIX))
    return None


def _can_return(request: HttpRequest) -> bool:
    """A password is never written into a page, and a page cannot hold an upload."""
    has_password = any("password" in name for name, _ in _sent(request))
    return bool(request.POST) and not has_password and not request.FILES


def _sent(request: HttpRequest) -> list[tuple[str, str]]:
    return [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name != CSRF_FIELD and not name.startswith(f"{LOGIN_PREFIX}-")
    ]


def _returned(request: HttpRequest, credentials: LoginForm | None) -> HttpResponse:
    declared = getattr(request.resolver_match.func, "form_shown_again", forms.Form).base_fields
    typed = forms.Form(initial=request.POST.dict(), use_required_attribute=False)
    typed.fields = {
        name: deepcopy(field) for name, field in declared.items() if not field.widget.is_hidden
    }
    context = {
        "typed": typed,
        "hidden": [(name, value) for name, value in _sent(request) if name not in typed.fields],
        "credentials": credentials,
    }
    response = render(request, "site/expired_form.html", context, status=403)
    add_never_cache_headers(response)
    return response
