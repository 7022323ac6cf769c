"""Loads a workspace as the snapshot that feeds are made from, reading only what has changed.

`Workspace.feed.recommend` and the live feed both load here.
"""

import weakref
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from kg_build.record import last_record
from newsdata.decisions import decision_ids
from newsdata.errors import NewskgError, Unavailable
from newsdata.history import IS_COUNTED
from newsdata.storage import WorkspaceStorage
from newskg.datasets import NO_GRAPH, feed_dataset, read_graph
from recommend.dataset import Corpus
from recommend.feed.snapshot import MOST_EVENTS, FeedSnapshot
from recommend.graph import GraphFrames


@dataclass(frozen=True)
class Versions:
    """Of everything but live events that a snapshot is made from. Quick to take."""

    articles: int
    scheduled: int
    """How many articles are dated in the future. It falls when one of them is published."""
    decisions: list[int]
    removals: int
    logs: object
    build: str | None

    @classmethod
    def of(cls, storage: WorkspaceStorage) -> Self:
        catalogue, record = storage.catalogue, last_record(storage)
        return cls(
            catalogue.revision,
            catalogue.count_scheduled(),
            decision_ids(catalogue),
            catalogue.removals.count(),
            storage.logs.imported.version(),
            record.id if record else None,
        )


@dataclass(frozen=True)
class Loaded:
    """A snapshot, and what the next load can reuse."""

    snapshot: FeedSnapshot
    versions: Versions
    cursor: int
    """The serial number of the last live event in the snapshot."""
    articles: pl.DataFrame
    """With the scheduled ones, which the snapshot lacks."""
    graph: GraphFrames
    build: str | None
    """The build that `graph` is from. It is an earlier one if the latest could not be read."""
    problem: str | None
    """Why it could not be read."""


def load_snapshot(storage: WorkspaceStorage, previous: Loaded | None, *, live: bool) -> Loaded:
    """The workspace as it is now.

    A `live` feed holds only the latest events that count, so that a flood of others cannot push
    them out. It does not wait for a build, and does without a graph that cannot be read.
    """
    # Taken first: what arrives while the rest is read leaves the result out of date.
    versions, catalogue = Versions.of(storage), storage.catalogue
    if previous and versions == previous.versions and versions.build == previous.build:
        return with_new_events(storage, previous, live=live)
    graph, build = (previous.graph, previous.build) if previous else (NO_GRAPH, None)
    problem = None
    if versions.build != build:
        try:
            graph, build = read_graph(storage, wait=not live), versions.build
        except NewskgError as error:
            if not live:
                raise
            # It is no fault if another build came in between. Its graph is read when it ends.
            overtaken = storage.is_busy("build") or Versions.of(storage).build != versions.build
            problem = None if overtaken and not isinstance(error, Unavailable) else str(error)
    if previous and previous.versions.removals == versions.removals:
        changed = catalogue.articles(changed_after=previous.versions.articles)
        kept = previous.articles.join(changed, on="id", how="anti")
        articles, cursor = pl.concat([kept, changed]).sort("id"), previous.cursor
        held = _with_urls_matched(storage, previous.snapshot.events, articles)
        events = pl.concat([held, catalogue.events.since(cursor)], rechunk=True)
    else:
        articles, cursor = catalogue.articles(), 0
        events = catalogue.events.latest(MOST_EVENTS) if live else catalogue.events.since()
    cursor = max(cursor, events["serial"][-1]) if len(events) else cursor
    events = events.filter(IS_COUNTED).tail(MOST_EVENTS) if live else events
    corpus = Corpus(feed_dataset(storage, articles, graph, events))
    if previous:
        # With the same graph, a model need not encode the unchanged articles again.
        earlier = previous.snapshot.articles.corpus
        if corpus.dataset.read_graph().mentions is earlier.dataset.read_graph().mentions:
            corpus.earlier = weakref.ref(earlier)
    return Loaded(FeedSnapshot.of(corpus), versions, cursor, articles, graph, build, problem)


def with_new_events(storage: WorkspaceStorage, loaded: Loaded, *, live: bool) -> Loaded:
    """The same articles and graph, with the live events up to now."""
    events = storage.catalogue.events.since(loaded.cursor)
    if events.is_empty():
        return loaded
    snapshot = loaded.snapshot.plus(events.filter(IS_COUNTED) if live else events)
    snapshot = snapshot.trimmed() if live else snapshot
    return replace(loaded, snapshot=snapshot, cursor=events["serial"][-1])


def _with_urls_matched(
    storage: WorkspaceStorage, events: pl.DataFrame, articles: pl.DataFrame
) -> pl.DataFrame:
    """A click that came before its article holds a URL. It gets the id, as the stored one does."""
    clicked = pl.col("article_id")
    unknown = events.filter(clicked.str.contains("/"), ~clicked.is_in(articles["id"].implode()))
    ids = storage.catalogue.find_urls(unknown["article_id"].unique())
    return events.with_columns(clicked.replace(ids)) if ids else events
