"""What the models are given: the articles, the logs, and the graph as the store holds it."""

import logging
from functools import partial

import polars as pl

from newsdata.errors import NewskgError
from newsdata.layout import Layout
from newsdata.logs import read_vectors
from newskg.demo.readers import LOG_NAME as SIMULATED
from newskg.stores import built_store
from recommend.graph import GraphFrames
from recommend.newsroom import Newsroom

log = logging.getLogger(__name__)


def open_newsroom(layout: Layout, log_name: str | None = None) -> Newsroom:
    """`log_name` is the log that the user asked for, if any."""
    articles, names = layout.catalogue.articles(), layout.logs.names()
    if articles.is_empty() and not names:
        raise NewskgError("There are no articles yet. Run `newskg ingest PATH`.")
    # The demo's readers must never be mixed with real ones.
    if log_name == SIMULATED and SIMULATED in names:
        names = [SIMULATED]
    elif len(names) > 1 and SIMULATED in names:
        names.remove(SIMULATED)
        log.info("The log '%s' is left out, now that there are others.", SIMULATED)
    return Newsroom(
        articles,
        [layout.logs.read(name) for name in names],
        partial(read_graph, layout),
        layout.models,
        layout.cache,
        layout.settings.models.sentence_encoder,
    )


def read_graph(layout: Layout) -> GraphFrames:
    with built_store(layout) as store, store.one_build():
        entities, edges, mentions = store.entities(), store.edges(), store.mentions()
    together = pl.col("relation") == "CO_OCCURS"
    return GraphFrames(
        entities=entities,
        edges=edges.filter(~together),
        co_occurrences=edges.filter(together).select(
            source_id="subject_id", target_id="object_id", count="count"
        ),
        mentions=mentions,
        vectors=read_vectors(layout.vectors),
    )
