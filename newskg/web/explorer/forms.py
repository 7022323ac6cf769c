"""The filters of the timeline and of the lists of news, and the form of the Cypher console."""

from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import QueryDict

from cypher.named import MAX_WORDS, named_query
from newsdata.errors import NewskgError
from newsdata.ontology import EVENT_KINDS
from newskg.web.explorer.entity import FIRST_DAY, LAST_DAY
from newskg.web.explorer.news import HARMLESS_KINDS
from newskg.web.explorer.wording import STATUSES, kind_words
from newskg.web.limits import SEARCH_LENGTH
from newskg.web.site.forms import MultilineField

CODE_ATTRS = {
    "class": "code",
    "spellcheck": "false",
    "autocapitalize": "off",
    "autocomplete": "off",
}


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"})
    default_validators = (MinValueValidator(FIRST_DAY), MaxValueValidator(LAST_DAY))


class PeriodForm(forms.Form):
    first = DayField(label="From", required=False)
    last = DayField(label="To", required=False)


class WordsForm(forms.Form):
    """A list's filters. Each field is named after the argument that it gives to `Graph`."""

    words = forms.CharField(
        required=False, max_length=SEARCH_LENGTH, widget=forms.SearchInput, label="With the words"
    )

    def clean_words(self) -> str:
        words: str = self.cleaned_data["words"]
        try:
            named_query("events").bind({"words": words} if words else {})
        except NewskgError:
            raise forms.ValidationError(f"Give from 1 to {MAX_WORDS} words or phrases.") from None
        return words

    @property
    def filters(self) -> dict[str, str]:
        return {name: value for name, value in self.cleaned_data.items() if value}


class EventsForm(WordsForm):
    status = forms.ChoiceField(required=False, choices=[("", "Any"), *STATUSES.items()])

    def __init__(self, data: QueryDict, staff: bool) -> None:
        super().__init__(data)
        # To list a sentence under "Charge" would be to say so in our own words.
        kinds = sorted(EVENT_KINDS if staff else HARMLESS_KINDS)
        choices = [(kind, kind_words(kind).capitalize()) for kind in kinds]
        self.fields["kind"] = forms.ChoiceField(required=False, choices=[("", "Any"), *choices])


class StoriesForm(WordsForm):
    order = forms.ChoiceField(
        required=False, choices=[("", "Most articles first"), ("latest", "Latest first")]
    )


class ParametersField(forms.CharField):
    """A JSON object."""

    def clean(self, value: Any) -> dict[str, Any]:
        try:
            parameters = forms.JSONField(required=False).clean(super().clean(value)) or {}
        except (forms.ValidationError, RecursionError, ValueError):
            parameters = None
        if not isinstance(parameters, dict):
            raise forms.ValidationError('Give a JSON object, such as {"name": "Oslo", "limit": 5}.')
        return parameters


class ConsoleForm(forms.Form):
    query = MultilineField(widget=forms.Textarea({**CODE_ATTRS, "rows": 9, "wrap": "off"}))
    parameters = ParametersField(
        required=False,
        widget=forms.TextInput({**CODE_ATTRS, "placeholder": '{"name": "Oslo"}'}),
        help_text="JSON, for the query's $names. In an example, an entity may be given by name.",
    )
