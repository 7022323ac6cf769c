"""Running a build, with the erasure of removed articles and readers as one of its steps.

The catalogue records each removal as pending. Every step here can be repeated, and the pending
record is deleted last. So if a process is killed, the next removal or build finishes its work.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from cypher import GraphStore, open_store
from kg_build.record import last_record
from newsdata.errors import NewskgError
from newsdata.progress import task
from newsdata.sql.removals import PendingErasures
from newsdata.storage import WorkspaceStorage
from newskg.ingestion import match_clicks

if TYPE_CHECKING:
    from kg_build.build import BuildReport

log = logging.getLogger(__name__)


def run_build(
    storage: WorkspaceStorage, analytics: bool = False, ray: str | None = None
) -> "BuildReport":
    """Bring the graph up to date, and finish any pending erasures."""
    from kg_build.build import build

    match_clicks(storage)
    if not (articles := storage.catalogue.removals.pending().articles):
        # Readers are not in the graph, so their removal must not depend on a build that may fail.
        finish_erasures(storage)
    with (
        _erasing(storage) if articles else nullcontext(PendingErasures()) as pending,
        _store_for_build(storage, pending) as store,
    ):
        report = build(storage, store, analytics, ray)
    _prepare_for_queries(storage)
    return report


def _prepare_for_queries(storage: WorkspaceStorage) -> None:
    """Do now what would slow queries and the next load. The build has succeeded even so."""
    from kg_build.hubs import precompute_hubs

    try:
        with open_store(storage.root, storage.settings.graph) as store:
            precompute_hubs(store)
            store.prepare_next_load()
            store.optimise_start()
    except (NewskgError, OSError) as error:
        log.warning("The graph is built, but its largest entities will be slow to show. %s", error)


def finish_erasures(storage: WorkspaceStorage) -> None:
    """Finish the pending erasures. Builds only if the graph may hold a removed article."""
    from kg_build import erasing
    from kg_build.build import build

    with _erasing(storage) as pending:
        if not pending.articles:
            return
        try:
            with _store_for_build(storage, pending) as store:
                # Wait for any running build: even a first one may have read the article.
                with storage.lock("build"):
                    state = store.own_state(storage.catalogue.workspace_id)
                if last_record(storage) or state.status != "never built":
                    build(storage, store)
                else:
                    erasing.without_build(storage, store)
        except NewskgError as error:
            raise type(error)(
                "The article is out of the catalogue and the feed, but not yet out of the graph. "
                f"{error} The next `newskg build` finishes the removal."
            ) from None
    if last_record(storage):
        _prepare_for_queries(storage)


@contextmanager
def _erasing(storage: WorkspaceStorage) -> Iterator[PendingErasures]:
    """Erase the pending removals from the logs, caches and models.

    The caller updates the graph inside the `with` block.
    """
    from kg_build import erasing

    removals = storage.catalogue.removals
    if not removals.pending():
        yield PendingErasures()
        return
    with storage.lock("removal"):
        pending, training = removals.pending(), storage.is_busy("training")
        # Erase from the logs first, because a build uses them to date articles that have no date.
        with task("Erasing from the logs"), storage.lock("ingest"):
            storage.logs.imported.erase(pending.readers, pending.articles)
            removals.erase_from_events(pending.articles)
            if pending.articles:
                # A click that was never matched may still hold a removed article's URL.
                storage.logs.match_urls()
        if pending.articles:
            erasing.before_build(storage, pending.articles)
        try:
            yield pending
        except NewskgError:
            # Erase from the models even if the build failed, as when Neo4j is down.
            _erase_from_models_and_caches(storage, pending)
            raise
        _erase_from_models_and_caches(storage, pending)
        if training or storage.is_busy("training"):
            log.warning(
                "A training is running, and may cache what was removed. Run `newskg build` after "
                "it, to finish the removal."
            )
        elif pending:
            with task("Compacting the catalogue"):
                removals.complete(pending)


@contextmanager
def _store_for_build(storage: WorkspaceStorage, pending: PendingErasures) -> Iterator[GraphStore]:
    """Open the store for a build. Afterwards, erase what it still holds of removed articles."""
    from kg_build import erasing

    with open_store(storage.root, storage.settings.graph) as store:
        yield store
        if not pending.articles:
            return
        erasing.after_build(storage, store)
    if (home := storage.root / "neo4j").exists():
        log.info(
            "Neo4j keeps deleted data in its files until it reuses the space. To be rid of it now, "
            "stop the private server, delete %s with all that it holds, then start it and build.",
            home,
        )


def _erase_from_models_and_caches(storage: WorkspaceStorage, pending: PendingErasures) -> None:
    from newskg import feed_cache

    with task("Erasing from models and caches"):
        feed_cache.erase_cache(storage)
        _erase_from_saved_models(storage, pending)
        if pending.articles:
            _erase_from_caches(storage)
        storage.drop_drafts()


def _erase_from_saved_models(storage: WorkspaceStorage, pending: PendingErasures) -> None:
    """Erase from every kept version. The catalogue and the graph must be erased first."""
    from kg_build.tables import BuildOutput
    from recommend import registry
    from recommend.graph import ENTITIES
    from recommend.text.erasure import VocabularyEraser

    eraser = None
    if pending.articles and storage.models.is_dir():
        entities = ENTITIES.to_frame()
        if last_record(storage):
            entities = BuildOutput(storage).table("entities", *ENTITIES)
        eraser = VocabularyEraser(storage.catalogue.articles(), entities)
    registry.forget(storage.models, pending.readers, pending.articles, eraser)


def _erase_from_caches(storage: WorkspaceStorage) -> None:
    from recommend.dataset import Corpus, Dataset
    from recommend.graph import GraphFrames
    from recommend.text import sentence_embeddings

    # Word and entity embeddings are fitted to all articles at once, so they are deleted whole.
    for path in storage.cache.glob("*/*.safetensors"):
        path.unlink(missing_ok=True)
    with storage.lock("sentences"):
        if (storage.cache / "sentences").is_dir():
            articles = storage.catalogue.articles()
            sentence_embeddings.prune_cache(
                Corpus(Dataset(articles, [], GraphFrames, storage.models, storage.cache))
            )
