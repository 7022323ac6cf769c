"""The article form, and saving it as a draft or an article without losing anyone's text.

Saving uses optimistic concurrency control, field by field. Only the fields that the writer changed
are saved, so a colleague's changes to other fields stay. If both changed the same field, the form
comes back with both texts.
"""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from django import forms
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import get_text_list
from rapidfuzz.distance import OSA, Indel

from newsdata.errors import NewskgError
from newsdata.readers.name_lists import join_names
from newsdata.sql.article_writer import Version
from newsdata.sql.listing import Article
from newsdata.tables import CARD_FIELDS, FLAG_FIELDS
from newskg.web.accounts.models import Draft
from newskg.web.runtime import workspace
from newskg.web.site.forms import MultilineField

TEXT_FIELDS = ("title", "abstract", "body")
METADATA_FIELDS = ("category", "published_at", "source", "url", "language")
FIELDS = (*TEXT_FIELDS, *METADATA_FIELDS, *CARD_FIELDS)
TIME_FORMAT = "%Y-%m-%dT%H:%M"
SESSION_KEY = "desk_pages"
PAGES_REMEMBERED = 30
CHARACTERS_COMPARED = 5_000
DELETED = (
    "This was deleted while you were editing it, so nothing was saved. Your text is below. You "
    "can publish it as a new article, or save it as a draft."
)
PUBLISHED = (
    "This has been published since you opened the page, so it cannot be saved as a draft. Your "
    "text is below. Save changes the published article."
)
CHANGED = (
    "Someone else saved a different {} while you were editing, so nothing was saved. Your text "
    "is below, with theirs under it. Save again to use yours. Their other changes are kept."
)

# The text of each of FIELDS, as the form shows it. An empty field or checkbox is "".
Values = dict[str, str]
# The form's buttons: Save draft, Publish, and Save for an article that is already published.
Action = Literal["draft", "publish", "save"]


@dataclass(frozen=True)
class StoredArticle:
    """A draft or an article. A draft keeps its id when it is published."""

    id: str
    values: Values
    article: Article | None = None
    """None for a draft."""


class SaveResult(NamedTuple):
    stored: StoredArticle
    change: Literal["save draft", "publish article", "edit article"] | None
    """The action for the audit log. None if nothing differed from what was stored."""


class OptionalText(MultilineField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)


class OptionalTime(forms.DateTimeField):
    def __init__(self, **options: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local"}, format=TIME_FORMAT)
        super().__init__(required=False, widget=widget, **options)


class ArticleForm(forms.Form):
    """The values are validated by `Articles` when they are saved, like those from a file."""

    title = OptionalText(widget=forms.Textarea({"rows": 2, "class": "write-title"}))
    abstract = OptionalText(
        label="Standfirst", widget=forms.Textarea({"rows": 3, "class": "write-text"})
    )
    body = OptionalText(
        widget=forms.Textarea({"rows": 18, "class": "write-text"}),
        help_text="Plain text. An empty line starts a paragraph.",
    )
    category = OptionalText(label="Section", widget=forms.TextInput({"list": "sections"}))
    published_at = OptionalTime(label="Publication time")
    source = OptionalText()
    url = OptionalText(label="Original address", widget=forms.TextInput({"inputmode": "url"}))
    language = OptionalText(help_text="A code such as en or da.")
    image_url = OptionalText(
        label="Picture's address", widget=forms.TextInput({"inputmode": "url"})
    )
    authors = OptionalText(help_text="Such as Ada Quill; Tom Reyes.")
    tags = OptionalText(help_text="Such as shipping; strikes.")
    paywalled = forms.BooleanField(
        required=False, help_text="The site shows the headline and standfirst, but not the body."
    )
    sensitive = forms.BooleanField(required=False)
    expires_at = OptionalTime(label="Expiry time")
    token = forms.SlugField(widget=forms.HiddenInput, max_length=64)
    """Identifies the page, so that it is recognised when it is submitted again after Back."""
    base = forms.CharField(widget=forms.HiddenInput, required=False)
    """The digests of the values that the page was opened with, to detect who changed what."""

    @classmethod
    def opened(cls, stored: Values, typed: Values | None = None, token: str = "") -> Self:
        """A new page that shows the stored values, with any typed ones in their place."""
        hidden = {"token": token or new_token(), "base": _field_digests(stored)}
        return cls(initial=stored | (typed or {}) | hidden)

    def text_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in TEXT_FIELDS]

    def metadata_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in METADATA_FIELDS]

    def card_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in CARD_FIELDS]

    def values(self) -> Values:
        return {name: _form_value(name, self.cleaned_data[name]) for name in FIELDS}


class EditConflict(Exception):
    """The stored text has changed since the page was opened. `form` is the form to show next."""

    def __init__(
        self, reason: str, stored: StoredArticle | None, typed: Values, theirs: Values | None = None
    ) -> None:
        super().__init__(reason)
        self.stored, self.theirs = stored, theirs or {}
        self.form = ArticleForm.opened(stored.values if stored else values_of(None), typed)


