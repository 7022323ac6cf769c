"""The root URLconf, the health check, and the path converter that the apps share."""

import re
from urllib.parse import quote, unquote

from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path, register_converter
from django.views.decorators.http import require_safe

from newskg.web import runtime


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """The health check, for load balancers and monitors. It needs no key, so it gives no details.

    If the database is down, the query raises and the status is 503. Smaller faults are reported as
    `degraded`.
    """
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    state = runtime.live_feed().state
    faults = {"feed": state.problem, "cache": getattr(cache, "down", False)}
    failing = [part for part, fault in faults.items() if fault]
    return JsonResponse(
        {
            "status": "degraded" if failing else "ok",
            "failing": failing,
            "model": state.model,
            "building": state.building,
        }
    )


class KeyConverter:
    """`<key:id>`: any id or name as one segment of a path.

    Browsers and proxies remove `//`, `.` and `..` from a path, and a WSGI server decodes `%2F`
    before routing. So such characters are escaped here, and once more by `reverse`.
    """

    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: object) -> str:
        text = re.sub(r"[%/\\\x00-\x1f]", lambda found: quote(found[0], safe=""), str(value))
        return text if text.strip(".") else text.replace(".", "%2E")


# This must come before the apps' URLconfs are included.
register_converter(KeyConverter, "key")
urlpatterns = [
    path("api/", include("newskg.web.api.urls")),
    path("healthz", healthz),
    path("explore/", include("newskg.web.explorer.urls")),
    path("desk/", include("newskg.web.desk.urls")),
    path("", include("newskg.web.accounts.urls")),
    path("", include("newskg.web.site.urls")),
]
