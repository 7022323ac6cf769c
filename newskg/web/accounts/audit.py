"""The audit log: what staff, API keys and the command line changed."""

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from newskg.web.accounts.models import AuditEntry

LONGEST_SUBJECT = 2_000


def audit(request: HttpRequest | None, action: str, subject: str) -> None:
    """Record a change that succeeded. With no request, the command line made it."""
    AuditEntry.objects.create(
        actor=_actor(request), action=action, subject=str(subject)[:LONGEST_SUBJECT]
    )


def pseudonym(reader_id: str) -> str:
    """How the log names a reader, of whom nothing may be left once they are deleted."""
    return "reader " + salted_hmac("audit", reader_id, algorithm="sha256").hexdigest()[:12]


def _actor(request: HttpRequest | None) -> str:
    if request is None:
        return "command line"
    if key := getattr(request, "auth", None):
        return f"key {key.name}"
    # Readers are never named here, so deleting one leaves no trace of them.
    return request.user.username if getattr(request.user, "is_staff", False) else "a reader"
