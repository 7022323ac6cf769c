"""What the explorer's pages are asked."""

from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from newskg.web.explorer.timeline import FIRST_DAY, LAST_DAY
from newskg.web.inputs import Lines

CODE = {"class": "code", "spellcheck": "false", "autocapitalize": "off", "autocomplete": "off"}


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"})
    default_validators = (MinValueValidator(FIRST_DAY), MaxValueValidator(LAST_DAY))


class PeriodForm(forms.Form):
    first = Day(label="From", required=False)
    last = Day(label="To", required=False)


class Parameters(forms.CharField):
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
    query = Lines(widget=forms.Textarea({**CODE, "rows": 9, "wrap": "off"}))
    parameters = Parameters(
        required=False,
        widget=forms.TextInput({**CODE, "placeholder": '{"name": "Oslo"}'}),
        help_text="JSON, for the query's $names. In an example, an entity may be given by name.",
    )
