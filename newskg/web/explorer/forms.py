"""The forms of the timeline and of the Cypher console."""

from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from newskg.web.explorer.entity import FIRST_DAY, LAST_DAY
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
