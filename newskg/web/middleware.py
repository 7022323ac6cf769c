"""Middleware for the check of the host name, security headers, and error responses."""

import logging
from collections.abc import Callable

import sqlalchemy.exc
from django import db
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from newsdata.errors import Unavailable

GetResponse = Callable[[HttpRequest], HttpResponse]

# A second defence against XSS: injected markup could run no script and send no form elsewhere.
# Articles' pictures may be on any host.
CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'self'",
        "img-src 'self' data: https: http:",
        "style-src-attr 'unsafe-inline'",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)
UNKNOWN_HOST = (
    "This server does not answer to that name. Set public_url under [serving] in newskg.toml to "
    "the address that people use."
)
# The server sets this in a request's environment if it has no room for the request.
OVERLOADED = "newskg.overloaded"
TOO_BUSY = "The server has more requests than it can answer. Try again in a moment."
JSON_PATHS = ("/api/", "/healthz", "/metrics")
TRANSIENT_ERRORS = (
    Unavailable,
    db.OperationalError,
    db.InterfaceError,
    sqlalchemy.exc.OperationalError,
)

log = logging.getLogger(__name__)


class RequestGuardMiddleware:
    def __init__(self, get_response: GetResponse) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            response = JsonResponse({"detail": UNKNOWN_HOST}, status=400)
        else:
            refused = request.META.get(OVERLOADED)
            response = _unavailable(request, TOO_BUSY) if refused else self._get_response(request)
        if response.status_code in (405, 500) and request.path.startswith(JSON_PATHS):
            response = _as_json(response)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("X-Frame-Options", "DENY")
        # Pages are personal: no shared cache may keep one.
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """Answer 503, and log no traceback, when a database is down or full: a retry may work."""
        if not isinstance(error, TRANSIENT_ERRORS):
            return None
        # SQLAlchemy's own message quotes the statement and its values.
        log.error("Cannot answer for now: %s", getattr(error, "orig", error))
        return _unavailable(request, "The database does not answer. Try again.")


def _unavailable(request: HttpRequest, detail: str) -> HttpResponse:
    response = (
        JsonResponse({"detail": detail})
        if request.path.startswith(JSON_PATHS)
        else HttpResponse(render_to_string("503.html"))
    )
    response.status_code, response["Retry-After"] = 503, "5"
    return response


def _as_json(response: HttpResponse) -> HttpResponse:
    """Replace the text or HTML that Django and Ninja give for 405 and 500."""
    if allowed := response.get("Allow"):
        detail = f"This address takes only {allowed}."
        return JsonResponse({"detail": detail}, status=405, headers={"Allow": allowed})
    return JsonResponse({"detail": "The server failed. Its log has the cause."}, status=500)
