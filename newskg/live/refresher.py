"""Keeps a live feed's snapshot and model current. Requests only ever pick up finished ones."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from ctypes import c_uint64
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.live.arms import ArmModels
from newskg.loader import Loaded, Versions, load_snapshot, with_new_events
from recommend import registry
from recommend.feed.candidates import CANDIDATES, best_of
from recommend.feed.pipeline import warm
from recommend.feed.rank import default_model
from recommend.feed.snapshot import FeedSnapshot
from recommend.models.base import Model

# Adding new events to the snapshot may take this share of the time, and this many seconds in a
# burst. Past that, requests see the clicks of others a little later.
COUNTING_SHARE, COUNTING_BURST = 0.05, 2.0
# In seconds: the longest pause after a load, and the wait before a failed one is tried again.
LONGEST_REST, RETRY_AFTER = 5, 60
# In seconds: how long the model may encode articles before it serves. The rest follow later.
ENCODING_AT_START, ENCODING_BEFORE_A_SWAP = 90, 15
ENCODED_AT_ONCE, MOST_ENCODED = 2_000, 200_000


@dataclass(frozen=True)
class Current:
    loaded: Loaded
    loaded_at: float
    model: Model | None
    model_version: tuple[str, str | None]
    """The default model's name, and the id of its live version."""
    model_problem: str | None = None
    refusal: str | None = None
    """Why the default model is not run, though it is trained."""
    last_click: int = 0

    @property
    def problem(self) -> str | None:
        """Why the graph or the model is not the latest."""
        return self.model_problem or self.loaded.problem


class SnapshotRefresher:
    """`refresh` is for one thread; the rest is for any."""

    def __init__(
        self, storage: WorkspaceStorage, closed: threading.Event, device: str, last_click: c_uint64
    ) -> None:
        """`last_click` changes whenever any worker of the server has stored a click."""
        self._storage, self._closed, self._device = storage, closed, device
        self._swapping = threading.Lock()
        self._credit, self._credited_at = COUNTING_BURST, time.monotonic()
        self._unencoded: Iterator[None] = iter(())
        self._last_click = last_click
        self._rested_at = 0.0
        self.arms = ArmModels(storage, device)
        self.current: Current
        self._load(None, ENCODING_AT_START)

    def latest(self) -> Current:
        """With every click of this server, unless counting is taking too much time."""
        if self.current.last_click != self._last_click.value and self._credit > 0:
            with self._swapping:
                if self.current.last_click != self._last_click.value:
                    self._add_events(self.current)
        return self.current

    def count(self, *, must: bool = False) -> None:
        """Add the events that any program has stored since the last time."""
        with self._swapping:
            now = time.monotonic()
            earned, self._credited_at = COUNTING_SHARE * (now - self._credited_at), now
            self._credit = min(self._credit + earned, COUNTING_BURST)
            # Some credit is left for the next click.
            if must or self._credit > COUNTING_BURST / 2:
                self._add_events(self.current)

    @property
    def stale(self) -> bool:
        current, versions = self.current, Versions.of(self._storage)
        held = current.loaded.versions, current.model_version
        return (versions, self._model_version()) != held or self.arms.stale

    def refresh(self) -> bool:
        """Do the most pressing piece of slow work, and say whether more is waiting."""
        current = self.current
        problem = current.problem or self.arms.problem
        behind = problem or current.loaded.build != current.loaded.versions.build
        due = self.stale or (behind and time.time() - current.loaded_at > RETRY_AFTER)
        if due and time.monotonic() >= self._rested_at:
            self._load(current, ENCODING_BEFORE_A_SWAP)
        try:
            return next(self._unencoded, False) is None or self.arms.encode()
        except NewskgError as error:
            self.drop_model(error)
            return False

    def drop_model(self, error: NewskgError) -> None:
        """Rank without it, until it is tried again."""
        with self._swapping:
            self._unencoded = iter(())
            self.current = replace(
                self.current, model=None, model_problem=str(error), loaded_at=time.time()
            )

    def _model_version(self) -> tuple[str, str | None]:
        name = self._storage.settings.models.default
        return name, registry.live_version_id(self._storage.models, name)

    def _load(self, last: Current | None, encoding_seconds: float) -> None:
        began, version, problem = time.monotonic(), self._model_version(), None
        loaded = load_snapshot(self._storage, last.loaded if last else None, live=True)
        warmed = partial(self._warm, loaded.snapshot, encoding_seconds)
        if last and loaded.snapshot.articles is not last.loaded.snapshot.articles:
            loaded.snapshot.articles.embeddings.inherit(last.loaded.snapshot.articles.embeddings)
        try:
            # A removal may have rewritten the model's files.
            same = last and (last.model_version, last.loaded.versions.removals, last.model_problem)
            if last and same == (version, loaded.versions.removals, None):
                model = last.model
            else:
                model = default_model(self._storage.models, version[0], self._device)
            steps = warmed(model)
        except NewskgError as error:
            model, steps, problem = None, warmed(None), str(error)
        self.arms.load(loaded.versions.removals, warmed)
        refusal = None if model else registry.refusal(self._storage.models, version[0])
        with self._swapping:
            self._add_events(Current(loaded, time.time(), model, version, problem, refusal))
            self._unencoded = steps
        # A stream of changes must not keep a core from the readers.
        self._rested_at = time.monotonic() + min(time.monotonic() - began, LONGEST_REST)

    def _warm(self, snapshot: FeedSnapshot, seconds: float, model: Model | None) -> Iterator[None]:
        """Encode articles for so long, and make one feed. Returns the steps that are left."""
        steps, deadline = _encoding(snapshot, model), time.monotonic() + seconds
        for _ in steps:
            if time.monotonic() > deadline or self._closed.is_set():
                break
        # The request that meets the model's error drops the model.
        with suppress(NewskgError):
            warm(snapshot.at(time.time()), model)
        return steps

    def _add_events(self, current: Current) -> None:
        began, last_click = time.monotonic(), self._last_click.value
        loaded = with_new_events(self._storage, current.loaded, live=True)
        self.current = replace(current, loaded=loaded, last_click=last_click)
        self._credit = max(self._credit - (time.monotonic() - began), -COUNTING_BURST / 4)


def _encoding(snapshot: FeedSnapshot, model: Model | None) -> Iterator[None]:
    """Have the model encode articles, a few at each step.

    First the current ones, then each category's latest, then those in histories, the most read
    first. Any other is encoded when a feed needs it.
    """
    if model is None:
        return
    context, index = snapshot.at(time.time()), snapshot.articles
    need = snapshot.histories.counts + snapshot.clicks.counts(len(index.corpus))
    most, topics = need.max(initial=0), index.topics
    for category in range(topics.entities, len(topics.articles)):
        need[context.most_current(topics.articles[category], CANDIDATES)] = most + 1
    need[context.pool.articles] = most + 2
    articles, first = best_of(need, MOST_ENCODED), len(context.pool.articles)
    for part in np.split(articles, range(first, len(articles), ENCODED_AT_ONCE)):
        if len(part):
            model.prepare(index.corpus, np.sort(part))
            yield
