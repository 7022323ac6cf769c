"""`{% load newspaper %}`: the masthead, and how fields, dates and names are printed."""

from typing import Any

from django import template
from django.conf import settings
from django.forms import BoundField
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from newskg.web.runtime import workspace

SECTIONS_SHOWN = 8
CONTROLS = {"checkbox": "form-check-input", "select": "form-select"}

register = template.Library()


@register.simple_tag
def site_name() -> str:
    return settings.SITE_NAME


@register.inclusion_tag("site/parts/masthead.html", takes_context=True)
def masthead(context: template.Context) -> dict[str, Any]:
    largest = sorted(workspace().articles.categories(), key=lambda row: -row[1])
    return {
        "request": context["request"],
        "user": context["user"],
        "sections": [name for name, _ in largest[:SECTIONS_SHOWN]],
        "more_sections": len(largest) > SECTIONS_SHOWN,
    }


@register.simple_tag(takes_context=True)
def nav_link(
    context: template.Context, label: str, view: str, *args: str, whole_app: bool = False
) -> str:
    """A link that is marked while its page, or with `whole_app` any page of its app, is open."""
    address, here = reverse(view, args=args), context["request"].resolver_match
    if here and (here.view_name, tuple(here.kwargs.values())) == (view, args):
        return format_html('<a href="{}" aria-current="page">{}</a>', address, label)
    if here and whole_app and view.startswith(f"{here.namespace}:"):
        return format_html('<a href="{}" aria-current="true">{}</a>', address, label)
    return format_html('<a href="{}">{}</a>', address, label)


@register.filter
def styled(field: BoundField) -> str:
    """A form's control, with Bootstrap's class for its kind."""
    classes = [
        CONTROLS.get(field.widget_type, "form-control"),
        field.field.widget.attrs.get("class"),
        field.errors and "is-invalid",
    ]
    return field.as_widget(attrs={"class": " ".join(filter(None, classes))})


@register.filter
def section_name(category: str) -> str:
    return capfirst(category.replace("_", " "))
