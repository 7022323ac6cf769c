"""Keeps a live feed's snapshot and model current. Requests only ever pick up finished ones."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ctypes import c_uint64
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.feed_cache import write_to_cache
from newskg.live.arms import ArmModels
from newskg.loader import Loaded, Versions, load_snapshot, with_new_articles, with_new_events
from recommend import registry
from recommend.behaviour.stream import HOUR
from recommend.feed.candidates import CANDIDATES, best_of
from recommend.feed.pipeline import warm, warm_related
from recommend.feed.rank import default_model
from recommend.feed.snapshot import FeedSnapshot
from recommend.models.base import Model

# Adding new events to the snapshot may take this share of the time, and this many seconds in a
# burst. Past that, requests see the clicks of others a little later.
COUNTING_SHARE, COUNTING_BURST = 0.05, 2.0
# In seconds: the longest pause after a load, and the wait before a failed one is tried again.
LONGEST_REST, RETRY_AFTER = 5, 60
# In seconds: how long a model may encode articles besides the current ones, before a new graph or
# model replaces the running one. The rest follow later.
ENCODING_BEFORE_A_SWAP = 15
# In seconds. Loading the sentence encoder slows requests, and a short run never needs it.
PRELOAD_AFTER = 5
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
    """`refresh` is for one thread, and `add_articles` for another. The rest is for any.

    A new graph or model can take many seconds, and a new article must not wait for that.
    """

    def __init__(
        self, storage: WorkspaceStorage, closed: threading.Event, device: str, last_click: c_uint64
    ) -> None:
        """`last_click` changes whenever any worker of the server has stored a click."""
        self._storage, self._closed, self._device = storage, closed, device
        self._swapping, self._changing = threading.Lock(), threading.Lock()
        self._credit, self._credited_at = COUNTING_BURST, time.monotonic()
        self._unencoded: Iterator[None] = iter(())
        self._last_click = last_click
        self._rested_at = self._tried_at = 0.0
        self.arms = ArmModels(storage, device)
        self.current: Current
        self._load(None)
        self._preload_at = time.monotonic() + PRELOAD_AFTER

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
        """Whether the feed lacks any change."""
        versions = self.current.loaded.versions
        return versions.with_articles_of(self._storage) != versions or self._must_load()

    def add_articles(self) -> None:
        """Take in the articles that any program has published or edited."""
        began, versions = time.monotonic(), self.current.loaded.versions
        if versions.with_articles_of(self._storage) == versions:
            return
        with self._changing:
            current = self.current
            loaded, steps = self._with_new_articles(current.loaded, current.model)
            with self._swapping:
                # A request may have dropped the model meanwhile.
                self._add_events(replace(self.current, loaded=loaded, loaded_at=time.time()))
                self._unencoded = steps if steps and self.current.model else self._unencoded
        warm_related(loaded.snapshot.articles)
        # A stream of changes must not keep a core from the readers.
        self._closed.wait(min((time.monotonic() - began) / 2, LONGEST_REST))

    def refresh(self) -> bool:
        """Do the most pressing piece of slow work, and say whether more is waiting."""
        current = self.current
        problem = current.problem or self.arms.problem
        behind = problem or current.loaded.build != current.loaded.versions.build
        due = self._must_load() or (behind and time.monotonic() - self._tried_at > RETRY_AFTER)
        if due and time.monotonic() >= self._rested_at:
            self._load(current)
            self._preload_at = min(self._preload_at, time.monotonic() + PRELOAD_AFTER)
        self._renew_trends()
        try:
            return next(self._unencoded, False) is None or self.arms.encode() or self._preload()
        except NewskgError as error:
            self.drop_model(error)
            return False

    def drop_model(self, error: NewskgError) -> None:
        """Rank without it, until it is tried again."""
        with self._swapping:
            self._unencoded, self._tried_at = iter(()), time.monotonic()
            self.current = replace(self.current, model=None, model_problem=str(error))

    def _model_version(self) -> tuple[str, str | None]:
        name = self._storage.settings.models.default
        return name, registry.live_version_id(self._storage.models, name)

    def _must_load(self) -> bool:
        """Whether anything but the articles has changed."""
        current, versions = self.current, Versions.of(self._storage)
        held = replace(
            current.loaded.versions, articles=versions.articles, scheduled=versions.scheduled
        )
        return (versions, self._model_version()) != (held, current.model_version) or self.arms.stale

    def _load(self, last: Current | None) -> None:
        began, version, problem = time.monotonic(), self._model_version(), None
        # Importing torch takes as long as reading the workspace, so the two overlap.
        removals = self._storage.catalogue.removals.count()
        with ThreadPoolExecutor(1) as thread:
            loading = thread.submit(self._model, last, version, removals)
            loaded = load_snapshot(self._storage, last.loaded if last else None, live=True)
            warm(loaded.snapshot.at(time.time()), None)
        warmed = partial(self._warm, loaded, ENCODING_BEFORE_A_SWAP if last else 0)
        try:
            same = loaded.versions.removals == removals
            model = loading.result() if same else self._model(None, version, removals)
            steps = warmed(model)
        except NewskgError as error:
            model, steps, problem = None, warmed(None), str(error)
        self.arms.load(loaded.versions.removals, warmed)
        refusal = None if model else registry.refusal(self._storage.models, version[0])
        if last:
            warm_related(loaded.snapshot.articles)
        with self._changing:
            loaded, later_steps = self._with_new_articles(loaded, model)
            with self._swapping:
                self._add_events(Current(loaded, time.time(), model, version, problem, refusal))
                self._unencoded, self._tried_at = later_steps or steps, time.monotonic()
        # A stream of changes must not keep a core from the readers.
        self._rested_at = time.monotonic() + min(time.monotonic() - began, LONGEST_REST) * bool(
            last
        )

    def _model(
        self, last: Current | None, version: tuple[str, str | None], removals: int
    ) -> Model | None:
        # A removal may have rewritten the model's files.
        held = last and (last.model_version, last.loaded.versions.removals, last.model_problem)
        if last and held == (version, removals, None):
            return last.model
        return default_model(self._storage.models, version[0], self._device)

    def _with_new_articles(
        self, earlier: Loaded, model: Model | None
    ) -> tuple[Loaded, Iterator[None] | None]:
        """A snapshot that is ready for requests; and if it is new, the steps of encoding left."""
        loaded, steps = with_new_articles(self._storage, earlier), None
        if loaded is not earlier:
            # The request that meets a model's error drops that model.
            with suppress(NewskgError):
                steps = self._warm(loaded, 0, model)
            for other in self.arms.models:
                with suppress(NewskgError):
                    self._warm(loaded, 0, other)
        return loaded, steps

    def _warm(self, loaded: Loaded, seconds: float, model: Model | None) -> Iterator[None]:
        """Encode articles for so long, and make one feed. Returns the steps that are left."""
        steps, deadline = self._encoding(loaded, model), time.monotonic() + seconds
        for _ in steps:
            if time.monotonic() > deadline or self._closed.is_set():
                break
        with suppress(NewskgError):
            warm(loaded.snapshot.at(time.time()), model)
        loaded.snapshot.caches.trends_are_renewed = True
        return steps

    def _renew_trends(self) -> None:
        """The models that rank impressions count by the hour, from all of the logs."""
        current, now = self.current, time.time()

        def warm_all(snapshot: FeedSnapshot) -> None:
            for model in current.model, *self.arms.models:
                with suppress(NewskgError):
                    warm(snapshot.at(now), model)

        snapshot = current.loaded.snapshot
        if snapshot.caches.trends and snapshot.lacks_trends(int(snapshot.at(now).as_of // HOUR)):
            snapshot.renew_trends(warm_all)

    def _preload(self) -> bool:
        """Load what the first new article, or the first related list, would have to wait for."""
        current, index = self.current, self.current.loaded.snapshot.articles
        warm_related(index)
        if time.monotonic() > self._preload_at:
            self._preload_at = np.inf
            for model in filter(None, [current.model, *self.arms.models]):
                with suppress(NewskgError):
                    model.preload(index.corpus)
        return False

    def _add_events(self, current: Current) -> None:
        began, last_click = time.monotonic(), self._last_click.value
        loaded = with_new_events(self._storage, current.loaded, live=True)
        self.current = replace(current, loaded=loaded, last_click=last_click)
        self._credit = max(self._credit - (time.monotonic() - began), -COUNTING_BURST / 4)

    def _encoding(self, loaded: Loaded, model: Model | None) -> Iterator[None]:
        """Have the model encode articles, a few at each step, and then save them.

        First the current ones, then each category's latest, then those in histories, the most read
        first. Any other is encoded when a feed needs it.
        """
        if model is None:
            return
        snapshot, index = loaded.snapshot, loaded.snapshot.articles
        context = snapshot.at(time.time())
        if len(context.pool.articles):
            model.prepare(index.corpus, context.pool.articles)
            yield
        need = snapshot.histories.counts + snapshot.clicks.counts(len(index.corpus))
        most, topics = need.max(initial=0), index.topics
        for category in range(topics.entities, len(topics.articles)):
            need[context.most_current(topics.articles[category], CANDIDATES)] = most + 1
        articles = best_of(need, MOST_ENCODED)
        for first in range(0, len(articles), ENCODED_AT_ONCE):
            model.prepare(index.corpus, np.sort(articles[first : first + ENCODED_AT_ONCE]))
            yield
        save = partial(model.save_prepared, index.corpus)
        write_to_cache(self._storage, loaded.versions.removals, save)
