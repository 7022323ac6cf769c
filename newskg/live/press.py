"""Keeps an edition current. Requests only ever pick up a finished one."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from newsdata.errors import NewskgError
from newsdata.sql.events import EVENTS
from newsdata.storage import WorkspaceStorage
from newskg.live.events import logs_of, without_rereads
from newskg.live.sources import MOST_EVENTS, Base, Versions, preparing, read_base, with_events
from recommend.feed.edition import Edition
from recommend.feed.pipeline import warm

# Recent events are counted on top of a base, and join it when there are this many.
MOST_RECENT = 5_000
# They also join it after a time, for the sake of similar readers: the first of these in seconds,
# or the second times as long as the last renewal took, up to the third.
JOINED_AFTER, JOINED_AFTER_COSTS, JOINED_BY = 10, 100, 300
# Counting recent events may take this share of the time, and this many seconds in a burst.
COUNTING_SHARE, COUNTING_BURST = 0.05, 2.0
# All in seconds.
CLOCK_STEP, LONGEST_REST = 10, 5
READ_AGAIN, RETRY_AFTER = 6 * 3600, 60
PREPARING_AT_START, PREPARING_BEFORE_A_SWAP = 90, 15


@dataclass(frozen=True)
class Current:
    base: Base
    edition: Edition
    """The base's, with `recent` on top."""
    recent: pl.DataFrame
    cursor: int
    last_click: object = None


class Press:
    """`renew` is for one thread; the rest is for any."""

    def __init__(self, storage: WorkspaceStorage, closed: threading.Event, device: str) -> None:
        self._device = device
        self._storage, self._closed, self._counting = storage, closed, threading.Lock()
        self._credit, self._credited_at = COUNTING_BURST, time.monotonic()
        self._unprepared: Iterator[None] = iter(())
        self._join_at = self._rested_at = 0.0
        self._last_click: object = None
        self.current: Current
        began = time.monotonic()
        self._swap(read_base(storage, None, device), PREPARING_AT_START)
        self._rest_after(began)

    def clicked(self) -> None:
        self._last_click = object()

    def latest(self) -> Current:
        """With every click that `clicked` has told of, unless counting is taking too much time."""
        if self.current.last_click is not self._last_click and self._credit > 0:
            with self._counting:
                if self.current.last_click is not self._last_click:
                    self._count()
        return self.current

    def count(self, *, must: bool = False) -> None:
        """Bring the trends and the clock up to date."""
        with self._counting:
            now = time.monotonic()
            earned, self._credited_at = COUNTING_SHARE * (now - self._credited_at), now
            self._credit = min(self._credit + earned, COUNTING_BURST)
            # Some credit is left for the next click.
            if must or self._credit > COUNTING_BURST / 2:
                self._count()

    @property
    def stale(self) -> bool:
        return Versions.of(self._storage) != self.current.base.versions

    def renew(self) -> bool:
        """Do the most pressing piece of slow work, and say whether more is waiting."""
        base, recent, began = self.current.base, len(self.current.recent), time.monotonic()
        behind = base.problem or base.graph.build != base.versions.build
        if self.stale or time.time() - base.read_at > (RETRY_AFTER if behind else READ_AGAIN):
            if began >= self._rested_at:
                self._swap(read_base(self._storage, base, self._device), PREPARING_BEFORE_A_SWAP)
                self._rest_after(began)
        elif recent >= MOST_RECENT or (recent and began > self._join_at):
            self._publish(with_events(self._storage, base))
            self._rest_after(began)
        try:
            return next(self._unprepared, False) is None
        except NewskgError as error:
            self.drop_model(error)
            return False

    def drop_model(self, error: NewskgError) -> None:
        """Rank without it, until it is tried again."""
        with self._counting:
            current, self._unprepared = self.current, iter(())
            base = _without_model(current.base, error)
            self.current = replace(current, base=base, edition=replace(current.edition, model=None))

    def _swap(self, base: Base, seconds: float) -> None:
        began, steps = time.monotonic(), preparing(base.edition)
        try:
            for _ in steps:
                if time.monotonic() - began > seconds or self._closed.is_set():
                    break
        except NewskgError as error:
            base, steps = _without_model(base, error), iter(())
        self._publish(base)
        self._unprepared = steps

    def _count(self) -> None:
        began = time.monotonic()
        self.current = self._counted(self.current)
        self._credit = max(self._credit - (time.monotonic() - began), -COUNTING_BURST / 4)

    def _publish(self, base: Base) -> None:
        _warm(base.edition)
        with self._counting:
            self.current = self._counted(
                Current(base, base.edition, EVENTS.to_frame(), base.cursor)
            )

    def _rest_after(self, began: float) -> None:
        """A stream of changes must not keep a core from the readers."""
        now = time.monotonic()
        self._rested_at = now + min(now - began, LONGEST_REST)
        self._join_at = now + min(max(JOINED_AFTER, JOINED_AFTER_COSTS * (now - began)), JOINED_BY)

    def _counted(self, current: Current) -> Current:
        current = replace(current, last_click=self._last_click)
        base, edition = current.base, current.edition
        new, now = self._storage.catalogue.events.since(current.cursor), time.time()
        if len(new):
            recent = pl.concat([current.recent, without_rereads(new, base.edition)], rechunk=True)
            current = replace(current, recent=recent.tail(MOST_EVENTS), cursor=new["serial"][-1])
            edition = base.edition.plus(logs_of(current.recent))
        elif now < edition.now + CLOCK_STEP:
            return current
        _warm(edition := edition.at(now))
        return replace(current, edition=edition)


def _warm(edition: Edition) -> None:
    # The request that meets the model's error drops the model.
    with suppress(NewskgError):
        warm(edition)


def _without_model(base: Base, error: NewskgError) -> Base:
    edition = replace(base.edition, model=None)
    return replace(base, edition=edition, problem=str(error), read_at=time.time())
