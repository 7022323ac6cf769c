"""What every request is checked for, and what every response carries."""

import logging
from collections.abc import Callable

import sqlalchemy.exc
from django import db
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from newsdata.errors import Unavailable

View = Callable[[HttpRequest], HttpResponse]

# Should text ever reach a page as markup, it can still run nothing and send nothing anywhere.
CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'self'",
        "img-src 'self' data:",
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
FOR_PROGRAMS = ("/api/", "/healthz")
PASSING = (Unavailable, db.OperationalError, db.InterfaceError, sqlalchemy.exc.OperationalError)

log = logging.getLogger(__name__)


class Guard:
    def __init__(self, respond: View) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            response = JsonResponse({"detail": UNKNOWN_HOST}, status=400)
        else:
            response = self._respond(request)
        if response.status_code in (405, 500) and request.path.startswith(FOR_PROGRAMS):
            response = _as_json(response)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("X-Frame-Options", "DENY")
        # Pages are personal: no shared cache may keep one.
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """A database that is down or full is worth trying again, and needs no traceback."""
        if not isinstance(error, PASSING):
            return None
        # SQLAlchemy's own message quotes the statement and its values.
        log.error("Cannot answer for now: %s", getattr(error, "orig", error))
        response = (
            JsonResponse({"detail": "The database does not answer. Try again."})
            if request.path.startswith(FOR_PROGRAMS)
            else HttpResponse(render_to_string("503.html"))
        )
        response.status_code, response["Retry-After"] = 503, "5"
        return response


def _as_json(response: HttpResponse) -> HttpResponse:
    """Django and Ninja word these two for people."""
    if allowed := response.get("Allow"):
        detail = f"This address takes only {allowed}."
        return JsonResponse({"detail": detail}, status=405, headers={"Allow": allowed})
    return JsonResponse({"detail": "The server failed. Its log has the cause."}, status=500)
