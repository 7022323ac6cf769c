"""Loads the `Dataset` that models and feeds work on: published articles, logs and the graph."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import polars as pl

from cypher import GraphStore
from cypher.opening import is_embedded
from kg_build.record import BuildRecord, last_record
from kg_build.tables import BuildOutput
from newsdata.errors import NewskgError, Unavailable
from newsdata.logs import LIVE_LOGS, read_vectors
from newsdata.ontology import CO_OCCURS
from newsdata.sql.events import EVENTS
from newsdata.storage import WorkspaceStorage
from newsdata.tables import Log, is_published
from newskg.demo.readers import LOG_NAME as SIMULATED
from newskg.stores import built_store
from newskg.visibility import (
    HOLDS_SCHEDULED,
    SENSITIVE_EVENT_KINDS,
    current_facts,
    current_reports,
    holds_scheduled,
    without_sensitive_sentences,
)
from newskg.wording import event_summary
from recommend.dataset import Dataset
from recommend.feed.paths import tellable
from recommend.feed.wording import display_name
from recommend.graph import (
    CO_OCCURRENCES,
    EDGES,
    ENTITIES,
    GROUPS,
    MENTIONS,
    REPORTS,
    TOLD_REPORTS,
    GraphFrames,
)

NO_GRAPH = GraphFrames()

log = logging.getLogger(__name__)


def open_dataset(storage: WorkspaceStorage, log_name: str | None = None) -> Dataset:
    """The dataset for training and evaluation. Its graph is read on first use.

    `log_name` is the log that the user asked for, if any.
    """
    articles, names = storage.catalogue.articles(), storage.logs.names()
    if articles.is_empty() and not names:
        raise NewskgError("There are no articles yet. Run `newskg ingest PATH`.")
    # The demo's readers must never be mixed with real ones.
    only_simulated = log_name is None and storage.logs.imported.names() == [SIMULATED]
    if SIMULATED in names and (log_name == SIMULATED or only_simulated):
        if only_simulated and len(names) > 1:
            log.info("Using the demo's simulated readers. For the site's own, add `--log served`.")
        names = [SIMULATED]
    elif SIMULATED in names:
        names.remove(SIMULATED)
        log.info("The log '%s' is left out, now that there are others.", SIMULATED)
    logs = [storage.logs.read(name) for name in names]
    events = storage.catalogue.events.since() if {*LIVE_LOGS} & {*names} else EVENTS.to_frame()
    dataset = _dataset(storage, articles, logs, events, cache(partial(_training_graph, storage)))
    return replace(dataset, built=last_record(storage) is not None)


def feed_dataset(
    storage: WorkspaceStorage,
    articles: pl.DataFrame,
    graph: GraphFrames,
    events: pl.DataFrame,
    logs: Sequence[Log] = (),
    record: BuildRecord | None = None,
) -> Dataset:
    """The dataset for feeds. `record` is that of the graph's build, and by default the last."""
    if holds_scheduled(storage, graph.mentions):
        log.warning(HOLDS_SCHEDULED)
        graph = NO_GRAPH
    facts = current_facts(storage, graph.facts, record)
    told = current_reports(storage, graph.told_reports, record)
    graph = replace(graph, facts=facts, told_reports=told)
    return _dataset(storage, articles, logs, events, lambda: graph)


def read_graph(storage: WorkspaceStorage, *, wait: bool = True) -> GraphFrames:
    """The graph of one finished build.

    If a build is loading the store, this waits for the build, or raises with `wait=False`.
    """
    with built_store(storage) as store:
        try:
            return _read_frames(storage, store)
        except NewskgError as error:
            if not wait or isinstance(error, Unavailable):
                raise
        # Lock only on the second try, so that a read seldom blocks a build or another read.
        with store.write_lock():
            return _read_frames(storage, store)


