"""The audit log of what staff, API keys and the command line changed: writing and reading it.

The changes that the desk and the API have in common are here too, so both audit them alike.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from newsdata.sql.listing import Article
from newsdata.sql.rules import Rule
from newskg.web.accounts.models import AuditEntry
from newskg.web.runtime import live_feed, workspace

LONGEST_SUBJECT = 2_000


def audit(request: HttpRequest | None, action: str, subject: str) -> None:
    """Record a change that succeeded. With no request, the command line made it."""
    AuditEntry.objects.create(
        actor=_actor(request), action=action, subject=str(subject)[:LONGEST_SUBJECT]
    )


def pseudonym(reader_id: str) -> str:
    """The log's name for a reader: a keyed hash, so that a deleted reader's id is not kept."""
    return "reader " + salted_hmac("audit", reader_id, algorithm="sha256").hexdigest()[:12]


def notify_and_audit(request: HttpRequest, action: str, subject: str) -> None:
    """After a change to an article or to the curation: tell the live feed, and audit it."""
    live_feed().changed()
    audit(request, action, subject)


def audited_delete_article(request: HttpRequest, article_id: str) -> bool:
    """Delete an article, and return whether it existed."""
    if found := workspace().articles.remove(article_id, wait=False):
        notify_and_audit(request, "delete article", article_id)
    return found


def audited_delete_reader(request: HttpRequest, reader_id: str) -> None:
    """Delete a reader's impressions and clicks, and their account if they have one."""
    live_feed().forget(reader_id)
    audit(request, "delete reader", pseudonym(reader_id))


def audited_add_rule(request: HttpRequest, **values: Any) -> Rule:
    rule = workspace().feed.rules.add(**values)
    audit(request, "add rule", rule.summary)
    return rule


def audited_delete_rule(request: HttpRequest, rule_id: int) -> None:
    audit(request, "delete rule", workspace().feed.rules.delete(rule_id).summary)


def audit_entries(text: str = "") -> QuerySet[AuditEntry]:
    found = Q(actor__icontains=text) | Q(action__icontains=text) | Q(subject__icontains=text)
    return AuditEntry.objects.filter(found) if text else AuditEntry.objects.all()


def with_articles(listed: Iterable[AuditEntry]) -> list[tuple[AuditEntry, Article | None]]:
    """Pair each entry with its article. The log has only ids, so it keeps no deleted title."""
    ids = {entry: entry.subject if entry.action.endswith(" article") else "" for entry in listed}
    articles = workspace().articles.many(filter(None, ids.values()))
    stored = {article.id: article for article in articles}
    return [(entry, stored.get(article_id)) for entry, article_id in ids.items()]


def _actor(request: HttpRequest | None) -> str:
    if request is None:
        return "command line"
    if key := getattr(request, "auth", None):
        return f"key {key.name}"
    # Readers are never named here, so deleting one leaves no trace of them.
    return request.user.username if getattr(request.user, "is_staff", False) else "a reader"
