"""Reading a workspace into an edition, as little of it as has changed."""

import time
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from kg_build.record import last_record
from newsdata.decisions import decision_ids
from newsdata.errors import NewskgError, Unavailable
from newsdata.sql.events import EVENTS, SERVED, SERVED_CLICKS
from newsdata.storage import WorkspaceStorage
from newsdata.tables import Log
from newskg.datasets import feed_dataset, read_graph, read_stories
from newskg.live.events import logs_of
from recommend import registry
from recommend.behaviour.activity import Activity
from recommend.dataset import Dataset
from recommend.feed.archive import open_archive
from recommend.feed.edition import Edition
from recommend.feed.pipeline import CANDIDATES
from recommend.feed.rank import default_model
from recommend.feed.recall import best_of
from recommend.graph import GraphFrames

# Only the latest live events count for trends and similar readers. That bounds the memory.
MOST_EVENTS = 300_000
PREPARED_AT_ONCE = 2_000
MOST_PREPARED = 200_000


@dataclass(frozen=True)
class Versions:
    """Of everything but live events that an edition is made from. Quick to take."""

    articles: int
    scheduled: int
    """How many articles are dated in the future. It falls when one of them is published."""
    decisions: list[int]
    removals: int
    logs: object
    build: str | None
    model: tuple[str, str | None]

    @classmethod
    def of(cls, storage: WorkspaceStorage) -> Self:
        catalogue, record, name = (
            storage.catalogue,
            last_record(storage),
            storage.settings.models.default,
        )
        return cls(
            catalogue.revision,
            catalogue.count_scheduled(),
            decision_ids(catalogue),
            catalogue.removals.count(),
            storage.logs.imported.version(),
            record.id if record else None,
            (name, registry.live_version_id(storage.models, name)),
        )


@dataclass(frozen=True)
class Graph:
    build: str | None
    frames: GraphFrames
    stories: dict[str, str]


@dataclass(frozen=True)
class Base:
    """An edition of the live events up to `cursor`, and what the next one can reuse."""

    edition: Edition
    versions: Versions
    articles: pl.DataFrame
    """With the scheduled ones, which the edition lacks."""
    graph: Graph
    imported: list[Log]
    """By the feed's clock."""
    events: pl.DataFrame
    cursor: int
    problem: str | None
    """Why the graph or the model is not the latest."""
    read_at: float


def read_base(storage: WorkspaceStorage, last: Base | None, device: str) -> Base:
    """A graph or a model that cannot be had is done without."""
    # Taken first: what arrives while the rest is read leaves this base stale.
    versions, problem = Versions.of(storage), None
    graph = last.graph if last else Graph(None, GraphFrames(), {})
    if versions.build != graph.build:
        try:
            graph = Graph(versions.build, read_graph(storage, wait=False), read_stories(storage))
        except NewskgError as error:
            # It is no fault if another build came in between. Its graph is read when it ends.
            overtaken = storage.is_busy("build") or Versions.of(storage).build != versions.build
            problem = None if overtaken and not isinstance(error, Unavailable) else str(error)
    catalogue = storage.catalogue
    if last and last.versions.removals == versions.removals:
        changed = catalogue.articles(changed_after=last.versions.articles)
        articles = pl.concat([last.articles.join(changed, on="id", how="anti"), changed]).sort("id")
        events, cursor = _latest(last.events, catalogue.events.since(last.cursor), last.cursor)
    else:
        articles, start = catalogue.articles(), max(catalogue.events.cursor() - MOST_EVENTS, 0)
        events, cursor = _latest(EVENTS.to_frame(), catalogue.events.since(start), start)
    dataset, now = feed_dataset(storage, articles, graph.frames, logs_of(events)), time.time()
    prepared = last.edition if last and _only_articles_changed(last, versions, dataset) else None
    try:
        name = versions.model[0]
        model = prepared.model if prepared else default_model(storage.models, name, device)
    except NewskgError as error:
        model, problem = None, str(error)
    archive, activity = open_archive(dataset, now, graph.stories, serving=True)
    if prepared:
        archive.corpus.earlier = weakref.ref(prepared.archive.corpus)
    edition = Edition.of(archive, activity, model, now, now)
    imported = [
        log for log in archive.corpus.dataset.logs if log.name not in (SERVED, SERVED_CLICKS)
    ]
    return Base(edition, versions, articles, graph, imported, events, cursor, problem, now)


def with_events(storage: WorkspaceStorage, base: Base) -> Base:
    """The same articles, graph and model, with the live events up to now."""
    events, cursor = _latest(base.events, storage.catalogue.events.since(base.cursor), base.cursor)
    archive, now = base.edition.archive, time.time()
    activity = Activity(archive.corpus, [*base.imported, *archive.known(logs_of(events))])
    edition = Edition.of(archive, activity, base.edition.model, now, now)
    return replace(base, edition=edition, events=events, cursor=cursor)


def preparing(edition: Edition) -> Iterator[None]:
    """Have the model encode articles, a few at each step.

    First the current ones, then each category's latest, then those in histories, the most read
    first. Any other is encoded when a feed needs it.
    """
    if edition.model is None:
        return
    corpus, need = edition.archive.corpus, edition.readership.counts.astype(np.float64)
    most, filed = need.max(initial=0), edition.archive.topics
    for topic in range(filed.entities, len(filed.articles)):
        need[edition.liveliest(filed.articles[topic], CANDIDATES)] = most + 1
    need[edition.shelf.articles] = most + 2
    articles, first = best_of(need, MOST_PREPARED), len(edition.shelf.articles)
    for part in np.split(articles, range(first, len(articles), PREPARED_AT_ONCE)):
        if len(part):
            edition.model.prepare(corpus, np.sort(part))
            yield


def _only_articles_changed(last: Base, versions: Versions, dataset: Dataset) -> bool:
    """Then the model stays, with what it has encoded of the other articles."""
    if last.problem or versions == last.versions:
        return False
    # A feed does without a graph that holds a scheduled article, so the same build may differ.
    earlier = last.edition.archive.corpus.dataset
    if dataset.read_graph().mentions is not earlier.read_graph().mentions:
        return False
    # Decisions change only reasons, until a build applies them.
    old = last.versions
    return old == replace(
        versions, articles=old.articles, scheduled=old.scheduled, decisions=old.decisions
    )


def _latest(earlier: pl.DataFrame, new: pl.DataFrame, cursor: int) -> tuple[pl.DataFrame, int]:
    events = pl.concat([earlier, new]).tail(MOST_EVENTS).rechunk()
    return events, new["serial"][-1] if len(new) else cursor
