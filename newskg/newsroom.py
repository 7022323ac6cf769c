"""What the models are given: the articles, the logs, and the graph as the store holds it."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from kg_build.record import last_record
from newsdata.errors import NewskgError
from newsdata.layout import Layout
from newsdata.logs import read_vectors, told_once
from newsdata.ontology import CO_OCCURS
from newsdata.tables import Log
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
    alone = log_name is None and layout.logs.imported.names() == [SIMULATED]
    if SIMULATED in names and (log_name == SIMULATED or alone):
        if alone and len(names) > 1:
            log.info("Using the demo's simulated readers. For the site's own, add `--log served`.")
        names = [SIMULATED]
    elif SIMULATED in names:
        names.remove(SIMULATED)
        log.info("The log '%s' is left out, now that there are others.", SIMULATED)
    logs = [layout.logs.read(name) for name in names]
    return _newsroom(layout, articles, logs, partial(read_graph, layout))


def feed_newsroom(
    layout: Layout, articles: pl.DataFrame, graph: GraphFrames, served: Sequence[Log]
) -> Newsroom:
    """With the imported logs, and `served`. The demo keeps its trends while it is being tried."""
    names = layout.logs.imported.names()
    names = [name for name in names if name != SIMULATED or len(names) == 1]
    logs = [told_once(layout.logs.read(name)) for name in names]
    return _newsroom(layout, articles, [*logs, *served], lambda: graph)


def _newsroom(
    layout: Layout, articles: pl.DataFrame, logs: list[Log], graph: Callable[[], GraphFrames]
) -> Newsroom:
    encoder = layout.settings.models.sentence_encoder
    return Newsroom(articles, logs, graph, layout.models, layout.cache, encoder)


def read_stories(layout: Layout) -> dict[str, str]:
    """The story of each article that `build --analytics` has placed in one."""
    from kg_build.built import Built

    record = last_record(layout)
    if record is None or record.analysed is None:
        return {}
    return dict(Built(layout).table("articles", "id", "story").drop_nulls().iter_rows())


def read_graph(layout: Layout) -> GraphFrames:
    with built_store(layout) as store, store.one_build():
        entities, edges, mentions = store.entities(), store.edges(), store.mentions()
    together = pl.col("relation") == CO_OCCURS
    return GraphFrames(
        entities=entities,
        edges=edges.filter(~together),
        co_occurrences=edges.filter(together).select(
            source_id="subject_id", target_id="object_id", count="count"
        ),
        mentions=mentions,
        vectors=read_vectors(layout.vectors),
    )
