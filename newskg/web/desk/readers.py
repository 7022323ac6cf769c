"""Finding readers: the site's by name, and those of the API and of imported logs by id."""

from typing import NamedTuple

from django.db.models import Q, QuerySet

from newskg.articles import Articles
from newskg.web.accounts.models import Account


class Reader(NamedTuple):
    id: str
    account: Account | None
    articles_read: int
    feeds: int


def accounts(text: str) -> QuerySet[Account]:
    """The newest first."""
    # SQLite ignores the case of ASCII letters alone, but usernames are stored in lower case.
    named = Q(username__contains=Account.normalize_username(text)) | Q(nickname__icontains=text)
    return Account.objects.filter(named | Q(reader_id=text)).defer("avatar").order_by("-id")


def reader(articles: Articles, reader_id: str) -> Reader | None:
    """How much is held of a reader. What they read is not for staff to see."""
    account, held = (
        Account.objects.filter(reader_id=reader_id).first(),
        articles.reader_data(reader_id),
    )
    if not (account or held["history"] or held["clicks"] or held["impressions"]):
        return None
    return Reader(reader_id, account, len(set(held["history"])), len(held["impressions"]))
