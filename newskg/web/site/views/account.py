"""A reader's own pages.

None takes an id, so none can show another reader. The browser stores none, so Back shows none
after logging out.
"""

from typing import Any

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.contrib.auth.mixins import LoginRequiredMixin
from django.contrib.auth.views import PasswordChangeView, RedirectURLMixin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from newskg.web.accounts.access import export_account
from newskg.web.accounts.models import Account
from newskg.web.runtime import live_feed
from newskg.web.site import topics
from newskg.web.site.forms import DeletionForm, PasswordForm, ProfileForm, TopicsForm
from newskg.web.site.paging import PAGE_LENGTH
from newskg.web.site.teasers import already_read
from newskg.web.site.views.entry import GuardedForm


class Profile(LoginRequiredMixin, GuardedForm):
    form_class = ProfileForm
    template_name = "site/account/profile.html"

    def form_valid(self, form: ProfileForm) -> HttpResponse:
        _update(self.request, **form.changes())
        messages.success(self.request, "Your profile is saved.")
        return redirect("site:account")


class Password(GuardedForm, PasswordChangeView):
    form_class = PasswordForm
    template_name = "site/account/password.html"
    success_url = reverse_lazy("site:password")

    def form_valid(self, form: PasswordForm) -> HttpResponse:
        messages.success(self.request, "Your password is changed. Other devices are logged out.")
        return super().form_valid(form)


class Data(LoginRequiredMixin, GuardedForm):
    form_class = DeletionForm
    template_name = "site/account/data.html"

    def form_valid(self, form: DeletionForm) -> HttpResponse:
        live_feed().forget(self.request.user.reader_id)
        logout(self.request)
        messages.success(self.request, "Your account and your reading history are deleted.")
        return redirect("site:home")


@login_required
@require_safe
@never_cache
def export(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        export_account(request.user),
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={"Content-Disposition": content_disposition_header(True, "my-data.json")},
    )


@login_required
@require_safe
@never_cache
def history(request: HttpRequest) -> HttpResponse:
    reads = live_feed().history(request.user.reader_id)
    page = Paginator(reads, PAGE_LENGTH).get_page(request.GET.get("page"))
    context = {"page": page, "teasers": already_read(page.object_list)}
    return render(request, "site/history.html", context)


class Topics(LoginRequiredMixin, RedirectURLMixin, GuardedForm):
    form_class = TopicsForm
    template_name = "site/account/topics.html"
    next_page = "site:home"

    def form_valid(self, form: TopicsForm) -> HttpResponse:
        if "find" not in self.request.POST:
            _update(self.request, topics=form.cleaned_data["topics"])
            if form.is_settled:
                added = f" You follow {form.added.name}." if form.added else ""
                messages.success(self.request, f"Your topics are saved.{added}")
                return super().form_valid(form)
        return self.render_to_response(self.get_context_data(form=form))

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        context = super().get_context_data(**context)
        form, sent = context["form"], self.request.POST
        ticked = sent.getlist("topics") if form.is_bound else self.request.user.topics
        return context | {
            "ticked": ticked,
            "groups": topics.on_offer(ticked, form.matches),
            "unsettled": form.is_valid() and "find" not in sent,
            "onwards": self.get_success_url(),
        }


def _update(request: HttpRequest, **fields: Any) -> None:
    """Unlike `save`, this cannot bring back an account that was deleted a moment ago."""
    Account.objects.filter(pk=request.user.pk).update(**fields)
