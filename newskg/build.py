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
from newsdata.progress import task
from newsdata.sql.removals import PendingErasures
from newsdata.storage import WorkspaceStorage
from newskg.ingestion.ingest import match_clicks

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
        _erasing(storage) if articles else nullcontext(PendingErasures()) as owed,
        _store(storage, owed) as store,
    ):
        return build(storage, store, analytics, ray)


def finish_erasures(storage: WorkspaceStorage) -> None:
    """As `run_build`, but it builds only if a graph may hold a removed article."""
    from kg_build import erasing
    from kg_build.build import build

    with _erasing(storage) as owed:
        if not owed.articles:
            return
        try:
            with _store(storage, owed) as store:
                # A first build that is running may have read the article.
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


@contextmanager
def _erasing(storage: WorkspaceStorage) -> Iterator[PendingErasures]:
    """Erase what is owed from everything but the graph, which the block brings up to date."""
    from kg_build import erasing

    removals = storage.catalogue.removals
    if not removals.pending():
        yield PendingErasures()
        return
    with storage.lock("removal"):
        owed, training = removals.pending(), storage.is_busy("training")
        # The logs come first, since they date the graph's undated articles.
        with task("Erasing from the logs"), storage.lock("ingest"):
            storage.logs.imported.erase(owed.readers, owed.articles)
            removals.erase_from_events(owed.articles)
            if owed.articles:
                # A click that was never matched may still hold a removed article's URL.
                storage.logs.match_urls()
        if owed.articles:
            erasing.before_build(storage, owed.articles)
        try:
            yield owed
        except NewskgError:
            # A graph's server that is down need not hold up the rest.
            _erase_from_models(storage, owed)
            raise
        _erase_from_models(storage, owed)
        if training or storage.is_busy("training"):
            log.warning(
                "A training is running, and may cache what was removed. Run `newskg build` after "
                "it, to finish the removal."
            )
        elif owed:
            with task("Compacting the catalogue"):
                removals.complete(owed)


@contextmanager
def _store(storage: WorkspaceStorage, owed: PendingErasures) -> Iterator[GraphStore]:
    """The store, for a block that builds. Then the traces of removed articles in it are erased."""
    from kg_build import erasing

    with open_store(storage.root, storage.settings.graph) as store:
        yield store
        if not owed.articles:
            return
        erasing.after_build(storage, store)
    if (home := storage.root / "neo4j").exists():
        log.info(
            "Neo4j keeps deleted data in its files until it reuses the space. To be rid of it now, "
            "stop the private server, delete %s with all that it holds, then start it and build.",
            home,
        )


def _erase_from_models(storage: WorkspaceStorage, owed: PendingErasures) -> None:
    from newskg.models import erase_from_models

    with task("Erasing from models and caches"):
        erase_from_models(storage, owed.readers, owed.articles)
        if owed.articles:
            _erase_from_caches(storage)
        storage.drop_drafts()


def _erase_from_caches(storage: WorkspaceStorage) -> None:
    from recommend.dataset import Corpus, Dataset
    from recommend.graph import GraphFrames
    from recommend.text import sentence_embeddings

    # Word and entity vectors, each fitted to all of the articles at once.
    for path in storage.cache.glob("*/*.safetensors"):
        path.unlink(missing_ok=True)
    if (storage.cache / "sentences").is_dir():
        articles = storage.catalogue.articles()
        sentence_embeddings.prune_cache(
            Corpus(Dataset(articles, [], GraphFrames, storage.models, storage.cache))
        )
