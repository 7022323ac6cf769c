"""Registering, logging in, and a reader's pages for their profile, password and data.

No account page takes an id, so none can show another reader. The browser is told not to cache them,
so Back does not show one after logging out.
"""

from base64 import b64encode
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_required
from django.contrib.auth.mixins import LoginRequiredMixin
from django.contrib.auth.views import (
    LoginView,
    PasswordChangeView,
    PasswordResetConfirmView,
    RedirectURLMixin,
)
from django.db import IntegrityError
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse, reverse_lazy
from django.utils.decorators import method_decorator
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django.views.generic import FormView

from newskg.visibility import published_articles
from newskg.web.accounts.audit import audit, pseudonym
from newskg.web.accounts.forms import (
    DeletionForm,
    LoginForm,
    NewPasswordForm,
    PasswordForm,
    ProfileForm,
    RegistrationForm,
)
from newskg.web.accounts.models import Account
from newskg.web.accounts.throttling import clear_login_limits
from newskg.web.runtime import live_feed, workspace
from newskg.web.site.feedback import with_targets


class RequestFormView(FormView):
    """Passes the request to its form, is never cached, and answers 429 at a rate limit."""

    @method_decorator(never_cache)
    def dispatch(self, request: HttpRequest) -> HttpResponse:
        return super().dispatch(request)

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"request": self.request}

    def form_invalid(self, form: BaseForm) -> HttpResponse:
        response = super().form_invalid(form)
        if any(form.has_error(field, "throttled") for field in form.errors):
            response.status_code = 429
        return response

    def update_account(self, **fields: Any) -> None:
        """Unlike `save`, this cannot bring back an account that was deleted a moment ago."""
        Account.objects.filter(pk=self.request.user.pk).update(**fields)


class LogInView(RequestFormView, LoginView):
    form_class = LoginForm
    template_name = "accounts/login.html"


class RegisterView(RedirectURLMixin, RequestFormView):
    form_class = RegistrationForm
    template_name = "accounts/register.html"

    def dispatch(self, request: HttpRequest) -> HttpResponse:
        return redirect("site:home") if request.user.is_authenticated else super().dispatch(request)

    def form_valid(self, form: RegistrationForm) -> HttpResponse:
        try:
            account = form.save()
        except IntegrityError:
            # Two people asked for the name at once, and both passed the check that it is free.
            form.add_error("username", "That name is taken.")
            return self.form_invalid(form)
        login(self.request, account)
        messages.success(self.request, f"Welcome, {account.display_name}.")
        # After choosing topics, the reader goes back to where they were.
        place = self.get_redirect_url()
        return redirect(reverse("site:topics", query={"next": place} if place else None))


class NewPasswordView(PasswordResetConfirmView):
    """Sets a password through a one-time link that staff made at the desk."""

    form_class = NewPasswordForm
    template_name = "accounts/new_password.html"
    success_url = reverse_lazy("site:home")
    post_reset_login = True

    def get_user(self, uidb64: str) -> Account | None:
        """No link opens a staff account, even a link made before the account became staff."""
        account = super().get_user(uidb64)
        return None if account is None or account.is_staff else account

    def form_valid(self, form: NewPasswordForm) -> HttpResponse:
        response = super().form_valid(form)
        clear_login_limits(self.request, self.user.username)
        audit(self.request, "use password link", pseudonym(self.user.reader_id))
        messages.success(self.request, "Your password is set. Other devices are logged out.")
        return response


class ProfileView(LoginRequiredMixin, RequestFormView):
    form_class = ProfileForm
    template_name = "accounts/profile.html"

    def form_valid(self, form: ProfileForm) -> HttpResponse:
        self.update_account(**form.changes())
        messages.success(self.request, "Your profile is saved.")
        return redirect("accounts:account")


class PasswordView(RequestFormView, PasswordChangeView):
    form_class = PasswordForm
    template_name = "accounts/password.html"
    success_url = reverse_lazy("accounts:password")

    def form_valid(self, form: PasswordForm) -> HttpResponse:
        messages.success(self.request, "Your password is changed. Other devices are logged out.")
        return super().form_valid(form)


class DataView(LoginRequiredMixin, RequestFormView):
    """Offers the download of a reader's data, and deletes the account."""

    form_class = DeletionForm
    template_name = "accounts/data.html"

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
        _export_account(request.user),
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={"Content-Disposition": content_disposition_header(True, "my-data.json")},
    )


@require_safe
def avatar(request: HttpRequest) -> HttpResponse:
    """The picture of whoever is logged in."""
    if not (picture := getattr(request.user, "avatar", None)):
        raise Http404
    return HttpResponse(bytes(picture), content_type="image/webp")


def _export_account(account: Account) -> dict[str, Any]:
    """The account, without its password hash, and its reader's impressions and clicks.

    Each id has its headline or name beside it, or None if the article or topic is gone.
    """
    fields = ("username", "nickname", "topics", "reader_id", "date_joined", "last_login")
    picture = account.avatar and f"data:image/webp;base64,{b64encode(account.avatar).decode()}"
    named = [live_feed().named_topics([topic]) for topic in account.topics]
    profile = {name: getattr(account, name) for name in fields}
    profile |= {"topic_names": [found[0].name if found else None for found in named]}
    data = workspace().articles.reader_data(account.reader_id)
    given = with_targets(workspace().feed.feedback.list(account.reader_id))
    names = {each.id: target.name for each, target in given}
    data["feedback"] = [each | {"name": names.get(each["id"])} for each in data["feedback"]]
    return {"account": profile | {"avatar": picture}, **_with_headlines(data)}


def _with_headlines(data: dict[str, Any]) -> dict[str, Any]:
    ids = {*data["history"], *(id for listed in data["impressions"] for id in listed["shown"])}
    # An article may have been put back under embargo since it was shown.
    articles = published_articles(workspace().storage, ids)
    headline = {id: article.headline for id, article in articles.items()}.get
    return data | {
        "history_headlines": [headline(id) for id in data["history"]],
        "clicks": [click | {"headline": headline(click["article_id"])} for click in data["clicks"]],
        "impressions": [
            listed | {"headlines": [headline(id) for id in listed["shown"]]}
            for listed in data["impressions"]
        ],
    }
