"""What a reader fills in."""

from typing import Any, ClassVar

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth import forms as auth
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from newskg.web.accounts.avatars import checked_avatar
from newskg.web.accounts.models import Account
from newskg.web.accounts.throttling import REGISTRATIONS, address
from newskg.web.limits import AVATAR_BYTES, SEARCH_LENGTH
from newskg.web.runtime import live_feed
from newskg.web.site.topics import matching
from recommend.feed.request import MOST_TOPICS
from recommend.feed.topics import Topic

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
        _reword(self.fields["password1"], self.fields["password2"])

    def clean(self) -> dict[str, Any]:
        REGISTRATIONS.spend(address(self.request))
        return super().clean()


class PasswordForm(auth.PasswordChangeForm):
    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request
        self.fields["old_password"].label = "Current password"
        self.fields["old_password"].widget.attrs.pop("autofocus")
        _reword(self.fields["new_password1"], self.fields["new_password2"])

    def clean_old_password(self) -> str:
        return _own_password(self.request, self.cleaned_data["old_password"])


class NewPasswordForm(auth.SetPasswordForm):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _reword(self.fields["new_password1"], self.fields["new_password2"])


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
        return _own_password(self.request, self.cleaned_data["password"])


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


class TopicsField(forms.Field):
    """Any topics of the graph, since those on offer change with the news."""

    widget = forms.CheckboxSelectMultiple

    def clean(self, value: list[str] | None) -> list[str]:
        ids = list(dict.fromkeys(value or ()))
        if len(ids) > MOST_TOPICS:
            raise ValidationError(f"You can follow up to {MOST_TOPICS} topics.")
        return [topic.id for topic in live_feed().named_topics(ids)]


class TopicsForm(forms.Form):
    """A name that is left in the box is followed if it is plain who is meant, or else offered."""

    topics = TopicsField(required=False)
    name = forms.CharField(required=False, max_length=SEARCH_LENGTH)

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self._followed = set(request.user.topics)
        self.matches: list[Topic] = []
        self.added: Topic | None = None
        self.is_settled = True

    def clean(self) -> dict[str, Any]:
        if self.errors or not self.cleaned_data["name"]:
            return self.cleaned_data
        ticked = self.cleaned_data["topics"]
        self.matches, exact = matching(self.cleaned_data["name"])
        # A reader who has ticked or unticked one of the matches has said what they meant.
        if self._followed.symmetric_difference(ticked).isdisjoint(t.id for t in self.matches):
            self.added, self.is_settled = exact, exact is not None
        if self.added:
            self.cleaned_data["topics"] = self.fields["topics"].clean([*ticked, self.added.id])
        return self.cleaned_data


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=SEARCH_LENGTH)


def _own_password(request: HttpRequest, password: str) -> str:
    """Checked as a log-in is, so that a borrowed session cannot guess without limit."""
    if not authenticate(request, username=request.user.username, password=password):
        raise ValidationError("That is not your password.")
    return password


def _reword(password: forms.Field, again: forms.Field) -> None:
    password.help_text = PASSWORD_HELP
    again.label, again.help_text = f"{password.label} again", ""
