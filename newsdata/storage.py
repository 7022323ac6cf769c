"""A workspace on disk: the paths of its parts, its locks, and its open catalogue and logs."""

import fnmatch
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from newsdata.errors import NewskgError
from newsdata.files import DRAFTS, drop_drafts
from newsdata.settings import FILE_NAME, FORMAT, Settings, read_settings, write_setting

if TYPE_CHECKING:
    from newsdata.catalogue import Catalogue
    from newsdata.logs import AllLogs

log = logging.getLogger(__name__)


class WorkspaceStorage:
    """The folder of one workspace. Nothing is written to it until `create` is called."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.knowledge = root / "knowledge"
        self.vectors = root / "vectors" / "entities.parquet"
        self.cache = root / "cache"
        self.extractions = root / "cache" / "extractions"
        self.graph_tables = root / "graph" / "tables"
        self.models = root / "models"
        self._opened: tuple[str | None, Catalogue] | None = None
        self._opening = threading.Lock()

    def exists(self) -> bool:
        return (self.root / FILE_NAME).is_file()

    def create(self) -> None:
        with self.lock("create"):
            if not self.exists():
                write_setting(self.root, "format", FORMAT)

    @property
    def settings(self) -> Settings:
        """The file is read on every call, so that a running server sees an edit."""
        if not self.exists():
            raise NewskgError(
                f"There is no workspace at {self.root}. Make one with `newskg ingest PATH` or "
                "`newskg demo`, or name another with --workspace."
            )
        return read_settings(self.root)

    @property
    def rules(self) -> Path:
        return self.root / self.settings.extraction.rules

    @property
    def catalogue(self) -> "Catalogue":
        """The catalogue is opened once, so that a server's threads share its connections."""
        from newsdata.catalogue import Catalogue
        from newsdata.sql.database import URL_VARIABLE

        language, url = self.settings.language, os.environ.get(URL_VARIABLE)
        with self._opening:
            if not self._opened or self._opened[0] != url or not self._opened[1].path.exists():
                self._opened = url, Catalogue(self.root)
            catalogue = self._opened[1]
        catalogue.listing.language = language
        return catalogue

    @property
    def logs(self) -> "AllLogs":
        from newsdata.logs import AllLogs, ImportedLogs

        return AllLogs(ImportedLogs(self.root / "logs"), self.catalogue)

    def is_busy(self, work: str) -> bool:
        """Whether any process holds the `lock` for this kind of work."""
        try:
            with FileLock(self.root / "locks" / f"{work}.lock", blocking=False):
                return False
        except Timeout:
            return True

    @contextmanager
    def lock(self, work: str) -> Iterator[None]:
        """Let one process at a time do this kind of work. A killed process loses its lock."""
        folder = self.root / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / f"{work}.lock")
        try:
            lock.acquire(timeout=1)
        except Timeout:
            log.info("Waiting for another %s in this workspace to finish.", work)
            lock.acquire()
        try:
            self.drop_drafts()
            yield
        finally:
            lock.release()

    def drop_drafts(self) -> None:
        """Delete the half-written files that killed commands left behind."""
        drop_drafts(self.root)
        for part in ("logs", "vectors", "knowledge", "cache", "graph", "models"):
            for folder, inside, _ in os.walk(self.root / part):
                if fnmatch.filter(inside, DRAFTS):
                    drop_drafts(Path(folder))
