"""The forms for topics and search, and the text inputs that the desk and the explorer share."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from newskg.web.limits import SEARCH_LENGTH
from newskg.web.runtime import live_feed
from newskg.web.site.topics import match_name
from recommend.feed.request import MOST_TOPICS
from recommend.feed.topics import Topic


class TopicsField(forms.Field):
    """Accepts any topic of the graph, because the topics on offer change with the news."""

    widget = forms.CheckboxSelectMultiple

    def clean(self, value: list[str] | None) -> list[str]:
        ids = list(dict.fromkeys(value or ()))
        if len(ids) > MOST_TOPICS:
            raise ValidationError(f"You can follow up to {MOST_TOPICS} topics.")
        return [topic.id for topic in live_feed().named_topics(ids)]


class TopicsForm(forms.Form):
    """The ticked topics, and a box for typing a name.

    If exactly one topic has the typed name, it is `added`. Otherwise `name_resolved` is False, and
    the page offers the `matches`.
    """

    topics = TopicsField(required=False)
    name = forms.CharField(required=False, max_length=SEARCH_LENGTH)

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self._followed = set(request.user.topics)
        self.matches: list[Topic] = []
        self.added: Topic | None = None
        self.name_resolved = True

    def clean(self) -> dict[str, Any]:
        if self.errors or not self.cleaned_data["name"]:
            return self.cleaned_data
        ticked = self.cleaned_data["topics"]
        self.matches, exact = match_name(self.cleaned_data["name"])
        # A reader who has ticked or unticked one of the matches has said what they meant.
        if self._followed.symmetric_difference(ticked).isdisjoint(t.id for t in self.matches):
            self.added, self.name_resolved = exact, exact is not None
        if self.added:
            self.cleaned_data["topics"] = self.fields["topics"].clean([*ticked, self.added.id])
        return self.cleaned_data


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=SEARCH_LENGTH)


class MultilineField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Normalise line breaks: a browser sends each one as CR LF."""
        return re.sub(r"\r\n?", "\n", str(super().to_python(value)))


def search_text(request: HttpRequest, name: str = "q") -> str:
    """The text of a search field, without NUL characters, which PostgreSQL refuses."""
    return request.GET.get(name, "").replace("\0", "").strip()[:SEARCH_LENGTH]
