"""Django's tables. Articles, impressions and clicks are not here, but in the catalogue."""

import hashlib
import re
import secrets
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from newskg.web.storage import ACCOUNTS

# The ids of the site's accounts. The API refuses this form, so its readers never collide with them.
READER_ID = re.compile("site-[0-9a-f]{24}")


def new_reader_id() -> str:
    """A random id, so that nobody can register as a reader of an imported log, or guess an id."""
    return f"site-{secrets.token_hex(12)}"


class AccountManager(BaseUserManager):
    def get_by_natural_key(self, username: str) -> "Account":
        return self.get(username=Account.normalize_username(username))

    def create_user(self, username: str, password: str | None = None, **fields: Any) -> "Account":
        account = self.model(username=username, **fields)
        account.set_password(password)
        account.save()
        return account


class Account(AbstractBaseUser):
    """A reader of the site, or a member of staff. No table has a foreign key to this one."""

    username = models.CharField(
        max_length=150,
        unique=True,
        validators=[UnicodeUsernameValidator()],
        error_messages={"unique": "That name is taken."},
    )
    nickname = models.CharField(max_length=60, blank=True)
    avatar = models.BinaryField(null=True)
    topics = models.JSONField(default=list, blank=True)
    reader_id = models.CharField(max_length=64, unique=True, default=new_reader_id, editable=False)
    is_staff = models.BooleanField(default=False)
    date_joined = models.DateTimeField(default=timezone.now)

    objects = AccountManager()

    USERNAME_FIELD = "username"

    class Meta:
        db_table = ACCOUNTS

    @classmethod
    def normalize_username(cls, username: str) -> str:
        """Lower case, since phones capitalise the first letter and `Ada` must not imitate `ada`."""
        return (super().normalize_username(username) or "").lower()

    def save(self, **options: Any) -> None:
        self.username = self.normalize_username(self.username)
        super().save(**options)

    @property
    def display_name(self) -> str:
        return self.nickname or self.username

    @property
    def avatar_url(self) -> str | None:
        """The URL has no id, so nobody can ask for another reader's picture. `v` busts caches."""
        if not self.avatar:
            return None
        return f"{reverse('accounts:avatar')}?v={hashlib.sha256(self.avatar).hexdigest()[:12]}"


class ApiKey(models.Model):
    name = models.CharField(max_length=100, unique=True)
    scope = models.CharField(max_length=10)
    digest = models.CharField(max_length=64, unique=True)
    origins = models.TextField(default="")
    """Of a public key: the origins that it is answered for, with spaces between them."""
    public_token = models.CharField(max_length=64, default="")
    """Of a public key: the key itself. It is no secret, so the desk can show it again."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "newskg_api_keys"
        ordering: ClassVar = ["name"]


class AuditEntry(models.Model):
    """Who changed what. `actor` is text, so an entry outlives the account or key that made it."""

    time = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=160)
    action = models.CharField(max_length=100)
    subject = models.TextField()

    class Meta:
        db_table = "newskg_audit"
        ordering: ClassVar = ["-id"]

    @property
    def short_subject(self) -> str:
        """The subject as it reads after the action: "add rule" and "rule 1" make "add rule 1"."""
        noun = self.action.rpartition(" ")[2]
        return self.subject.removeprefix(f"{noun} ") if noun in ("rule", "reader") else self.subject


class Draft(models.Model):
    """An article that staff are still writing. The catalogue gets it only when it is published."""

    id = models.CharField(max_length=64, primary_key=True)
    values = models.JSONField()
    """The text of each field of the desk's form."""
    saved_by = models.CharField(max_length=150)
    saved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "newskg_drafts"
        ordering: ClassVar = ["-saved_at"]

    @property
    def headline(self) -> str:
        return str(self.values["title"] or self.values["body"] or "Untitled")
