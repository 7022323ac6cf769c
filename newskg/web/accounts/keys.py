"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from typing import NamedTuple

from django.db import IntegrityError, connection

from newsdata.errors import NewskgError, unknown
from newskg.web.accounts.audit import audit
from newskg.web.accounts.models import ApiKey

# Each allows all that those before it allow.
SCOPES = ("feed", "graph", "edit")
LONGEST_NAME = 100


class Key(NamedTuple):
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


def find_key(token: str) -> Key | None:
    """Looked up for each request, so a revoked key stops at once. The ORM would cost far more."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT name, scope FROM {ApiKey._meta.db_table} WHERE digest = %s", [_digest(token)]
        )
        rows = cursor.fetchall()
    return Key(*rows[0]) if rows else None


def _digest(token: str) -> str:
    # A key is 256 random bits, so unlike a password it needs no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()
