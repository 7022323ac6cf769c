"""A reader's "Less like this" and mutes: the page that lists them, and giving and undoing one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from newsdata.errors import NewskgError
from newsdata.sql.rules import TARGETS, Instruction
from newskg.web.runtime import live_feed, workspace
from newskg.web.site import topics
from newskg.web.site.forms import search_text

NAMES_OFFERED = 8
SAVED = {
    "less": "That article is hidden from your lists, and you will see fewer like it.",
    "mute": "Muted. Its articles are no longer recommended to you.",
}


class Target(NamedTuple):
    """What a rule or feedback is about. An article or an entity that is gone has no name."""

    name: str | None
    url: str | None = None


def with_targets(
    instructions: Sequence[Instruction], scheduled: bool = False
) -> list[tuple[Instruction, Target]]:
    """With `scheduled`, articles that are not yet published are named too."""
    found = workspace().articles.many(each.article_id for each in instructions if each.article_id)
    articles = {article.id: article for article in found if scheduled or not article.scheduled}

    def target(each: Instruction) -> Target:
        if each.category:
            return Target(each.category)
        if article := articles.get(each.article_id or ""):
            return Target(article.headline, reverse("site:article", args=[article.id]))
        for topic in live_feed().named_topics([each.entity_id] if each.entity_id else []):
            return Target(topic.name, reverse("explorer:entity", args=[topic.id]))
        return Target(None)

    return [(each, target(each)) for each in instructions]


@login_required
@require_safe
@never_cache
def feedback_page(request: HttpRequest) -> HttpResponse:
    given, query = workspace().feed.feedback.list(request.user.reader_id), search_text(request)
    context: dict[str, Any] = {"given": with_targets(given), "query": query}
    sections, names = list(workspace().articles.categories()), []
    article = workspace().articles.get(request.GET.get("article", ""))
    if query:
        names = [(topic.id, topic.name) for topic in topics.search(query)]
    elif article and not article.scheduled:
        context["article"] = article
        names = [(row["id"], row["name"]) for row in topics.entities_of(article.id)[:NAMES_OFFERED]]
        sections = [article.category] if article.category else []
    muted = {(each.entity_id or each.category or "").casefold() for each in given}
    context["names"] = [(id, name) for id, name in names if id not in muted]
    context["sections"] = [name for name in sections if name.casefold() not in muted]
    return render(request, "site/feedback.html", context)


@login_required(redirect_field_name=None)
@require_POST
def give(request: HttpRequest) -> HttpResponse:
    target = {name: request.POST[name] for name in TARGETS if name in request.POST}
    action = "less" if "article_id" in target else "mute"
    try:
        given = workspace().feed.feedback.add(request.user.reader_id, action, **target)
    except NewskgError as error:
        messages.error(request, error.for_web)
        return redirect("site:feedback")
    messages.success(request, SAVED[action])
    # The page then offers to mute the article's section and names.
    about = given.article_id or request.POST.get("about")
    return redirect(reverse("site:feedback", query={"article": about} if about else None))


@login_required(redirect_field_name=None)
@require_POST
def undo(request: HttpRequest, id: int) -> HttpResponse:
    try:
        workspace().feed.feedback.delete(request.user.reader_id, id)
    except NewskgError as error:
        messages.error(request, error.for_web)
    else:
        messages.success(request, "That is undone.")
    return redirect("site:feedback")
