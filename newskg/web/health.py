"""/healthz, for load balancers and monitors. It needs no key, so it gives no details."""

from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from newskg.web import runtime


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """A database that does not answer raises, which makes a 503. Lesser faults are `degraded`."""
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
