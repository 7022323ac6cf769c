"""Makes it safe to submit any form twice, or after the session has ended.

Both are done in middleware. A view only has to redirect after it has changed something.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, TypeVar

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware import csrf
from django.shortcuts import render, resolve_url
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import salted_hmac
from django.views.csrf import csrf_failure as default_csrf_failure

from newskg.web.accounts.forms import LoginForm
from newskg.web.middleware import JSON_PATHS, GetResponse

CSRF_FIELD = "csrfmiddlewaretoken"
SECONDS_REMEMBERED = 300
# The lock expires, because a server that is killed during a request never releases it.
SECONDS_LOCKED = 120
SECONDS_BETWEEN_TRIES = 0.05
LOGIN_PREFIX = "login"
# Django checks the token only after the request's origin, so these two failures come from this
# site's own pages. Another site's form must never be shown again with a valid token.
STALE_TOKEN = (csrf.REASON_NO_CSRF_COOKIE, "CSRF token from POST incorrect.")

AnyView = TypeVar("AnyView", bound=Callable[..., HttpResponse])


class DuplicateSubmitMiddleware:
    """Makes forms idempotent: a double click runs the view once.

    The browser drops the first response and shows the second. So the second request waits for the
    first, and gets the same redirect and cookies without reaching the view. To see those cookies,
    this middleware must be listed before the middleware that sets them.

    Each page has its own CSRF token, so two requests are duplicates only if they come from one page
    with the same values. Only a browser's latest form is remembered: after Merge and Undo, the same
    Merge must run again.
    """

    def __init__(self, get_response: GetResponse) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        csrf_cookie = request.COOKIES.get(settings.CSRF_COOKIE_NAME)
        if not csrf_cookie or request.path.startswith(JSON_PATHS) or CSRF_FIELD not in request.POST:
            return self._get_response(request)
        form = _fingerprint(request)
        with _locked(form):
            latest = cache.get(_cache_key(csrf_cookie))
            if latest and latest["form"] == form:
                return _replay(latest["location"], latest["cookies"])
            cache.delete(_cache_key(csrf_cookie))
            response = self._get_response(request)
            if isinstance(response, HttpResponseRedirect):
                _remember(csrf_cookie, form, response)
            return response


def redisplays_form(form: type[forms.Form]) -> Callable[[AnyView], AnyView]:
    """Name a view's form, so that its fields are visible when an expired form is shown again.

    Without this decorator, the values come back in hidden fields.
    """

    def mark(view: AnyView) -> AnyView:
        view.redisplayed_form = form  # type: ignore[attr-defined]
        return view

    return mark


class ExpiredFormMiddleware:
    """Shows a form again if it arrives after its session has ended or its CSRF token has changed.

    The new page holds the submitted values, says why nothing was done, and posts to the same URL,
    with log-in fields if they are needed. It shows only what the sender typed, so it reveals
    nothing to someone who is not logged in. Nothing is kept on the server.
    """

    def __init__(self, get_response: GetResponse) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._get_response(request)
        location = response.get("Location")
        if location and location.startswith(f"{resolve_url(settings.LOGIN_URL)}?"):
            return _redisplay_with_login(request) or response
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _redisplay_with_login(request) if isinstance(error, PermissionDenied) else None

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        """Log in with the fields that were added to a redisplayed form, before the view runs."""
        if not _passed_csrf(request) or f"{LOGIN_PREFIX}-username" not in request.POST:
            return None
        credentials = LoginForm(request, request.POST, prefix=LOGIN_PREFIX)
        if not credentials.is_valid():
            return _redisplay(request, credentials)
        login(request, credentials.get_user())
        return None


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Django's CSRF_FAILURE_VIEW."""
    if reason not in STALE_TOKEN or CSRF_FIELD not in request.POST or not _can_redisplay(request):
        return default_csrf_failure(request, reason)
    logged_in = request.user.is_authenticated
    return _redisplay(request, None if logged_in else LoginForm(request, prefix=LOGIN_PREFIX))


def _remember(csrf_cookie: str, form: str, response: HttpResponseRedirect) -> None:
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    answer = {"form": form, "location": response.url, "cookies": cookies}
    cache.set(_cache_key(csrf_cookie), answer, SECONDS_REMEMBERED)
    # Logging in changes the CSRF cookie, and the second request may carry either value.
    if renewed := response.cookies.get(settings.CSRF_COOKIE_NAME):
        cache.set(_cache_key(renewed.value), answer, SECONDS_REMEMBERED)


def _replay(location: str, cookies: list[str]) -> HttpResponse:
    response = HttpResponseRedirect(location)
    for cookie in cookies:
        response.cookies.load(cookie)
    return response


@contextmanager
def _locked(form: str) -> Iterator[None]:
    """The lock is in the cache, so it holds for all the servers that share a Redis."""
    while not cache.add(f"sending:{form}", 1, SECONDS_LOCKED):
        time.sleep(SECONDS_BETWEEN_TRIES)
    try:
        yield
    finally:
        cache.delete(f"sending:{form}")


def _fingerprint(request: HttpRequest) -> str:
    uploads = []
    for upload in request.FILES.values():
        uploads.append(hashlib.sha256(upload.read()).hexdigest())
        upload.seek(0)
    return _digest(json.dumps([request.get_full_path(), list(request.POST.lists()), uploads]))


def _cache_key(csrf_cookie: str) -> str:
    return f"latest-form:{_digest(csrf_cookie)}"


def _digest(text: str) -> str:
    """Keyed with the server's secret, because a form may hold a password."""
    return salted_hmac("resubmission", text, algorithm="sha256").hexdigest()


def _passed_csrf(request: HttpRequest) -> bool:
    """Whether this is a POST with a valid CSRF token. The API has keys, and no such tokens."""
    return request.method == "POST" and getattr(request, "csrf_processing_done", False)


def _redisplay_with_login(request: HttpRequest) -> HttpResponse | None:
    if _passed_csrf(request) and _can_redisplay(request):
        return _redisplay(request, LoginForm(request, prefix=LOGIN_PREFIX))
    return None


def _can_redisplay(request: HttpRequest) -> bool:
    """False for a form with a password, which never goes into a page, or with an upload."""
    has_password = any("password" in name for name, _ in _posted_fields(request))
    return bool(request.POST) and not has_password and not request.FILES


def _posted_fields(request: HttpRequest) -> list[tuple[str, str]]:
    return [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name != CSRF_FIELD and not name.startswith(f"{LOGIN_PREFIX}-")
    ]


def _redisplay(request: HttpRequest, credentials: LoginForm | None) -> HttpResponse:
    declared = getattr(request.resolver_match.func, "redisplayed_form", forms.Form).base_fields
    typed = forms.Form(initial=request.POST.dict(), use_required_attribute=False)
    typed.fields = {
        name: deepcopy(field) for name, field in declared.items() if not field.widget.is_hidden
    }
    context = {
        "typed": typed,
        "hidden": [
            (name, value) for name, value in _posted_fields(request) if name not in typed.fields
        ],
        "credentials": credentials,
    }
    response = render(request, "site/expired_form.html", context, status=403)
    add_never_cache_headers(response)
    return response
