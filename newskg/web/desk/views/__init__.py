"""The desk's pages. `urls.py` closes them all to anyone but staff."""

from django.http import HttpRequest

LONGEST_SEARCH = 200
PAGE_LENGTH = 25


def searched(request: HttpRequest) -> str:
    # PostgreSQL refuses a NUL in text.
    return request.GET.get("q", "").replace("\0", "").strip()[:LONGEST_SEARCH]
