"""Reading the audit log."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from newsdata.sql.listing import Article
from newskg.articles import Articles
from newskg.web.accounts.models import AuditEntry


def entries(text: str = "") -> QuerySet[AuditEntry]:
    found = Q(actor__icontains=text) | Q(action__icontains=text) | Q(subject__icontains=text)
    return AuditEntry.objects.filter(found) if text else AuditEntry.objects.all()


def with_articles(
    articles: Articles, listed: Iterable[AuditEntry]
) -> list[tuple[AuditEntry, Article | None]]:
    """The log names an article by its id alone, so that a deleted one's title is not kept."""
    ids = {entry: entry.subject if entry.action.endswith(" article") else "" for entry in listed}
    stored = {article.id: article for article in articles.many(filter(None, ids.values()))}
    return [(entry, stored.get(article_id)) for entry, article_id in ids.items()]
