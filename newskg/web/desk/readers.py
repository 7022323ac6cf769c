"""Finding readers: the site's by name, and those of the API and of imported logs by id."""

from typing import NamedTuple

from django.core.paginator import Page, Paginator

from newsdata.text import fold
from newskg.articles import Articles
from newskg.web.accounts.models import Account


class Reader(NamedTuple):
    id: str
    account: Account | None
    articles_read: int
    feeds: int


def accounts(text: str, page_number: str | None, page_length: int) -> Page:
    """Those whose username or nickname has the text, in any case and accents. The newest first."""
    newest_first = Account.objects.defer("avatar").order_by("-id")
    if not text:
        return Paginator(newest_first, page_length).get_page(page_number)
    # Compared here, because SQLite and PostgreSQL fold case differently, and neither folds accents.
    wanted, rows = fold(text), newest_first.values_list("id", "reader_id", "username", "nickname")
    ids = [
        id
        for id, reader_id, username, nickname in rows
        if reader_id == text or wanted in fold(username) or wanted in fold(nickname)
    ]
    page = Paginator(ids, page_length).get_page(page_number)
    page.object_list = newest_first.filter(id__in=page.object_list)
    return page


def reader(articles: Articles, reader_id: str) -> Reader | None:
    """How much is held of a reader. What they read is not for staff to see."""
    account, held = (
        Account.objects.filter(reader_id=reader_id).first(),
        articles.reader_data(reader_id),
    )
    if not (account or held["history"] or held["clicks"] or held["impressions"]):
        return None
    return Reader(reader_id, account, len(set(held["history"])), len(held["impressions"]))
