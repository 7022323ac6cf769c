"""Removing an article or a reader: out of the catalogue at once, then out of everything else.

The catalogue notes each removal as owed. Every later step can be repeated, and the note goes last,
so the next removal or build finishes one that was killed.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from cypher import GraphStore, open_store
from kg_build.record import last_record
from newsdata.errors import NewskgError, NotFound
from newsdata.layout import Layout
from newsdata.progress import task
from newsdata.sql.removals import Owed
from newsdata.sql.tombstones import Kind
from newskg.intake.ingesting import match_clicks
from newskg.web.storage import remove_account

if TYPE_CHECKING:
    from kg_build.build import BuildReport

log = logging.getLogger(__name__)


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
        finish(layout)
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
        finish(layout)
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
    finish(layout)
    if missing:
        raise NotFound(f"This workspace has no {' and no '.join(missing)}. Check the id.")


def finish(layout: Layout) -> None:
    """Erase what is owed. It builds only if a graph may hold a removed article."""
    from kg_build import erasing
    from kg_build.build import build

    with _erasing(layout) as owed:
        if not owed.articles:
            return
        try:
            with open_store(layout.root, layout.settings.graph) as store:
                # A first build that is running may have read the article.
                with layout.lock("build"):
                    state = store.own_state(layout.catalogue.workspace_id)
                if last_record(layout) or state.status != "never built":
                    build(layout, store)
                else:
                    erasing.without_build(layout, store)
                _erase_from_store(layout, store)
        except NewskgError as error:
            raise type(error)(
                "The article is out of the catalogue and the feed, but not yet out of the graph. "
                f"{error} The next `newskg build` finishes the removal."
            ) from None


def build_and_erase(layout: Layout, analytics: bool, ray: str | None = None) -> "BuildReport":
    from kg_build.build import build

    match_clicks(layout)
    if not layout.catalogue.removals.owed().articles:
        # Readers are not in the graph, so their removal must not depend on a build that may fail.
        finish(layout)
        erasing: AbstractContextManager[Owed] = nullcontext(Owed())
    else:
        erasing = _erasing(layout)
    with erasing as owed, open_store(layout.root, layout.settings.graph) as store:
        report = build(layout, store, analytics, ray)
        if owed.articles:
            _erase_from_store(layout, store)
    return report


@contextmanager
def _erasing(layout: Layout) -> Iterator[Owed]:
    """Erase what is owed from everything but the graph, which the block brings up to date."""
    from kg_build import erasing

    removals = layout.catalogue.removals
    if not removals.owed():
        yield Owed()
        return
    with layout.lock("removal"):
        owed, training = removals.owed(), layout.is_busy("training")
        # The logs come first, since they date the graph's undated articles.
        with task("Erasing from the logs"), layout.lock("ingest"):
            layout.logs.imported.erase(owed.readers, owed.articles)
            removals.erase_from_events(owed.articles)
            if owed.articles:
                # A click that was never matched may still hold a removed article's URL.
                layout.logs.match_urls()
        if owed.articles:
            erasing.before_build(layout, owed.articles)
        try:
            yield owed
        except NewskgError:
            # A graph's server that is down need not hold up the rest.
            _erase_from_models(layout, owed)
            raise
        _erase_from_models(layout, owed)
        if training or layout.is_busy("training"):
            log.warning(
                "A training is running, and may cache what was removed. Run `newskg build` after "
                "it, to finish the removal."
            )
        elif owed:
            with task("Compacting the catalogue"):
                removals.settle(owed)


def _erase_from_store(layout: Layout, store: GraphStore) -> None:
    from kg_build import erasing

    erasing.after_build(layout, store)
    if (home := layout.root / "neo4j").exists():
        log.info(
            "Neo4j keeps deleted data in its files until it reuses the space. To be rid of it now, "
            "stop the private server, delete %s with all that it holds, then start it and build.",
            home,
        )


def _erase_from_models(layout: Layout, owed: Owed) -> None:
    from newskg.models import erase_from_models

    with task("Erasing from models and caches"):
        erase_from_models(layout, owed.readers, owed.articles)
        if owed.articles:
            _erase_from_caches(layout)
        layout.sweep()


def _erase_from_caches(layout: Layout) -> None:
    from recommend.corpus import Corpus
    from recommend.graph import GraphFrames
    from recommend.newsroom import Newsroom
    from recommend.text import sentences

    # Word and entity vectors, each fitted to all of the articles at once.
    for path in layout.cache.glob("*/*.safetensors"):
        path.unlink(missing_ok=True)
    if (layout.cache / "sentences").is_dir():
        articles = layout.catalogue.articles()
        sentences.keep_only(
            Corpus(Newsroom(articles, [], GraphFrames, layout.models, layout.cache))
        )
