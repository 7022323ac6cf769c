"""The forms for registering, logging in and managing an account."""

from typing import Any, ClassVar

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth import forms as auth
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from newskg.web.accounts.avatars import checked_avatar
from newskg.web.accounts.models import Account
from newskg.web.accounts.throttling import REGISTRATIONS, client_ip
from newskg.web.limits import AVATAR_BYTES

PASSWORD_HELP = "At least 8 characters. Not only digits, not a common password, not like your name."


class LoginForm(auth.AuthenticationForm):
    error_messages: ClassVar = auth.AuthenticationForm.error_messages | {
        "invalid_login": "That username and password do not match an account."
    }


class RegistrationForm(auth.BaseUserCreationForm):
    class Meta:
        model = Account
        fields = ("username", "nickname")
        field_classes: ClassVar = {"username": auth.UsernameField}
        labels: ClassVar = {"nickname": "Nickname (optional)"}
        help_texts: ClassVar = {
            "username": "For logging in: letters, digits and @ . + - _",
            "nickname": "What the site calls you.",
        }

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request
        _label_password_fields(self.fields["password1"], self.fields["password2"])

    def clean(self) -> dict[str, Any]:
        REGISTRATIONS.hit(client_ip(self.request))
        return super().clean()


class PasswordForm(auth.PasswordChangeForm):
    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request
        self.fields["old_password"].label = "Current password"
        self.fields["old_password"].widget.attrs.pop("autofocus")
        _label_password_fields(self.fields["new_password1"], self.fields["new_password2"])

    def clean_old_password(self) -> str:
        return _check_own_password(self.request, self.cleaned_data["old_password"])


class NewPasswordForm(auth.SetPasswordForm):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _label_password_fields(self.fields["new_password1"], self.fields["new_password2"])


class DeletionForm(forms.Form):
    password = forms.CharField(
        label="Your password, to confirm",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean_password(self) -> str:
        return _check_own_password(self.request, self.cleaned_data["password"])


class ProfileForm(forms.Form):
    nickname = Account._meta.get_field("nickname").formfield(help_text="What the site calls you.")
    avatar = forms.FileField(
        label="Picture",
        required=False,
        help_text=f"JPEG, PNG, WebP or GIF, up to {AVATAR_BYTES // 2**20} MB. Only you see it.",
        widget=forms.FileInput(
            {"accept": "image/jpeg,image/png,image/webp,image/gif", "data-most-bytes": AVATAR_BYTES}
        ),
    )
    remove_avatar = forms.BooleanField(label="Remove my picture", required=False)

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options | {"initial": {"nickname": request.user.nickname}})
        if not request.user.avatar:
            del self.fields["remove_avatar"]

    def clean_avatar(self) -> bytes | None:
        upload = self.cleaned_data["avatar"]
        return checked_avatar(upload) if upload else None

    def changes(self) -> dict[str, Any]:
        changes = {"nickname": self.cleaned_data["nickname"]}
        if self.cleaned_data["avatar"] or self.cleaned_data.get("remove_avatar"):
            changes["avatar"] = self.cleaned_data["avatar"]
        return changes


def _check_own_password(request: HttpRequest, password: str) -> str:
    """Check it as a log-in, so that the rate limits also stop guessing from a borrowed session."""
    if not authenticate(request, username=request.user.username, password=password):
        raise ValidationError("That is not your password.")
    return password


def _label_password_fields(password: forms.Field, again: forms.Field) -> None:
    password.help_text = PASSWORD_HELP
    again.label, again.help_text = f"{password.label} again", ""
