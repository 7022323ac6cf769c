"""Text as browsers send it."""

import re
from typing import Any

from django import forms
from django.http import HttpRequest

from newskg.web.limits import SEARCH_LENGTH


class Lines(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A browser sends each line break, of whatever kind, as two characters."""
        return re.sub(r"\r\n?", "\n", str(super().to_python(value)))


def typed(request: HttpRequest, name: str = "q") -> str:
    """What a search field holds. PostgreSQL refuses a NUL in text."""
    return request.GET.get(name, "").replace("\0", "").strip()[:SEARCH_LENGTH]
