"""Removing an article or a reader: out of the catalogue at once, then out of everything else.

The catalogue notes each removal as pending, and `newskg.build` does the rest.
"""

from collections.abc import Sequence

from newsdata.errors import NotFound
from newsdata.sql.tombstones import Kind
from newsdata.storage import WorkspaceStorage
from newskg.build import finish_erasures
from newskg.web.storage import remove_account


def remove_article(storage: WorkspaceStorage, article_id: str, wait: bool) -> bool:
    catalogue = storage.catalogue
    catalogue.events.flush()
    found = bool(
        catalogue.present([article_id])
        or catalogue.versions(article_id)
        or storage.logs.imported.containing(
            set(), {article_id} - catalogue.removals.pending().articles
        )
        or catalogue.events.has_article(article_id)
    )
    if found:
        catalogue.removals.remove_article(article_id)
    if wait:
        finish_erasures(storage)
    return found


def remove_reader(
    storage: WorkspaceStorage, user_id: str, wait: bool, even_unknown: bool = True
) -> bool:
    """A reader who is not known yet is kept out too: their clicks may be in a later file."""
    catalogue = storage.catalogue
    catalogue.events.flush()
    found = bool(
        len(catalogue.events.since(user_id=user_id))
        or storage.logs.imported.containing({user_id} - catalogue.removals.pending().readers, set())
    )
    # The account goes first, so that its reader can add no more.
    if found := remove_account(storage, user_id) or found:
        catalogue.removals.remove_reader(user_id)
    elif even_unknown:
        catalogue.removals.block_reader(user_id)
    if wait:
        finish_erasures(storage)
    return found


def unremove(storage: WorkspaceStorage, articles: Sequence[str], user_ids: Sequence[str]) -> None:
    """Let these be stored again. Then raise if any was not erased."""
    removals = storage.catalogue.removals
    named: dict[Kind, Sequence[str]] = {"article": articles, "reader": user_ids}
    missing = [
        f"{kind} '{name}'"
        for kind, names in named.items()
        for name in dict.fromkeys(names)
        if not removals.unblock(name, kind)
    ]
    if missing:
        raise NotFound(f"This workspace has erased no {' and no '.join(missing)}. Check the id.")


def remove_all(
    storage: WorkspaceStorage, article_ids: Sequence[str], user_ids: Sequence[str]
) -> None:
    """Remove these in one pass. Then raise if any was never here, which is most likely a slip."""
    removals = storage.catalogue.removals
    erased_articles, erased_readers = (
        removals.removed(article_ids),
        removals.removed(user_ids, "reader"),
    )
    missing = [
        f"article '{name}'"
        for name in dict.fromkeys(article_ids)
        if not (remove_article(storage, name, wait=False) or name in erased_articles)
    ] + [
        f"reader '{name}'"
        for name in dict.fromkeys(user_ids)
        if not (remove_reader(storage, name, False, even_unknown=False) or name in erased_readers)
    ]
    finish_erasures(storage)
    if missing:
        raise NotFound(f"This workspace has no {' and no '.join(missing)}. Check the id.")
