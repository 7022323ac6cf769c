"""What models and feeds are given: the published articles, the logs, and the stored graph."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import polars as pl

from cypher import GraphStore
from kg_build.record import last_record
from kg_build.tables import BuildOutput
from newsdata.errors import NewskgError, Unavailable
from newsdata.layout import Layout
from newsdata.logs import read_vectors, told_once
from newsdata.ontology import CO_OCCURS
from newsdata.sql.schedule import is_published
from newsdata.tables import Log
from newskg.demo.readers import LOG_NAME as SIMULATED
from newskg.stores import built_store
from newskg.visibility import HOLDS_SCHEDULED, current_facts, holds_scheduled
from recommend.dataset import Dataset
from recommend.feed.paths import tellable
from recommend.graph import GraphFrames

NO_GRAPH = GraphFrames()

log = logging.getLogger(__name__)


def open_dataset(layout: Layout, log_name: str | None = None) -> Dataset:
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
    return _newsroom(layout, articles, logs, cache(partial(_training_graph, layout)))


def feed_dataset(
    layout: Layout, articles: pl.DataFrame, graph: GraphFrames, served: Sequence[Log]
) -> Dataset:
    """With the imported logs, and `served`. The demo keeps its trends while it is being tried."""
    names = layout.logs.imported.names()
    names = [name for name in names if name != SIMULATED or len(names) == 1]
    logs = [told_once(layout.logs.read(name)) for name in names]
    if holds_scheduled(layout, graph.mentions):
        log.warning(HOLDS_SCHEDULED)
        graph = NO_GRAPH
    graph = replace(graph, facts=current_facts(layout, graph.facts))
    return _newsroom(layout, articles, [*logs, *served], lambda: graph)


def _newsroom(
    layout: Layout, articles: pl.DataFrame, logs: list[Log], graph: Callable[[], GraphFrames]
) -> Dataset:
    encoder = layout.settings.models.sentence_encoder
    published = articles.filter(is_published())
    return Dataset(published, logs, graph, layout.models, layout.cache, encoder)


def _training_graph(layout: Layout) -> GraphFrames:
    graph = read_graph(layout)
    if holds_scheduled(layout, graph.mentions):
        # A running build may be taking that article out.
        with layout.lock("build"):
            graph = read_graph(layout)
        if holds_scheduled(layout, graph.mentions):
            raise NewskgError(
                "The graph holds an article that is now dated in the future, which no model may "
                "learn from. Run `newskg build` first."
            )
    return graph


def read_stories(layout: Layout) -> dict[str, str]:
    """The story of each article that `build --analytics` has placed in one."""
    record = last_record(layout)
    if record is None or record.analysed is None:
        return {}
    return dict(BuildOutput(layout).table("articles", "id", "story").drop_nulls().iter_rows())


def read_graph(layout: Layout, *, wait: bool = True) -> GraphFrames:
    """The graph of one finished build. Without `wait`, it raises if a build is loading it."""
    with built_store(layout) as store:
        try:
            return _read_frames(layout, store)
        except NewskgError as error:
            if not wait or isinstance(error, Unavailable):
                raise
        # The first try takes no lock, so that readers seldom hold up a build or one another.
        with store.write_lock():
            return _read_frames(layout, store)


def _read_frames(layout: Layout, store: GraphStore) -> GraphFrames:
    with store.one_build():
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
        facts=BuildOutput(layout).use("facts", tellable) if last_record(layout) else NO_GRAPH.facts,
    )
