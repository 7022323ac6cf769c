"""Running a build, with the erasure of removed articles and readers as one of its steps.

The catalogue notes each removal as pending. Every step here can be repeated, and the note is
deleted last, so the next removal or build finishes one that was killed.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from cypher import GraphStore, open_store
from kg_build.record import last_record
from newsdata.errors import NewskgError
from newsdata.layout import Layout
from newsdata.progress import task
from newsdata.sql.removals import Owed
from newskg.ingestion.ingest import match_clicks

if TYPE_CHECKING:
    from kg_build.build import BuildReport

log = logging.getLogger(__name__)


def run_build(layout: Layout, analytics: bool = False, ray: str | None = None) -> "BuildReport":
    """Bring the graph up to date, and finish any pending erasures."""
    from kg_build.build import build

    match_clicks(layout)
    if not (articles := layout.catalogue.removals.owed().articles):
        # Readers are not in the graph, so their removal must not depend on a build that may fail.
        finish_erasures(layout)
    with (
        _erasing(layout) if articles else nullcontext(Owed()) as owed,
        _store(layout, owed) as store,
    ):
        return build(layout, store, analytics, ray)


def finish_erasures(layout: Layout) -> None:
    """As `run_build`, but it builds only if a graph may hold a removed article."""
    from kg_build import erasing
    from kg_build.build import build

    with _erasing(layout) as owed:
        if not owed.articles:
            return
        try:
            with _store(layout, owed) as store:
                # A first build that is running may have read the article.
                with layout.lock("build"):
                    state = store.own_state(layout.catalogue.workspace_id)
                if last_record(layout) or state.status != "never built":
                    build(layout, store)
                else:
                    erasing.without_build(layout, store)
        except NewskgError as error:
            raise type(error)(
                "The article is out of the catalogue and the feed, but not yet out of the graph. "
                f"{error} The next `newskg build` finishes the removal."
            ) from None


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


@contextmanager
def _store(layout: Layout, owed: Owed) -> Iterator[GraphStore]:
    """The store, for a block that builds. Then the traces of removed articles in it are erased."""
    from kg_build import erasing

    with open_store(layout.root, layout.settings.graph) as store:
        yield store
        if not owed.articles:
            return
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
    from recommend.dataset import Corpus, Dataset
    from recommend.graph import GraphFrames
    from recommend.text import sentence_embeddings

    # Word and entity vectors, each fitted to all of the articles at once.
    for path in layout.cache.glob("*/*.safetensors"):
        path.unlink(missing_ok=True)
    if (layout.cache / "sentences").is_dir():
        articles = layout.catalogue.articles()
        sentence_embeddings.prune_cache(
            Corpus(Dataset(articles, [], GraphFrames, layout.models, layout.cache))
        )