def read_model_graph(storage: WorkspaceStorage, *, wait: bool) -> GraphFrames:
    """As `read_graph`, but from the build's tables if that gives the same, which is far quicker.

    Only a Neo4j server can hold more than its build, because users may add relationships to it.
    """
    if not (is_embedded(storage.settings.graph) and last_record(storage)):
        return read_graph(storage, wait=wait)
    built = BuildOutput(storage)
    while True:
        folder = built.folder
        graph = _with_built_tables(
            storage,
            built.table("entities", *ENTITIES),
            built.table("relations", *EDGES),
            built.table("co_occurrences", *CO_OCCURRENCES),
            built.table("mentions", *MENTIONS),
        )
        # Otherwise a build has ended meanwhile, and the tables may be from two.
        if built.folder == folder:
            return graph


def _dataset(
    storage: WorkspaceStorage,
    articles: pl.DataFrame,
    logs: Sequence[Log],
    events: pl.DataFrame,
    graph: Callable[[], GraphFrames],
) -> Dataset:
    encoder = storage.settings.models.sentence_encoder
    published = articles.filter(is_published())
    return Dataset(published, logs, graph, storage.models, storage.cache, encoder, events)


def _training_graph(storage: WorkspaceStorage) -> GraphFrames:
    """The graph, checked to hold no scheduled article."""
    graph = read_model_graph(storage, wait=True)
    if holds_scheduled(storage, graph.mentions):
        # A running build may be removing the scheduled article, so wait for it and read again.
        with storage.lock("build"):
            graph = read_model_graph(storage, wait=True)
        if holds_scheduled(storage, graph.mentions):
            raise NewskgError(
                "The graph holds an article that is now dated in the future, which no model may "
                "learn from. Run `newskg build` first."
            )
    return graph


def _read_frames(storage: WorkspaceStorage, store: GraphStore) -> GraphFrames:
    with store.consistent_read():
        entities, edges, mentions = store.entities(), store.edges(), store.mentions()
    is_co_occurrence = pl.col("relation") == CO_OCCURS
    co_occurrences = edges.filter(is_co_occurrence).select(
        source_id="subject_id", target_id="object_id", count="count"
    )
    relations = edges.filter(~is_co_occurrence)
    return _with_built_tables(storage, entities, relations, co_occurrences, mentions)


def _with_built_tables(
    storage: WorkspaceStorage,
    entities: pl.DataFrame,
    edges: pl.DataFrame,
    co_occurrences: pl.DataFrame,
    mentions: pl.DataFrame,
) -> GraphFrames:
    facts, groups, reports = NO_GRAPH.facts, NO_GRAPH.groups, NO_GRAPH.reports
    told = NO_GRAPH.told_reports
    if last_record(storage):
        built = BuildOutput(storage)
        facts = built.use("facts", tellable)
        facts = built.use("reports", partial(without_sensitive_sentences, facts))
        groups, reports = built.table("articles", *GROUPS), built.table("reports", *REPORTS)
        told = built.use("reports", partial(told_reports, entities))
    return GraphFrames(
        entities=entities,
        edges=edges,
        co_occurrences=co_occurrences,
        mentions=mentions,
        vectors=read_vectors(storage.vectors),
        facts=facts,
        groups=groups,
        reports=reports,
        told_reports=told,
    )


def told_reports(entities: pl.DataFrame, reports: pl.LazyFrame) -> pl.DataFrame:
    """The harmless reports of events that several articles report. Only those can link two."""
    shared = reports.filter(
        ~pl.col("kind").is_in(SENSITIVE_EVENT_KINDS),
        pl.col("article_id").n_unique().over("event_id") > 1,
    )
    told = without_sensitive_sentences(shared.collect(), reports)
    # No event about a person is worded, because several articles can be misread in the same way.
    bodies = entities.filter(pl.col("type") != "Person")
    names = pl.col("actor_id", "target_id").replace_strict(
        bodies["id"], bodies["name"], default=None
    )
    summaries = [
        event_summary(kind, display_name(actor), display_name(target)) if actor and target else None
        for kind, actor, target in told.select("kind", names).iter_rows()
    ]
    return told.with_columns(summary=pl.Series(summaries, dtype=pl.String)).select(*TOLD_REPORTS)
