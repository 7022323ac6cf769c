"""What every view of the explorer starts from."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from newsdata.errors import NewskgError, NotFound
from newskg.web.explorer.claims import Row, Viewer
from newskg.web.runtime import workspace

log = logging.getLogger(__name__)


def exploring(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Gives a view its Viewer, and a page of its own to a graph that cannot answer."""

    @wraps(view)
    def wrapped(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, Viewer(workspace(), request.user.is_staff), **arguments)
        except NotFound:
            raise Http404 from None
        except NewskgError as error:
            log.error("The explorer cannot answer: %s", error)
            response = render(request, "explorer/unavailable.html", {"error": error}, status=503)
            response["Retry-After"] = "5"
            return response

    return wrapped


def found(viewer: Viewer, entity_id: str) -> Row:
    if entity := viewer.graph.get(entity_id):
        return entity
    raise Http404
