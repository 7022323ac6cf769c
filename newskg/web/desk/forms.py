"""The article form."""

import hashlib
import secrets
from typing import Any

from django import forms
from django.utils import timezone

from newsdata.errors import NewskgError
from newsdata.sql.listing import Article
from newskg.articles import Articles
from newskg.web.inputs import Lines

CHANGED_MEANWHILE = (
    "Someone else saved this article while you were editing it. Your text is below: open the "
    "article to see theirs, or save again to replace it."
)


class Text(Lines):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.to_python(initial), data)


class ArticleForm(forms.Form):
    """Its fields are checked by `Articles.put`, as a file's are."""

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
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
    )
    source = Text()
    url = Text(label="Original address", widget=forms.TextInput({"inputmode": "url"}))
    language = Text(help_text="A code such as en or da.")
    token = forms.SlugField(widget=forms.HiddenInput, max_length=64)
    """A new article's id, so that sending twice publishes once; or the edited one's version."""

    WRITTEN = ("title", "abstract", "body")
    FILED = ("category", "published_at", "source", "url", "language")

    def __init__(self, articles: Articles, article: Article | None, data: Any = None) -> None:
        self._articles, self._article = articles, article
        initial: dict[str, Any] = {"token": _version(article) if article else secrets.token_hex(6)}
        if article:
            initial |= {name: getattr(article, name) for name in (*self.WRITTEN, *self.FILED)}
            if article.published_at:
                # The field holds minutes. Left alone, it must not count as a change.
                initial["published_at"] = article.published_at.replace(second=0, microsecond=0)
        super().__init__(data and data.copy(), initial=initial)
        zone = timezone.get_current_timezone_name()
        empty = "" if article else " Leave it empty for now."
        self.fields["published_at"].help_text = f"In {zone}. A later time schedules it.{empty}"

    def written(self) -> list[forms.BoundField]:
        return [self[name] for name in self.WRITTEN]

    def filed(self) -> list[forms.BoundField]:
        return [self[name] for name in self.FILED]

    def save(self) -> Article | None:
        """The stored article, or None with the reason among the form's errors."""
        if not self.is_valid():
            return None
        fields = dict(self.cleaned_data)
        token = fields.pop("token")
        if self._article is None:
            fields |= {
                "id": f"desk-{token}",
                "published_at": fields["published_at"] or timezone.now(),
            }
        elif self.changed_fields and token != self.initial["token"]:
            self.data["token"] = self.initial["token"]
            self.add_error(None, CHANGED_MEANWHILE)
            return None
        else:
            fields = {name: fields[name] for name in self.changed_fields} | {"id": self._article.id}
        try:
            return self._articles.put(fields)
        except NewskgError as error:
            self.add_error(None, str(error))
            return None

    @property
    def changed_fields(self) -> list[str]:
        return [name for name in self.changed_data if name != "token"]


def _version(article: Article) -> str:
    return hashlib.sha256(repr(article).encode()).hexdigest()
