"""The desk's Rules page, and its preview of a sample reader's feed."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from newsdata.errors import NewskgError
from newskg.web.accounts.audit import audited_add_rule, audited_delete_rule
from newskg.web.desk.rule_forms import PreviewForm, RuleForm
from newskg.web.runtime import live_feed, workspace
from newskg.web.site.feedback import with_targets

# What each part of a score measures, in an editor's words.
PART_MEANINGS = {
    "text": "How like the reader's reads its text is",
    "graph": "Names shared with the reader's reads",
    "ties": "Relations to names in the reader's reads",
    "story": "A story that the reader follows",
    "event": "An event that the reader has read about",
    "category": "How much the reader reads its section",
    "readers": "What similar readers read",
    "trend": "How much it was read lately",
    "fresh": "How new it is",
    "appeal": "Its appeal to readers in general",
    "other": "The rest of the model's score",
    "click rate": "Its clicks, against those expected in its positions",
    "passed over": "The reader saw it and did not open it",
    "topic": "A topic that the reader follows",
    "rule": "An editor's rule",
    "feedback": "The reader asked for less like it",
}


@require_http_methods(["GET", "HEAD", "POST"])
def rule_list(request: HttpRequest) -> HttpResponse:
    sent = request.POST if request.method == "POST" else None
    form = RuleForm(sent, initial={"target": request.GET.get("article")})
    if form.is_valid():
        try:
            rule = audited_add_rule(request, **form.values())
        except NewskgError as error:
            form.add_error(None, error.for_web)
        else:
            messages.success(request, f"Rule {rule.id} is added.")
            return redirect("desk:rules")
    rules = with_targets(workspace().feed.rules.list(), scheduled=True)
    context = {"form": form, "rules": rules, "now": timezone.now()}
    return render(request, "desk/rules.html", context, status=400 if form.errors else 200)


@require_POST
def delete_rule(request: HttpRequest, id: int) -> HttpResponse:
    try:
        audited_delete_rule(request, id)
    except NewskgError as error:
        messages.error(request, error.for_web)
    else:
        messages.success(request, f"Rule {id} is deleted.")
    return redirect("desk:rules")


@require_safe
def preview(request: HttpRequest) -> HttpResponse:
    form = PreviewForm(request.GET)
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        context["preview"] = shown = live_feed().preview(**form.cleaned_data)
        parts = shown.explanation.parts if shown.explanation else {}
        context["parts"] = [(PART_MEANINGS.get(name, name), part) for name, part in parts.items()]
        context["asked"] = workspace().articles.get(form.cleaned_data["article_id"] or "")
    return render(request, "desk/preview.html", context, status=400 if form.errors else 200)
