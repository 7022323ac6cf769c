"""Closing addresses to all but staff."""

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
