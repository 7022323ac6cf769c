"""Loads a workspace as the snapshot that feeds are made from, reading only what has changed.

`Workspace.feed.recommend` and the live feed both load here.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from kg_build.record import BuildRecord, last_record
from newsdata.decisions import decision_ids
from newsdata.errors import NewskgError, Unavailable
from newsdata.history import IS_COUNTED
from newsdata.storage import WorkspaceStorage
from newskg.datasets import NO_GRAPH, feed_dataset, read_model_graph
from newskg.feed_cache import FeedLogs, logs_version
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
            logs_version(storage),
            record.id if record else None,
        )

    def with_articles_of(self, storage: WorkspaceStorage) -> Self:
        """With the present versions of the articles alone. It takes two small queries."""
        catalogue = storage.catalogue
        return replace(self, articles=catalogue.revision, scheduled=catalogue.count_scheduled())


@dataclass(frozen=True)
class Loaded:
    """A snapshot, and what the next load can reuse."""

    snapshot: FeedSnapshot
    versions: Versions
    cursor: int
    """The serial number of the last live event in the snapshot."""
    articles: pl.DataFrame
    """With the scheduled ones, which the snapshot lacks."""
    logs: FeedLogs
    graph: GraphFrames
    record: BuildRecord | None
    """Of the build that `graph` is from. It is an earlier one if the latest could not be read."""
    problem: str | None
    """Why it could not be read."""

    @property
    def build(self) -> str | None:
        return self.record.id if self.record else None


def load_snapshot(storage: WorkspaceStorage, previous: Loaded | None, *, live: bool) -> Loaded:
    """The workspace as it is now.

    A `live` feed holds only the latest events that count, so that a flood of others cannot push
    them out. It does not wait for a build, and does without a graph that cannot be read.
    """
    # Taken first: what arrives while the rest is read leaves the result out of date.
    versions, catalogue = Versions.of(storage), storage.catalogue
    if previous and versions == previous.versions and versions.build == previous.build:
        return with_new_events(storage, previous, live=live)
    held = previous and (previous.versions.removals, previous.versions.logs)
    if previous and held == (versions.removals, versions.logs):
        graph, record, problem = _latest_graph(storage, previous, live)
        loaded = replace(previous, graph=graph, record=record, problem=problem)
        return _with_changes(storage, loaded, versions, live)
    # Both are read by libraries that leave the interpreter to this thread meanwhile.
    with ThreadPoolExecutor(2) as threads:
        reading_graph = threads.submit(_latest_graph, storage, previous, live)
        reading_logs = threads.submit(FeedLogs.read, storage, versions.removals)
        articles = catalogue.articles()
        events = catalogue.events.latest(MOST_EVENTS) if live else catalogue.events.since()
        (graph, record, problem), logs = reading_graph.result(), reading_logs.result()
    cursor, events = events["serial"][-1] if len(events) else 0, _held(events, live)
    events = _with_urls_matched(storage, events, articles)
    dataset = feed_dataset(storage, articles, graph, events, logs.whole, record)
    corpus = Corpus(dataset, logs.summary.articles, changing=True)
    snapshot = FeedSnapshot.of(
        corpus, logs.summary, previous.snapshot.articles if previous else None
    )
    return Loaded(snapshot, versions, cursor, articles, logs, graph, record, problem)


def with_new_articles(storage: WorkspaceStorage, loaded: Loaded) -> Loaded:
    """For a live feed: the same graph and logs, with the articles as they are now."""
    versions = loaded.versions.with_articles_of(storage)
    return loaded if versions == loaded.versions else _with_changes(storage, loaded, versions, True)


def with_new_events(storage: WorkspaceStorage, loaded: Loaded, *, live: bool) -> Loaded:
    """The same articles and graph, with the live events up to now."""
    events = storage.catalogue.events.since(loaded.cursor)
    if events.is_empty():
        return loaded
    snapshot = loaded.snapshot.plus(events.filter(IS_COUNTED) if live else events)
    snapshot = snapshot.trimmed() if live else snapshot
    return replace(loaded, snapshot=snapshot, cursor=events["serial"][-1])


def _latest_graph(
    storage: WorkspaceStorage, previous: Loaded | None, live: bool
) -> tuple[GraphFrames, BuildRecord | None, str | None]:
    """The graph and its build's record. If they are not the latest, the last value may say why."""
    graph, held = (previous.graph, previous.record) if previous else (NO_GRAPH, None)
    if (record := last_record(storage)) is None or (held and record.id == held.id):
        return (graph, held, None) if record else (NO_GRAPH, None, None)
    try:
        return read_model_graph(storage, wait=not live), record, None
    except NewskgError as error:
        if not live:
            raise
        # It is no fault if another build came in between. Its graph is read when it ends.
        overtaken = storage.is_busy("build") or last_record(storage) != record
        return graph, held, None if overtaken and not isinstance(error, Unavailable) else str(error)


def _with_changes(
    storage: WorkspaceStorage, loaded: Loaded, versions: Versions, live: bool
) -> Loaded:
    """Read the articles and events that `loaded` lacks, and make a snapshot with its graph."""
    catalogue, logs, articles = storage.catalogue, loaded.logs, loaded.articles
    if len(changed := catalogue.articles(changed_after=loaded.versions.articles)):
        kept = articles.filter(~pl.col("id").is_in(changed["id"].implode()))
        articles = pl.concat([kept, changed]).sort("id")
    new = catalogue.events.since(loaded.cursor)
    events = pl.concat([_with_urls_matched(storage, loaded.snapshot.events, articles), new])
    dataset = feed_dataset(
        storage, articles, loaded.graph, _held(events, live), logs.whole, loaded.record
    )
    snapshot = loaded.snapshot.changed(Corpus(dataset, logs.summary.articles, changing=True))
    cursor = new["serial"][-1] if len(new) else loaded.cursor
    return replace(loaded, snapshot=snapshot, versions=versions, cursor=cursor, articles=articles)


def _held(events: pl.DataFrame, live: bool) -> pl.DataFrame:
    return events.filter(IS_COUNTED).tail(MOST_EVENTS) if live else events


def _with_urls_matched(
    storage: WorkspaceStorage, events: pl.DataFrame, articles: pl.DataFrame
) -> pl.DataFrame:
    """A click that came before its article holds a URL. It gets the id, as the stored one does."""
    clicked = pl.col("article_id")
    unknown = events.filter(clicked.str.contains("/"), ~clicked.is_in(articles["id"].implode()))
    ids = storage.catalogue.find_urls(unknown["article_id"].unique())
    return events.with_columns(clicked.replace(ids)) if ids else events
