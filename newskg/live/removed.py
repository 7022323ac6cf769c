"""What any process has removed, or dated in the future, since a snapshot was loaded."""

import threading
from dataclasses import dataclass

import numpy as np

from newsdata.catalogue import Catalogue
from newskg.live.refresher import Current
from recommend.feed.snapshot import NOTHING


@dataclass(frozen=True)
class Removed:
    articles: np.ndarray
    """Positions in the snapshot's article index."""
    readers: frozenset[str]


NONE = Removed(NOTHING, frozenset())


class Removals:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._lock = catalogue, threading.Lock()
        self._as_of, self._removed = (0.0, 0, 0), NONE

    def since(self, current: Current) -> Removed:
        """It costs two small queries, except just after a change."""
        catalogue, versions = self._catalogue, current.loaded.versions
        index = current.loaded.snapshot.articles
        count, revision = catalogue.removals.count(), catalogue.revision
        if (count, revision) == (versions.removals, versions.articles):
            return NONE
        with self._lock:
            if self._as_of != (as_of := (current.loaded_at, count, revision)):
                readers, gone = frozenset[str](), set(catalogue.scheduled_ids())
                if count != versions.removals:
                    readers = frozenset(catalogue.removals.pending().readers)
                    gone |= set(index.ids).difference(catalogue.ids())
                # A finished removal is no longer owed.
                if self._as_of[0] == current.loaded_at:
                    readers |= self._removed.readers
                places = index.places(gone)
                self._as_of, self._removed = as_of, Removed(places[places < len(index)], readers)
            return self._removed
