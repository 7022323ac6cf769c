"""What any process has removed, or dated in the future, since a snapshot was loaded."""

import threading

import numpy as np

from newsdata.catalogue import Catalogue
from newskg.live.refresher import Current
from recommend.feed.snapshot import NOTHING


class Removals:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._lock = catalogue, threading.Lock()
        self._as_of, self._articles = (0.0, 0, 0), NOTHING

    def articles(self, current: Current) -> np.ndarray:
        """Positions in the article index. It costs two small queries, except after a change."""
        catalogue, versions = self._catalogue, current.loaded.versions
        index = current.loaded.snapshot.articles
        count, revision = catalogue.removals.count(), catalogue.revision
        if (count, revision) == (versions.removals, versions.articles):
            return NOTHING
        with self._lock:
            if self._as_of != (as_of := (current.loaded_at, count, revision)):
                gone = set(catalogue.scheduled_ids())
                if count != versions.removals:
                    gone |= set(index.ids).difference(catalogue.ids())
                places = index.places(gone)
                self._as_of, self._articles = as_of, places[places < len(index)]
            return self._articles

    def has_reader(self, current: Current, user: str) -> bool:
        """It goes by the tombstone, which stays after the erasure is finished."""
        removals = self._catalogue.removals
        changed = removals.count() != current.loaded.versions.removals
        return changed and bool(removals.removed([user], "reader"))
