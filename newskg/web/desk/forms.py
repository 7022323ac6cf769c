"""The article form."""

import hashlib
import secrets
from typing import Any, Self

from django import forms
from django.utils import timezone

from newskg.web.inputs import Lines

WRITTEN = ("title", "abstract", "body")
FILED = ("category", "published_at", "source", "url", "language")
FIELDS = (*WRITTEN, *FILED)
MINUTES = "%Y-%m-%dT%H:%M"

# Each of FIELDS as the form shows it. An empty field is "".
Values = dict[str, str]


class Text(Lines):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)


class ArticleForm(forms.Form):
    """Its fields are checked by `Articles`, as a file's are."""

    title = Text(widget=forms.Textarea({"rows": 2, "class": "write-title"}))
    abstract = Text(label="Standfirst", widget=forms.Textarea({"rows": 3, "class": "write-text"}))
    body = Text(
        widget=forms.Textarea({"rows": 18, "class": "write-text"}),
        help_text="Plain text. An empty line starts a paragraph.",
    )
    category = Text(label="Section", widget=forms.TextInput({"list": "sections"}))
    published_at = forms.DateTimeField(
        label="Publication time",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, format=MINUTES),
    )
    source = Text()
    url = Text(label="Original address", widget=forms.TextInput({"inputmode": "url"}))
    language = Text(help_text="A code such as en or da.")
    token = forms.SlugField(widget=forms.HiddenInput, max_length=64)
    """Names the page, so that it is recognised when it is sent again after Back."""
    base = forms.CharField(widget=forms.HiddenInput, required=False)
    """The `digests` of the values that the page was opened with."""

    @classmethod
    def opened(cls, stored: Values, typed: Values | None = None, token: str = "") -> Self:
        """A new page that shows the stored values, with any typed ones in their place."""
        hidden = {"token": token or new_token(), "base": digests(stored)}
        return cls(initial=stored | (typed or {}) | hidden)

    def written(self) -> list[forms.BoundField]:
        return [self[name] for name in WRITTEN]

    def filed(self) -> list[forms.BoundField]:
        return [self[name] for name in FILED]

    def values(self) -> Values:
        return {name: _shown(name, self.cleaned_data[name]) for name in FIELDS}


def new_token() -> str:
    return secrets.token_hex(6)


def values_of(article: object) -> Values:
    """Of an article or one of its versions. Of None, an empty form's."""
    return {name: _shown(name, getattr(article, name, None)) for name in FIELDS}


def article_fields(values: Values) -> dict[str, Any]:
    """As `Articles` takes them. None clears a field."""
    return {name: ArticleForm.base_fields[name].clean(v) or None for name, v in values.items()}


def label(name: str) -> str:
    return str(ArticleForm()[name].label)


def digests(values: Values) -> str:
    """One for each field, so that a page need not carry a second copy of a long text."""
    return " ".join(_digest(values[name]) for name in FIELDS)


def differing(values: Values, base: str) -> set[str]:
    """The fields whose values are not those that `base` has the digests of."""
    earlier = dict(zip(FIELDS, base.split(), strict=False))
    return {name for name in FIELDS if _digest(values[name]) != earlier.get(name)}


def _digest(value: str) -> str:
    return hashlib.sha256(value.encode()).hexdigest()[:12]


def _shown(name: str, value: Any) -> str:
    """As a browser sends it back, so that a field that is left alone never counts as changed."""
    if name == "published_at":
        return timezone.localtime(value).strftime(MINUTES) if value else ""
    return str(ArticleForm.base_fields[name].to_python(value))
