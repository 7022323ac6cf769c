"""What has been removed since an edition was made, by this process or any other."""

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
        self._as_of, self._removed = (0.0, 0), NONE

    def since(self, base: Base) -> Removed:
        """It costs one small query, except just after a removal."""
        count, archive = self._catalogue.removals.count(), base.edition.archive
        if count == base.versions.removals:
            return NONE
        with self._lock:
            if self._as_of != (base.read_at, count):
                readers = frozenset(self._catalogue.removals.owed().readers)
                # A finished removal is no longer owed.
                if self._as_of[0] == base.read_at:
                    readers |= self._removed.readers
                gone = archive.places(set(archive.ids).difference(self._catalogue.ids()))
                self._as_of, self._removed = (base.read_at, count), Removed(gone, readers)
            return self._removed
