"""`{% load newspaper %}`: the masthead, navigation links, entities' names, fields and dates."""

from datetime import datetime, timedelta
from typing import Any

from django import template
from django.conf import settings
from django.forms import BoundField
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.text import capfirst

from newskg.namesakes import Namesakes, namesakes
from newskg.web.runtime import workspace
from newskg.web.site.articles import shortened

SECTIONS_SHOWN = 9
NEVER_RETURNED_TO = ("site:home", "site:more", "accounts:new_password")
CONTROLS = {"checkbox": "form-check-input", "select": "form-select"}

register = template.Library()
register.filter(shortened)


@register.simple_tag
def site_name() -> str:
    return settings.SERVING.name


@register.simple_tag
def site_notice() -> str:
    return settings.SERVING.notice or ""


@register.inclusion_tag("site/parts/masthead.html", takes_context=True)
def masthead(context: template.Context) -> dict[str, Any]:
    sections = list(workspace().articles.categories())
    return {
        "request": context["request"],
        "user": context["user"],
        "sections": sections[:SECTIONS_SHOWN],
        "more_sections": len(sections) > SECTIONS_SHOWN,
    }


@register.simple_tag(takes_context=True)
def nav_link(
    context: template.Context, label: str, view: str, *args: str, whole_app: bool = False
) -> str:
    """A link with `aria-current` while its page is open, or with `whole_app` any of its app's."""
    address, here = reverse(view, args=args), context["request"].resolver_match
    if here and (here.view_name, tuple(here.kwargs.values())) == (view, args):
        return format_html('<a href="{}" aria-current="page">{}</a>', address, label)
    if here and whole_app and view.startswith(f"{here.namespace}:"):
        return format_html('<a href="{}" aria-current="true">{}</a>', address, label)
    return format_html('<a href="{}">{}</a>', address, label)


@register.simple_tag(takes_context=True)
def next_query(context: template.Context) -> str:
    """The `?next=` for a log-in or registration link, which brings the reader back here."""
    request = context["request"]
    here = request.resolver_match.view_name if request.resolver_match else ""
    if here in ("accounts:login", "accounts:register"):
        place = request.GET.get("next")
    else:
        returns = request.method == "GET" and here not in NEVER_RETURNED_TO
        place = request.get_full_path() if returns else None
    return f"?{urlencode({'next': place})}" if place else ""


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


@register.simple_tag(takes_context=True)
def label(context: template.Context, entity_id: str, name: str) -> str:
    """An entity's name as plain text, with what tells it from its namesakes."""
    return _namesakes(context).label(entity_id, name)


@register.simple_tag(takes_context=True)
def qualifier(context: template.Context, entity_id: str) -> str:
    """Markup to follow an entity's name: what tells it from its namesakes, if it has any."""
    words = _namesakes(context).qualifier(entity_id)
    return format_html(' <small class="qualifier">({})</small>', words) if words else ""


def _namesakes(context: template.Context) -> Namesakes:
    """Looked up once for each request, because a page has hundreds of names."""
    request = context["request"]
    if not hasattr(request, "namesakes"):
        request.namesakes = namesakes(workspace().storage)
    return request.namesakes


@register.filter
def when(moment: datetime) -> str:
    """A <time> element: "3 hours ago" for the last day, and otherwise the date."""
    age, local = timezone.now() - moment, timezone.localtime(moment)
    if timedelta(0) <= age < timedelta(days=1):
        hours, minutes = divmod(age.seconds // 60, 60)
        recent = f"{minutes} min ago" if minutes else "Just now"
        words = f"{hours} hour{'s' * (hours > 1)} ago" if hours else recent
    else:
        words = date_format(local, "j M Y")
    exact = date_format(local, "j F Y, H:i T")
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), exact, words)
