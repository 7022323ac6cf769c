"""Removing an article or a reader.

The functions here delete from the catalogue at once, and record the removal as pending.
`newskg.build` then erases from the logs, the graph, the caches and the models.
"""

from collections.abc import Sequence

from newsdata.errors import NotFound
from newsdata.sql.tombstones import Kind
from newsdata.storage import WorkspaceStorage
from newskg.build import finish_erasures
from newskg.web.storage import remove_account


def remove_article(storage: WorkspaceStorage, article_id: str, wait: bool) -> bool:
    """Returns whether the workspace held anything of this article."""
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
    storage: WorkspaceStorage, user_id: str, wait: bool, block_unknown: bool = True
) -> bool:
    """Returns whether the workspace held anything of this reader.

    With `block_unknown`, an unknown reader is blocked too, as their clicks may be in a later file.
    """
    catalogue = storage.catalogue
    catalogue.events.flush()
    found = bool(
        len(catalogue.events.since(user_id=user_id))
        or catalogue.feedback.of(user_id)
        or storage.logs.imported.containing({user_id} - catalogue.removals.pending().readers, set())
    )
    # Delete the account first, so that the reader cannot add new events.
    if found := remove_account(storage, user_id) or found:
        catalogue.removals.remove_reader(user_id)
    elif block_unknown:
        catalogue.removals.block_reader(user_id)
    if wait:
        finish_erasures(storage)
    return found


def remove_all(
    storage: WorkspaceStorage, article_ids: Sequence[str], user_ids: Sequence[str]
) -> None:
    """Remove all in one pass. Then raise if any id was never stored, as it is probably a typo."""
    removals = storage.catalogue.removals
    erased_articles = removals.removed(article_ids)
    erased_readers = removals.removed(user_ids, "reader")
    missing = [
        f"article '{name}'"
        for name in dict.fromkeys(article_ids)
        if not (remove_article(storage, name, wait=False) or name in erased_articles)
    ] + [
        f"reader '{name}'"
        for name in dict.fromkeys(user_ids)
        if not (remove_reader(storage, name, False, block_unknown=False) or name in erased_readers)
    ]
    finish_erasures(storage)
    if missing:
        raise NotFound(f"This workspace has no {' and no '.join(missing)}. Check the id.")


def unremove(storage: WorkspaceStorage, articles: Sequence[str], user_ids: Sequence[str]) -> None:
    """Allow these articles and readers to be stored again. Then raise if any was not erased."""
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
