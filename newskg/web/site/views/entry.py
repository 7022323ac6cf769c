"""Registering, logging in, and setting a password through a link from the staff."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.views import LoginView, PasswordResetConfirmView, RedirectURLMixin
from django.db import IntegrityError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse, reverse_lazy
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.generic import FormView

from newskg.web.accounts.audit import audit, pseudonym
from newskg.web.accounts.models import Account
from newskg.web.accounts.throttling import forgive
from newskg.web.site.forms import LoginForm, NewPasswordForm, RegistrationForm


class GuardedForm(FormView):
    """A form that is given the request, and whose tries may be throttled."""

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


class LogIn(GuardedForm, LoginView):
    form_class = LoginForm
    template_name = "site/login.html"


class Register(RedirectURLMixin, GuardedForm):
    form_class = RegistrationForm
    template_name = "site/register.html"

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


class NewPassword(PasswordResetConfirmView):
    form_class = NewPasswordForm
    template_name = "site/new_password.html"
    success_url = reverse_lazy("site:home")
    post_reset_login = True

    def get_user(self, uidb64: str) -> Account | None:
        """No link opens a staff account, even one that was made while it was a reader's."""
        account = super().get_user(uidb64)
        return None if account is None or account.is_staff else account

    def form_valid(self, form: NewPasswordForm) -> HttpResponse:
        response = super().form_valid(form)
        forgive(self.request, self.user.username)
        audit(self.request, "use password link", pseudonym(self.user.reader_id))
        messages.success(self.request, "Your password is set. Other devices are logged out.")
        return response
