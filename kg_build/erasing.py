"""Erasing the traces of removed articles that a build would leave behind."""

import polars as pl

from cypher import GraphStore
from cypher.embedded.spare import drop_spare
from cypher.embedded.store import EmbeddedStore
from kg_build import curation
from kg_build.build import open_extraction
from kg_build.events.curation import forget_articles
from kg_build.loading import load
from kg_build.record import last_record
from kg_build.rejections import locate_rejected, rejected_in
from kg_build.tables import BuildOutput
from newsdata.decisions import list_decisions
from newsdata.files import POINTER, drop_old_versions
from newsdata.storage import WorkspaceStorage


def before_build(storage: WorkspaceStorage, article_ids: set[str]) -> None:
    """Erase the names and facts that only these articles had from the text of decisions.

    This must run first, because only the last build knows which articles they came from.
    """
    if not last_record(storage):
        return
    built, is_removed = BuildOutput(storage), pl.col("article_id").is_in(list(article_ids))

    def names_only_in_removed(edges: pl.LazyFrame) -> pl.DataFrame:
        names = edges.select("article_id", "names").explode("names").drop_nulls()
        own = names.filter(is_removed).collect(engine="streaming")["names"]
        shared = names.filter(~is_removed, pl.col("names").is_in(own.implode())).unique("names")
        return own.to_frame().join(shared.collect(engine="streaming"), on="names", how="anti")

    locate_rejected(storage)
    rejected = rejected_in(article_ids, list_decisions(storage.catalogue))
    alone = built.use("mentions", names_only_in_removed)["names"]
    curation.forget(storage.catalogue, rejected, set(alone), article_ids)
    forget_articles(storage.catalogue, built, article_ids)


def after_build(storage: WorkspaceStorage, store: GraphStore) -> None:
    """Rewrite the embedded store from scratch, or delete it if Neo4j has replaced it."""
    with storage.lock("build"):
        if not isinstance(store, EmbeddedStore):
            (store.folder / POINTER).unlink(missing_ok=True)
            drop_old_versions(store.folder)
            drop_spare(store.folder)
        elif record := last_record(storage):
            load(BuildOutput(storage).folder, store, record.workspace_id, record.id, afresh=True)


def without_build(storage: WorkspaceStorage, store: GraphStore) -> None:
    """Erase what a killed build may have left in a workspace that has no graph."""
    with storage.lock("build"):
        drop_old_versions(storage.graph_tables)
        store.drop_drafts()
        if storage.extractions.is_dir():
            open_extraction(storage).forget_others()
