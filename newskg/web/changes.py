"""Changes by staff and by API keys: each is audited, and the feed and the graph follow it."""

from django.http import HttpRequest

from newskg.web.accounts.audit import audit, pseudonym
from newskg.web.runtime import live_feed, workspace


def changed(request: HttpRequest, action: str, subject: str) -> None:
    """After an article or the curation has changed."""
    live_feed().changed()
    audit(request, action, subject)


def delete_article(request: HttpRequest, article_id: str) -> bool:
    """Whether there was one."""
    if found := workspace().articles.remove(article_id, wait=False):
        changed(request, "delete article", article_id)
    return found


def delete_reader(request: HttpRequest, reader_id: str) -> None:
    """What they were shown and clicked, and their account if they have one."""
    live_feed().forget(reader_id)
    audit(request, "delete reader", pseudonym(reader_id))
