"""What a server has only once, however many worker processes make its feeds.

With several workers, these objects live in the parent process, and each worker calls them there
(`newskg.web.workers`). So their methods take and return only values that can be pickled.
"""

import itertools
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from ctypes import c_uint64
from dataclasses import dataclass

import numpy as np

from newsdata.sql.click_weights import StoredClick, recent_clicks
from newsdata.sql.database import Database, Row
from newsdata.sql.recorder import Click, Recorder
from newsdata.storage import WorkspaceStorage
from newskg.live.background import BuildTask
from recommend.behaviour.trust import REMEMBERED_FOR, Arrival, Trust


class ClickWriter:
    """Weighs clicks and stores them. It is safe to call from any thread."""

    def __init__(self, database: Database, recorder: Recorder, last_click: c_uint64) -> None:
        self._database, self._recorder, self._last_click = database, recorder, last_click
        self._trust, self._numbers = Trust(), itertools.count(1)
        self._earlier: list[StoredClick] | None = None
        self._restoring = threading.Lock()

    def earlier_readers(self) -> set[str]:
        """Those whose stored clicks the first `store` will count, since they came before it."""
        with self._restoring:
            return {click.user_id for click in self._earlier_clicks()}

    def store(self, clicks: Sequence[Click], imported: Collection[str], has_log: bool) -> None:
        """`imported` has those of these readers, and of `earlier_readers`, who are in a log."""

        def arrival(user: str, article: str, source: str | None, since: float | None) -> Arrival:
            return Arrival(user, article, source, -np.inf if user in imported else since)

        def weigh(row: Row, source: str | None, since: float | None) -> float:
            click = arrival(row["user_id"], row["article_id"], source, since)
            return self._trust.weigh(click, time.time(), has_log=has_log)

        with self._restoring:
            for user, article, since, arrived, weight in self._earlier_clicks():
                self._trust.restore(arrival(user, article, None, since), arrived, weight)
            self._earlier = []
        self._recorder.clicked(clicks, weigh)
        self._last_click.value = next(self._numbers)

    def _earlier_clicks(self) -> list[StoredClick]:
        if self._earlier is None:
            now = time.time()
            self._earlier = recent_clicks(self._database, now - REMEMBERED_FOR, now)
        return self._earlier


@dataclass(frozen=True)
class Shared:
    recorder: Recorder
    clicks: ClickWriter
    builds: BuildTask
    last_click: c_uint64
    """It changes when a click has been stored. Workers read it from shared memory."""
    encodes: bool = True
    """Whether this feed is the one that runs `newskg encode` for new articles."""


@contextmanager
def shared_parts(
    storage: WorkspaceStorage, build: bool, last_click: c_uint64 | None = None
) -> Iterator[Shared]:
    catalogue, last_click = storage.catalogue, c_uint64() if last_click is None else last_click
    with catalogue.events.recording() as recorder, closing(BuildTask(storage, build)) as builds:
        clicks = ClickWriter(catalogue.database, recorder, last_click)
        yield Shared(recorder, clicks, builds, last_click)
