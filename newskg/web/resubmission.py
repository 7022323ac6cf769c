"""Makes every form safe to send twice, as a double click does.

The browser drops the answer to the first request and shows the answer to the second. So the second
waits for the first, and gets the same redirect and cookies without reaching the view.

Each page has a CSRF token of its own, so two requests are the same only if they come from one page
with the same values. Only a browser's latest form is remembered: after Merge and Undo, the same
Merge is meant again. Views need do nothing, except redirect after a change.
"""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac

from newskg.web.middleware import FOR_PROGRAMS, View

CSRF_FIELD = "csrfmiddlewaretoken"
SECONDS_REMEMBERED = 300
# A server that is killed while it answers never releases its lock.
SECONDS_LOCKED = 120
SECONDS_BETWEEN_TRIES = 0.05


class AnswerRepeats:
    """It comes before the middleware that sets cookies, so that it sees them."""

    def __init__(self, respond: View) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME)
        if not browser or request.path.startswith(FOR_PROGRAMS) or CSRF_FIELD not in request.POST:
            return self._respond(request)
        form = _fingerprint(request)
        with _locked(form):
            latest = cache.get(_key(browser))
            if latest and latest["form"] == form:
                return _repeated(latest["location"], latest["cookies"])
            cache.delete(_key(browser))
            response = self._respond(request)
            if isinstance(response, HttpResponseRedirect):
                _remember(browser, form, response)
            return response


def _remember(browser: str, form: str, response: HttpResponseRedirect) -> None:
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    answer = {"form": form, "location": response.url, "cookies": cookies}
    cache.set(_key(browser), answer, SECONDS_REMEMBERED)
    # Logging in changes the CSRF cookie, and the second request may carry either value.
    if renewed := response.cookies.get(settings.CSRF_COOKIE_NAME):
        cache.set(_key(renewed.value), answer, SECONDS_REMEMBERED)


def _repeated(location: str, cookies: list[str]) -> HttpResponse:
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


def _key(browser: str) -> str:
    return f"latest-form:{_digest(browser)}"


def _digest(text: str) -> str:
    """Keyed with the server's secret, because a form may hold a password."""
    return salted_hmac("resubmission", text, algorithm="sha256").hexdigest()
