"""MERGED: write one docstring.

Closing addresses to all but staff, and whose visits are logged.

API keys. Only their hashes are stored.

Making an administrator, password links, and exporting all that is known of an account.
"""

import hashlib
import secrets
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from django.contrib.auth.decorators import login_required
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, connection
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse
from django.utils.http import urlsafe_base64_encode

from newsdata.errors import NewskgError, unknown
from newskg.visibility import published_articles
from newskg.web import runtime
from newskg.web.accounts.audit import audit
from newskg.web.accounts.models import Account, ApiKey


def staff_only(*patterns: URLPattern) -> list[URLPattern]:
    """A visitor is asked to log in, and a reader is refused. No view has to remember to check."""
    return [URLPattern(p.pattern, _guarded(p.callback), p.default_args, p.name) for p in patterns]


def _guarded(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, **arguments)

    return guarded


def recorded_reader(request: HttpRequest) -> str | None:
    """The id under which this visit is logged. Staff open articles to check them, which says
    nothing about what readers like, so their visits are logged no more than a visitor's."""
    user = request.user
    return user.reader_id if user.is_authenticated and not user.is_staff else None


# Each allows all that those before it allow.
SCOPES = ("feed", "graph", "edit")
LONGEST_NAME = 100


class KeyGrant(NamedTuple):
    name: str
    scope: str

    def allows(self, scope: str) -> bool:
        return SCOPES.index(self.scope) >= SCOPES.index(scope)


def create_key(name: str, scope: str = "feed") -> str:
    """Make a key and return it. It cannot be shown again."""
    if scope not in SCOPES:
        raise unknown("scope", scope, SCOPES)
    name = name.strip()
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise NewskgError(f"A key's name is 1 to {LONGEST_NAME} printable characters.")
    token = f"nkg_{secrets.token_urlsafe(32)}"
    try:
        ApiKey.objects.create(name=name, scope=scope, digest=_digest(token))
    except IntegrityError:
        raise NewskgError(
            f"There is already a key named '{name}'. Choose another name, or end that one with "
            "`newskg revoke-key`."
        ) from None
    audit(None, "create key", f"{name} ({scope})")
    return token


def list_keys() -> list[dict]:
    return list(ApiKey.objects.values("name", "scope", "created_at"))


def revoke_key(name: str) -> None:
    names = list(ApiKey.objects.values_list("name", flat=True))
    if name not in names:
        raise unknown("key", name, names)
    ApiKey.objects.filter(name=name).delete()
    audit(None, "revoke key", name)


def find_key(token: str) -> KeyGrant | None:
    """Looked up for each request, so a revoked key stops at once. The ORM would cost far more."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT name, scope FROM {ApiKey._meta.db_table} WHERE digest = %s", [_digest(token)]
        )
        rows = cursor.fetchall()
    return KeyGrant(*rows[0]) if rows else None


def _digest(token: str) -> str:
    # A key is 256 random bits, so unlike a password it needs no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()


def create_admin(name: str, password: str, reset: bool = False) -> Account:
    """A staff account. `reset` gives one that exists this password, and logs it out everywhere."""
    account = admin_named(name, reset)
    try:
        validate_password(password, account)
    except ValidationError as error:
        raise NewskgError(" ".join(error.messages)) from None
    action = "reset admin" if account.pk else "create admin"
    account.is_staff = True
    account.set_password(password)
    account.save()
    audit(None, action, account.username)
    return account


def admin_named(name: str, reset: bool) -> Account:
    """The account that `create_admin` would save, or why it would not."""
    username = Account.normalize_username(name.strip())
    try:
        Account._meta.get_field("username").clean(username, None)
    except ValidationError:
        raise NewskgError("A name is 1 to 150 letters, digits and @ . + - _ signs.") from None
    account = Account.objects.filter(username=username).first()
    if account and not reset:
        raise NewskgError(
            f"There is already an account named '{username}'. Choose another name, or add "
            "--reset to make it staff with a new password."
        )
    return account or Account(username=username)


def password_path(account: Account) -> str:
    """Where a reader can set a new password. Nothing is stored: the token is signed, and stops
    working when it expires, or when the account's password or latest log-in changes."""
    number = urlsafe_base64_encode(str(account.pk).encode())
    return reverse("site:new_password", args=[number, default_token_generator.make_token(account)])


def export_account(account: Account) -> dict[str, Any]:
    """The account, without its password's hash, and what its reader was shown and clicked.

    Each id has its headline or name beside it, or None if the article or topic is gone.
    """
    fields = ("username", "nickname", "topics", "reader_id", "date_joined", "last_login")
    picture = account.avatar and f"data:image/webp;base64,{b64encode(account.avatar).decode()}"
    named = [runtime.live_feed().named_topics([topic]) for topic in account.topics]
    profile = {name: getattr(account, name) for name in fields}
    profile |= {"topic_names": [found[0].name if found else None for found in named]}
    data = runtime.workspace().articles.reader_data(account.reader_id)
    return {"account": profile | {"avatar": picture}, **_with_headlines(data)}


def _with_headlines(data: dict[str, Any]) -> dict[str, Any]:
    ids = {*data["history"], *(id for listed in data["impressions"] for id in listed["shown"])}
    # An article may have been put back under embargo since it was shown.
    articles = published_articles(runtime.workspace().storage, ids)
    headline = {id: article.headline for id, article in articles.items()}.get
    return data | {
        "history_headlines": [headline(id) for id in data["history"]],
        "clicks": [click | {"headline": headline(click["article_id"])} for click in data["clicks"]],
        "impressions": [
            listed | {"headlines": [headline(id) for id in listed["shown"]]}
            for listed in data["impressions"]
        ],
    }
