"""Who may get in: staff-only URLs, staff accounts, password links and API keys."""

import hashlib
import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any, NamedTuple

from django.contrib.auth.decorators import login_required
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, connection
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse
from django.utils.http import urlsafe_base64_encode

from newsdata.errors import NewskgError, unknown
from newsdata.fetching.urls import FetchError, parse_url
from newskg.web.accounts.audit import audit
from newskg.web.accounts.models import Account, ApiKey

# The scopes of secret keys. Each scope includes the ones before it.
SCOPES = ("feed", "graph", "edit")
# The scope of a key that may sit in a page. It works only where an endpoint names it.
PUBLIC = "public"
LONGEST_KEY_NAME = 100
MOST_ORIGINS = 20


class KeyGrant(NamedTuple):
    """The name and scope of the API key that a request was sent with."""

    name: str
    scope: str
    origins: tuple[str, ...] = ()

    @property
    def public(self) -> bool:
        return self.scope == PUBLIC

    def allows(self, scope: str) -> bool:
        if PUBLIC in (scope, self.scope):
            return scope == self.scope
        return SCOPES.index(self.scope) >= SCOPES.index(scope)


def staff_only(*patterns: URLPattern) -> list[URLPattern]:
    """Restrict URL patterns to staff, so that no view has to remember the check.

    A visitor is asked to log in, and a reader is refused.
    """
    return [
        URLPattern(p.pattern, _require_staff(p.callback), p.default_args, p.name) for p in patterns
    ]


def create_admin(name: str, password: str, reset: bool = False) -> Account:
    """Create a staff account.

    With `reset`, an existing account becomes staff, gets this password, and is logged out
    everywhere.
    """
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
    """The account that `create_admin` would save. Raises if the name is invalid or taken."""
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
    """The path of a one-time link for setting a new password.

    Nothing is stored: the token is signed. It stops working when it expires, when the password
    changes, or when the reader logs in.
    """
    number = urlsafe_base64_encode(str(account.pk).encode())
    return reverse(
        "accounts:new_password", args=[number, default_token_generator.make_token(account)]
    )


def create_key(
    name: str, scope: str = "feed", origins: Sequence[str] = (), by: HttpRequest | None = None
) -> str:
    """Make an API key and return it. Of a secret key, only the hash is stored."""
    if scope not in (*SCOPES, PUBLIC):
        raise unknown("scope", scope, (*SCOPES, PUBLIC))
    allowed = " ".join(_checked_origins(scope, origins))
    name = name.strip()
    if not name or len(name) > LONGEST_KEY_NAME or not name.isprintable():
        raise NewskgError(f"A key's name is 1 to {LONGEST_KEY_NAME} printable characters.")
    token = f"nkg_{'public_' * (scope == PUBLIC)}{secrets.token_urlsafe(32)}"
    shown = token if scope == PUBLIC else ""
    try:
        ApiKey.objects.create(
            name=name, scope=scope, digest=_digest(token), origins=allowed, public_token=shown
        )
    except IntegrityError:
        raise NewskgError(
            f"There is already a key named '{name}'. Choose another name.",
            terminal="Or end that one with `newskg revoke-key`.",
        ) from None
    audit(by, "create key", f"{name} ({scope}) {allowed}".strip())
    return token


def list_keys() -> list[dict]:
    return list(ApiKey.objects.values("name", "scope", "created_at", "origins"))


def public_keys() -> QuerySet[ApiKey]:
    return ApiKey.objects.filter(scope=PUBLIC)


def public_origins() -> set[str]:
    return set(" ".join(public_keys().values_list("origins", flat=True)).split())


def revoke_key(name: str, by: HttpRequest | None = None) -> None:
    names = list(ApiKey.objects.values_list("name", flat=True))
    if name not in names:
        raise unknown("key", name, names)
    ApiKey.objects.filter(name=name).delete()
    audit(by, "revoke key", name)


def find_key(token: str) -> KeyGrant | None:
    """Look up an API key, on every request, so that a revoked key stops working at once.

    This uses plain SQL because the ORM is far slower.
    """
    with connection.cursor() as cursor:
        query = f"SELECT name, scope, origins FROM {ApiKey._meta.db_table} WHERE digest = %s"
        cursor.execute(query, [_digest(token)])
        rows = cursor.fetchall()
    return next((KeyGrant(name, scope, tuple(text.split())) for name, scope, text in rows), None)


def _checked_origins(scope: str, origins: Sequence[str]) -> list[str]:
    if scope != PUBLIC and origins:
        raise NewskgError("Only a public key has origins.", terminal="Add --scope public.")
    if scope == PUBLIC and not 1 <= len(origins) <= MOST_ORIGINS:
        raise NewskgError(
            f"A public key needs 1 to {MOST_ORIGINS} origins: the sites whose pages will hold it.",
            terminal="Name each with --origin, as in --origin https://gazette.example.",
        )
    return list(dict.fromkeys(map(_origin, origins)))


def _origin(text: str) -> str:
    """The origin as a browser writes it in the Origin header."""
    if re.fullmatch(r"https?://[^/?#@%\s]+/?", text.strip(), re.IGNORECASE):
        with suppress(FetchError):
            return parse_url(text).origin
    raise NewskgError(
        f"'{text[:100]}' is not an origin. Give a scheme and a host, with no path and no *, such "
        "as https://gazette.example or http://localhost:8080."
    )


def _require_staff(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, **arguments)

    return guarded


def _digest(token: str) -> str:
    # A key is 256 random bits, so unlike a password it needs no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()
