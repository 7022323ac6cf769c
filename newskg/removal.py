"""Removing an article or a reader: out of the catalogue at once, then out of everything else.

The catalogue notes each removal as pending, and `newskg.build` does the rest.
"""

from collections.abc import Sequence

from newsdata.errors import NotFound
from newsdata.layout import Layout
from newsdata.sql.tombstones import Kind
from newskg.build import finish_erasures
from newskg.web.storage import remove_account


def remove_article(layout: Layout, article_id: str, wait: bool) -> bool:
    catalogue = layout.catalogue
    catalogue.events.flush()
    found = bool(
        catalogue.present([article_id])
        or catalogue.versions(article_id)
        or layout.logs.imported.mention(set(), {article_id} - catalogue.removals.owed().articles)
        or catalogue.events.mention(article_id)
    )
    if found:
        catalogue.removals.take_article(article_id)
    if wait:
        finish_erasures(layout)
    return found


def remove_reader(layout: Layout, user_id: str, wait: bool, even_unknown: bool = True) -> bool:
    """A reader who is not known yet is kept out too: their clicks may be in a later file."""
    catalogue = layout.catalogue
    catalogue.events.flush()
    found = bool(
        len(catalogue.events.since(user_id=user_id))
        or layout.logs.imported.mention({user_id} - catalogue.removals.owed().readers, set())
    )
    # The account goes first, so that its reader can add no more.
    if found := remove_account(layout, user_id) or found:
        catalogue.removals.take_reader(user_id)
    elif even_unknown:
        catalogue.removals.keep_out_reader(user_id)
    if wait:
        finish_erasures(layout)
    return found


def unremove(layout: Layout, articles: Sequence[str], user_ids: Sequence[str]) -> None:
    """Let these be stored again. Then raise if any was not erased."""
    removals = layout.catalogue.removals
    named: dict[Kind, Sequence[str]] = {"article": articles, "reader": user_ids}
    missing = [
        f"{kind} '{name}'"
        for kind, names in named.items()
        for name in dict.fromkeys(names)
        if not removals.lift(name, kind)
    ]
    if missing:
        raise NotFound(f"This workspace has erased no {' and no '.join(missing)}. Check the id.")


def remove_all(layout: Layout, article_ids: Sequence[str], user_ids: Sequence[str]) -> None:
    """Remove these in one pass. Then raise if any was never here, which is most likely a slip."""
    removals = layout.catalogue.removals
    erased_articles, erased_readers = (
        removals.removed(article_ids),
        removals.removed(user_ids, "reader"),
    )
    missing = [
        f"article '{name}'"
        for name in dict.fromkeys(article_ids)
        if not (remove_article(layout, name, wait=False) or name in erased_articles)
    ] + [
        f"reader '{name}'"
        for name in dict.fromkeys(user_ids)
        if not (remove_reader(layout, name, False, even_unknown=False) or name in erased_readers)
    ]
    finish_erasures(layout)
    if missing:
        raise NotFound(f"This workspace has no {' and no '.join(missing)}. Check the id.")
