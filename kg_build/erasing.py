"""What a build leaves of removed articles, and must be erased before and after it."""

import polars as pl

from cypher import GraphStore
from cypher.embedded.store import EmbeddedStore
from kg_build import curation
from kg_build.build import pipeline_settings, placed
from kg_build.built import last_built
from kg_build.extraction import keep_only
from kg_build.loading import load
from kg_build.record import last_record
from kg_build.rules import read_rules
from newsdata.files import POINTER, drop_old_versions
from newsdata.layout import Layout


def before_build(layout: Layout, article_ids: set[str]) -> None:
    """Decisions quote names and facts. Only the last build knows which articles those were from."""
    if not last_record(layout):
        return
    built, theirs = last_built(layout), pl.col("article_id").is_in(list(article_ids))
    names = built.graph.mentions.select("names", theirs=theirs).explode("names").drop_nulls()
    alone = names.group_by("names").agg(pl.col("theirs").all()).filter("theirs")["names"]
    curation.forget(layout.catalogue, set(built.rejected.filter(theirs)["id"]), set(alone))


def after_build(layout: Layout, store: GraphStore) -> None:
    """Write the embedded store anew, or delete one that Neo4j has taken the place of."""
    with layout.lock("build"):
        if not isinstance(store, EmbeddedStore):
            (store.folder / POINTER).unlink(missing_ok=True)
            drop_old_versions(store.folder)
        elif record := last_record(layout):
            load(last_built(layout).graph, store, record.workspace_id, record.id, afresh=True)


def without_build(layout: Layout, store: GraphStore) -> None:
    """Where there is no graph, a killed build may still have left its work."""
    with layout.lock("build"):
        for folder in (layout.built, store.folder):
            drop_old_versions(folder)
        if layout.extractions.is_dir():
            articles, rules = placed(layout.catalogue.articles()), read_rules(layout.rules)
            keep_only(articles, layout.extractions, pipeline_settings(layout), rules)
