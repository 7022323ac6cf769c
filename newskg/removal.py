"""Removing an article or a reader: out of the catalogue at once, then out of everything else."""

from newsdata.layout import Layout
from newskg.web.storage import remove_account


def remove_article(layout: Layout, article_id: str, wait: bool) -> bool:
    catalogue = layout.catalogue
    catalogue.events.flush()
    found = bool(
        catalogue.present([article_id])
        or layout.logs.imported.mention(set(), {article_id} - catalogue.removals.owed().articles)
        or catalogue.events.mention(article_id)
    )
    if found:
        catalogue.removals.take_article(article_id)
    if wait:
        finish(layout)
    return found


def remove_reader(layout: Layout, user_id: str, wait: bool) -> bool:
    catalogue = layout.catalogue
    catalogue.events.flush()
    found = bool(
        len(catalogue.events.since(user_id=user_id))
        or layout.logs.imported.mention({user_id} - catalogue.removals.owed().readers, set())
    )
    if found:
        catalogue.removals.take_reader(user_id)
    found = remove_account(layout, user_id) or found
    if wait:
        finish(layout)
    return found


def finish(layout: Layout) -> None:
    removals = layout.catalogue.removals
    if owed := removals.owed():
        with layout.lock("ingest"):
            layout.logs.imported.erase(owed.readers, owed.articles)
        removals.erase_from_events(owed.articles)
        removals.settle(owed)
