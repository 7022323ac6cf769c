"""What a build leaves of removed articles, and must be erased before and after it."""

import polars as pl

from cypher import GraphStore
from cypher.embedded.store import EmbeddedStore
from kg_build import curation
from kg_build.build import open_extraction
from kg_build.loading import load
from kg_build.record import REJECTED, last_record
from kg_build.tables import BuildOutput
from newsdata.files import POINTER, drop_old_versions
from newsdata.storage import WorkspaceStorage


def before_build(storage: WorkspaceStorage, article_ids: set[str]) -> None:
    """Decisions quote names and facts. Only the last build knows which articles those were from."""
    if not last_record(storage):
        return
    built, theirs = BuildOutput(storage), pl.col("article_id").is_in(list(article_ids))

    def theirs_alone(edges: pl.LazyFrame) -> pl.DataFrame:
        names = edges.select("article_id", "names").explode("names").drop_nulls()
        own = names.filter(theirs).collect(engine="streaming")["names"]
        shared = names.filter(~theirs, pl.col("names").is_in(own.implode())).unique("names")
        return own.to_frame().join(shared.collect(engine="streaming"), on="names", how="anti")

    rejected = built.table(REJECTED).filter(theirs)["id"]
    alone = built.use("mentions", theirs_alone)["names"]
    curation.forget(storage.catalogue, set(rejected), set(alone))


def after_build(storage: WorkspaceStorage, store: GraphStore) -> None:
    """Write the embedded store anew, or delete one that Neo4j has taken the place of."""
    with storage.lock("build"):
        if not isinstance(store, EmbeddedStore):
            (store.folder / POINTER).unlink(missing_ok=True)
            drop_old_versions(store.folder)
        elif record := last_record(storage):
            load(BuildOutput(storage).folder, store, record.workspace_id, record.id, afresh=True)


def without_build(storage: WorkspaceStorage, store: GraphStore) -> None:
    """Where there is no graph, a killed build may still have left its work."""
    with storage.lock("build"):
        drop_old_versions(storage.graph_tables)
        store.drop_drafts()
        if storage.extractions.is_dir():
            open_extraction(storage).forget_others()
