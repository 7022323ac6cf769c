"""What any process has removed, or dated in the future, since an edition was made."""

import threading
from dataclasses import dataclass

import numpy as np

from newsdata.catalogue import Catalogue
from newskg.live.sources import Base
from recommend.feed.pipeline import NOTHING


@dataclass(frozen=True)
class Removed:
    articles: np.ndarray
    """Positions in the edition's archive."""
    readers: frozenset[str]


NONE = Removed(NOTHING, frozenset())


class Removals:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._lock = catalogue, threading.Lock()
        self._as_of, self._removed = (0.0, 0, 0), NONE

    def since(self, base: Base) -> Removed:
        """It costs two small queries, except just after a change."""
        catalogue, archive = self._catalogue, base.edition.archive
        count, revision = catalogue.removals.count(), catalogue.revision
        if (count, revision) == (base.versions.removals, base.versions.articles):
            return NONE
        with self._lock:
            if self._as_of != (as_of := (base.read_at, count, revision)):
                readers, gone = frozenset[str](), set(catalogue.scheduled_ids())
                if count != base.versions.removals:
                    readers = frozenset(catalogue.removals.pending().readers)
                    gone |= set(archive.ids).difference(catalogue.ids())
                # A finished removal is no longer owed.
                if self._as_of[0] == base.read_at:
                    readers |= self._removed.readers
                places = archive.places(gone)
                self._as_of, self._removed = as_of, Removed(places[places < len(archive)], readers)
            return self._removed
