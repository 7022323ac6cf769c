"""Saving what the article form sends, as a draft or an article, without losing anyone's text.

Only the fields that the writer changed are saved, so a colleague's changes to the others stay.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from django.contrib.sessions.backends.base import SessionBase
from django.utils import timezone
from django.utils.text import get_text_list
from rapidfuzz.distance import OSA, Indel

from newsdata.errors import NewskgError
from newsdata.sql.article_writer import Version
from newsdata.sql.listing import Article
from newskg.articles import Articles
from newskg.web.accounts.models import Draft
from newskg.web.desk.forms import (
    FIELDS,
    ArticleForm,
    Values,
    article_fields,
    differing,
    digests,
    label,
    new_token,
    values_of,
)

# The form's buttons: Save draft, Publish, and Save for an article that is already published.
Action = Literal["draft", "publish", "save"]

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


@dataclass(frozen=True)
class Stored:
    """A draft or an article. A draft keeps its id when it is published."""

    id: str
    values: Values
    article: Article | None = None
    """None for a draft."""


class Saved(NamedTuple):
    stored: Stored
    change: Literal["save draft", "publish article", "edit article"] | None
    """As the audit log names it. None if nothing differed from what was stored."""


class NotSaved(Exception):
    """What is stored has changed since the page was opened. `form` is the page to go on from."""

    def __init__(
        self, reason: str, stored: Stored | None, typed: Values, theirs: Values | None = None
    ) -> None:
        super().__init__(reason)
        self.stored, self.theirs = stored, theirs or {}
        self.form = ArticleForm.opened(stored.values if stored else values_of(None), typed)


def find(articles: Articles, id: str) -> Stored | None:
    if article := articles.get(id):
        return _published(article)
    # PostgreSQL refuses a NUL in text.
    if "\0" not in id and (draft := Draft.objects.filter(id=id).first()):
        return Stored(draft.id, draft.values)
    return None


def earlier_versions(articles: Articles, stored: Stored) -> list[tuple[Version, Values]]:
    """The newest first, each with the values in which it differs from the next one, by label."""
    versions, later = [], stored.values
    for version in articles.versions(stored.id):
        values = values_of(version)
        # An article with no language of its own shows the workspace's.
        values["language"] = values["language"] or later["language"]
        versions.append((version, {label(n): values[n] for n in FIELDS if values[n] != later[n]}))
        later = values
    return versions


class Writer:
    """One of the staff. Their session remembers what each of their pages last saved."""

    def __init__(self, articles: Articles, name: str, session: SessionBase) -> None:
        self._articles, self._name, self._session = articles, name, session

    def save(self, form: ArticleForm, id: str | None, action: Action) -> Saved:
        """`form` is valid, and `id` is what its page was opened on. Raises NotSaved."""
        typed, token = form.values(), form.cleaned_data["token"]
        pages = self._session.get(SESSION_KEY, {})
        # After Back, a page that has already saved goes on from what it saved.
        id, base = pages.get(token, (id, form.cleaned_data["base"]))
        stored = find(self._articles, id) if id else None
        if id and not stored:
            raise NotSaved(DELETED, None, typed)
        reused = token in pages and action != "save"
        if not stored or (reused and not is_correction(stored.values, typed)):
            stored = Stored(f"desk-{new_token()}", values_of(None))
            base = digests(stored.values)
        saved = self._store(stored, _changes(stored, base, typed), action)
        pages[token] = saved.stored.id, digests(typed)
        self._session[SESSION_KEY] = dict(list(pages.items())[-PAGES_REMEMBERED:])
        return saved

    def _store(self, stored: Stored, changes: Values, action: Action) -> Saved:
        values = stored.values | changes
        if stored.article and not changes:
            return Saved(stored, None)
        if stored.article and action == "draft":
            raise NotSaved(PUBLISHED, stored, changes)
        if stored.article:
            edited = self._articles.put(article_fields(changes) | {"id": stored.id})
            return Saved(_published(edited), "edit article")
        if action == "publish":
            fields = article_fields(values)
            fields |= {"id": stored.id, "published_at": fields["published_at"] or timezone.now()}
            published = self._articles.add(fields)
            Draft.objects.filter(id=stored.id).delete()
            return Saved(_published(published), "publish article")
        if not any(values.values()):
            raise NewskgError("The draft is empty, so there is nothing to save.")
        Draft(stored.id, values, self._name).save()
        return Saved(Stored(stored.id, values), "save draft")


def is_correction(old: Values, new: Values) -> bool:
    """Whether a page that is sent again holds the same story. In doubt it does not, because a
    second article loses nothing."""
    bodies = old["body"][:CHARACTERS_COMPARED], new["body"][:CHARACTERS_COMPARED]
    titles = old["title"][:CHARACTERS_COMPARED], new["title"][:CHARACTERS_COMPARED]
    only_typos = all(OSA.normalized_similarity(*pair) >= 0.9 for pair in (titles, bodies))
    same_body = bool(old["body"]) and old["body"] == new["body"]
    same_title = bool(old["title"]) and old["title"] == new["title"]
    half_the_words = Indel.normalized_similarity(*map(str.split, bodies)) >= 0.5
    return only_typos or same_body or (same_title and (half_the_words or not old["body"]))


def _changes(stored: Stored, base: str, typed: Values) -> Values:
    """What the writer changed. Raises NotSaved if someone else changed one of those fields too."""
    mine = differing(typed, base)
    changes = {n: typed[n] for n in FIELDS if n in mine and typed[n] != stored.values[n]}
    theirs = differing(stored.values, base)
    if both := {name: stored.values[name] for name in changes if name in theirs}:
        names = get_text_list([label(name).lower() for name in both], "and")
        raise NotSaved(CHANGED.format(names), stored, changes, both)
    return changes


def _published(article: Article) -> Stored:
    return Stored(article.id, values_of(article), article)
