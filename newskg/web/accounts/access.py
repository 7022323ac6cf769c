"""Closing addresses to all but staff, and whose visits are logged."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern


def staff_only(*patterns: URLPattern) -> list[URLPattern]:
    """A visitor is asked to log in, and a reader is refused. No view has to remember to check."""
    return [URLPattern(p.pattern, _guarded(p.callback), p.default_args, p.name) for p in patterns]


def _guarded(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, **arguments)

    return guarded


def recorded_reader(request: HttpRequest) -> str | None:
    """The id under which this visit is logged. Staff open articles to check them, which says
    nothing about what readers like, so their visits are logged no more than a visitor's."""
    user = request.user
    return user.reader_id if user.is_authenticated and not user.is_staff else None
