"""The desk's forms for a rule, and for a sample reader."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from newsdata.errors import NewskgError, NotFound
from newskg.rules import LAST_POSITION, RULE_ACTIONS
from newskg.web.desk.forms import OptionalTime
from newskg.web.limits import FEED_LENGTH, ID_LENGTH
from newskg.web.runtime import live_feed, workspace
from newskg.web.site.forms import MultilineField
from recommend.feed.request import MOST_TOPICS

KINDS = {
    "article_id": "An article",
    "entity_id": "A person, place or other name",
    "category": "A section",
}
MOST_READS, MATCHES_NAMED = 50, 3
ARTICLE_HELP = "An article's id, its address, or words of its headline."


def article_id_of(text: str) -> str:
    """The article with this id or URL, or else the only one with these words in its headline."""
    articles = workspace().articles
    try:
        try:
            return articles.named(text, scheduled=True).id
        except NotFound:
            found = articles.page(search=text, scheduled=True).articles
    except NewskgError as error:
        raise ValidationError(error.for_web) from None
    titled = [article for article in found if text.casefold() in article.headline.casefold()]
    exact = [article for article in titled if text.casefold() == article.headline.casefold()]
    if len(matches := exact or titled) == 1:
        return matches[0].id
    near = "; ".join(f"{a.headline[:80]} ({a.id})" for a in (matches or found)[:MATCHES_NAMED])
    advice = f" Give the id of one, such as: {near}." if near else ""
    problem = "Several headlines have" if matches else "No id, address or headline has"
    raise ValidationError(f"{problem} “{text}”.{advice}")


class RuleForm(forms.Form):
    """`Rules.add` checks the rest."""

    action = forms.ChoiceField(choices=[(name, name.capitalize()) for name in RULE_ACTIONS])
    kind = forms.ChoiceField(label="What", choices=list(KINDS.items()))
    target = forms.CharField(
        label="Which",
        max_length=ID_LENGTH,
        help_text=f"{ARTICLE_HELP} Or the whole name, or the section's.",
    )
    position = forms.IntegerField(
        required=False, min_value=1, max_value=LAST_POSITION, help_text="Of a pin. By default, 1."
    )
    starts_at = OptionalTime(label="From", help_text="By default, now.")
    ends_at = OptionalTime(label="Until", help_text="By default, until it is deleted.")

    def clean_target(self) -> str:
        target = self.cleaned_data["target"]
        return article_id_of(target) if self.cleaned_data.get("kind") == "article_id" else target

    def clean_ends_at(self) -> Any:
        if (end := self.cleaned_data["ends_at"]) and end <= timezone.now():
            raise ValidationError("That time has passed, so the rule would do nothing.")
        return end

    def values(self) -> dict[str, Any]:
        values = dict(self.cleaned_data)
        target = {values.pop("kind"): values.pop("target")}
        return values | target


class PreviewForm(forms.Form):
    """It takes no reader's id, so that staff cannot see what an account has read."""

    topics = MultilineField(
        required=False,
        label="Follows",
        widget=forms.Textarea({"rows": 2}),
        help_text="Sections and whole names, one on each line.",
    )
    history = MultilineField(
        required=False,
        label="Has read",
        widget=forms.Textarea({"rows": 2}),
        help_text="Articles, one on each line, the oldest first.",
    )
    category = forms.ChoiceField(required=False, label="Only the section")
    k = forms.IntegerField(
        required=False,
        label="Length",
        min_value=1,
        max_value=FEED_LENGTH,
        widget=forms.NumberInput({"placeholder": 10}),
    )
    article_id = forms.CharField(
        required=False,
        label="Why is this article here, or not here?",
        max_length=ID_LENGTH,
        help_text=ARTICLE_HELP,
    )

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        sections = [(name, name) for name in workspace().articles.categories()]
        self.fields["category"].choices = [("", "All sections"), *sections]

    def clean_topics(self) -> list[str]:
        names = _lines(self.cleaned_data["topics"], MOST_TOPICS)
        if unknown := [name for name in names if not live_feed().named_topics([name])]:
            raise ValidationError(f"No section or name in the news is called “{unknown[0]}”.")
        return names

    def clean_history(self) -> list[str]:
        return [article_id_of(line) for line in _lines(self.cleaned_data["history"], MOST_READS)]

    def clean_k(self) -> int:
        return self.cleaned_data["k"] or 10

    def clean_article_id(self) -> str | None:
        return article_id_of(text) if (text := self.cleaned_data["article_id"]) else None


def _lines(text: str, most: int) -> list[str]:
    if len(lines := [line.strip() for line in text.splitlines() if line.strip()]) > most:
        raise ValidationError(f"Give at most {most}.")
    return lines
