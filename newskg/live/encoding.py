"""Gives a running feed its sentence embeddings, for related articles.

`newskg encode` makes them in a process of its own. So the server never loads an encoder for this,
and neither its start nor its end waits for a download.
"""

import logging
import time

import polars as pl

from newsdata.storage import WorkspaceStorage
from newskg.live.jobs import Job
from newskg.live.refresher import SnapshotRefresher
from recommend.feed.embeddings import ArticleEmbeddings

log = logging.getLogger(__name__)

# In seconds. Loading the encoder costs as much as hundreds of articles, so new ones share a run.
REST_AT_START, REST, REST_AFTER_A_FAILURE = 2, 60, 3600


class Encoding:
    """For one thread. A failure is no problem of the feed: words and the graph rank the lists."""

    def __init__(
        self, storage: WorkspaceStorage, refresher: SnapshotRefresher, device: str, encodes: bool
    ) -> None:
        """Unless it `encodes`, it only reads what another worker's runs have stored."""
        self._encodes = encodes
        self._storage, self._refresher, self._device = storage, refresher, device
        self._running: Job | None = None
        self._not_before, self._failure = time.monotonic() + REST_AT_START, ""

    def tend(self) -> None:
        if self._running and not self._running.running:
            job, self._running = self._running, None
            self._rest(job.finish())
        embeddings = self._refresher.current.loaded.snapshot.articles.embeddings
        try:
            embeddings.read_cache()
            if self._encodes and self._is_due(embeddings):
                self._running = Job(self._storage, "encode", "--device", self._device)
        except (OSError, pl.exceptions.PolarsError) as error:
            self._rest(str(error))

    def close(self) -> None:
        """What was encoded so far stays in the cache."""
        if self._running:
            self._running.stop()

    def _is_due(self, embeddings: ArticleEmbeddings) -> bool:
        if self._running or embeddings.missing.is_empty() or time.monotonic() < self._not_before:
            return False
        return not self._storage.is_busy("encoding")

    def _rest(self, failure: str | None) -> None:
        self._not_before = time.monotonic() + (REST_AFTER_A_FAILURE if failure else REST)
        if failure and failure != self._failure:
            log.warning(
                "Articles could not be encoded, so words and the graph rank their related "
                "articles. `newskg encode` tries again, and gives the whole error. %s",
                failure,
            )
        self._failure = failure or ""