def save_form(
    request: HttpRequest, form: ArticleForm, id: str | None, action: Action
) -> SaveResult:
    """Save a valid form that was opened on the article or draft `id`. Raises EditConflict."""
    typed, token = form.values(), form.cleaned_data["token"]
    # The session remembers what each open page last saved. After Back, it continues from there.
    pages = request.session.get(SESSION_KEY, {})
    id, base = pages.get(token, (id, form.cleaned_data["base"]))
    stored = find_stored(id) if id else None
    if id and not stored:
        raise EditConflict(DELETED, None, typed)
    reused = token in pages and action != "save"
    if not stored or (reused and not is_correction(stored.values, typed)):
        stored = StoredArticle(f"desk-{new_token()}", values_of(None))
        base = _field_digests(stored.values)
    saved = _store(stored, _own_changes(stored, base, typed), action, request.user.username)
    pages[token] = saved.stored.id, _field_digests(typed)
    request.session[SESSION_KEY] = dict(list(pages.items())[-PAGES_REMEMBERED:])
    return saved


def find_stored(id: str) -> StoredArticle | None:
    if article := workspace().articles.get(id):
        return _published(article)
    # PostgreSQL refuses a NUL in text.
    if "\0" not in id and (draft := Draft.objects.filter(id=id).first()):
        return StoredArticle(draft.id, values_of(None) | draft.values)
    return None


def earlier_versions(stored: StoredArticle) -> list[tuple[Version, Values]]:
    """An article's versions, newest first, each with the fields that the next version changed."""
    versions, later = [], stored.values
    for version in workspace().articles.versions(stored.id):
        values = values_of(version)
        # An article with no language of its own shows the workspace's.
        values["language"] = values["language"] or later["language"]
        versions.append((version, {_label(n): values[n] for n in FIELDS if values[n] != later[n]}))
        later = values
    return versions


def is_correction(old: Values, new: Values) -> bool:
    """Whether a page that is submitted again corrects the same article, or holds a new one.

    When in doubt it says no, because a second article overwrites nothing.
    """
    bodies = old["body"][:CHARACTERS_COMPARED], new["body"][:CHARACTERS_COMPARED]
    titles = old["title"][:CHARACTERS_COMPARED], new["title"][:CHARACTERS_COMPARED]
    only_typos = all(OSA.normalized_similarity(*pair) >= 0.9 for pair in (titles, bodies))
    same_body = bool(old["body"]) and old["body"] == new["body"]
    same_title = bool(old["title"]) and old["title"] == new["title"]
    half_the_words = Indel.normalized_similarity(*map(str.split, bodies)) >= 0.5
    return only_typos or same_body or (same_title and (half_the_words or not old["body"]))


def new_token() -> str:
    return secrets.token_hex(6)


def values_of(article: object) -> Values:
    """The form's values for an article or a version of one. None gives an empty form's values."""
    return {name: _form_value(name, getattr(article, name, None)) for name in FIELDS}


def article_fields(values: Values) -> dict[str, Any]:
    """Convert the form's values to the fields that `Articles` takes. None clears a field."""
    fields = {name: ArticleForm.base_fields[name].clean(text) for name, text in values.items()}
    return {name: None if value == "" else value for name, value in fields.items()}


def _store(stored: StoredArticle, changes: Values, action: Action, writer: str) -> SaveResult:
    values = stored.values | changes
    if stored.article and not changes:
        return SaveResult(stored, None)
    if stored.article and action == "draft":
        raise EditConflict(PUBLISHED, stored, changes)
    if stored.article:
        edited = workspace().articles.put(article_fields(changes) | {"id": stored.id})
        return SaveResult(_published(edited), "edit article")
    if action == "publish":
        fields = article_fields(values)
        fields |= {"id": stored.id, "published_at": fields["published_at"] or timezone.now()}
        published = workspace().articles.add(fields)
        Draft.objects.filter(id=stored.id).delete()
        return SaveResult(_published(published), "publish article")
    if not any(values.values()):
        raise NewskgError("The draft is empty, so there is nothing to save.")
    Draft(stored.id, values, writer).save()
    return SaveResult(StoredArticle(stored.id, values), "save draft")


def _label(name: str) -> str:
    return str(ArticleForm()[name].label)


def _field_digests(values: Values) -> str:
    """One digest for each field, so that a page need not carry a second copy of a long text."""
    return " ".join(_digest(values[name]) for name in FIELDS)


def _changed_fields(values: Values, base: str) -> set[str]:
    """The fields whose values do not match the digests in `base`."""
    earlier = dict(zip(FIELDS, base.split(), strict=False))
    return {name for name in FIELDS if _digest(values[name]) != earlier.get(name)}


def _digest(value: str) -> str:
    return hashlib.sha256(value.encode()).hexdigest()[:12]


def _form_value(name: str, value: Any) -> str:
    """A value as the browser will send it back, so that an untouched field never looks changed."""
    if name in FLAG_FIELDS:
        return "yes" if value else ""
    if isinstance(value, list):
        return join_names(name, value)
    if isinstance(ArticleForm.base_fields[name], OptionalTime):
        return timezone.localtime(value).strftime(TIME_FORMAT) if value else ""
    return str(ArticleForm.base_fields[name].to_python(value))


def _own_changes(stored: StoredArticle, base: str, typed: Values) -> Values:
    """What the writer changed. Raises EditConflict if someone else changed the same field."""
    mine = _changed_fields(typed, base)
    changes = {n: typed[n] for n in FIELDS if n in mine and typed[n] != stored.values[n]}
    theirs = _changed_fields(stored.values, base)
    if both := {name: stored.values[name] for name in changes if name in theirs}:
        names = get_text_list([_label(name).lower() for name in both], "and")
        raise EditConflict(CHANGED.format(names), stored, changes, both)
    return changes


def _published(article: Article) -> StoredArticle:
    return StoredArticle(article.id, values_of(article), article)
