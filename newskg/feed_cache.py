"""What feeds keep in the cache between starts: the summary of the imported logs, and embeddings."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from newsdata.errors import NewskgError, Unavailable
from newsdata.logs import deduplicate_histories
from newsdata.storage import WorkspaceStorage
from newsdata.tables import ARTICLES, Log
from newskg.demo.readers import LOG_NAME as SIMULATED
from recommend.array_files import FOLDER, array_file, map_arrays, write_arrays
from recommend.behaviour.log_summary import FORMAT, LogSummary
from recommend.checkpoints import fingerprint
from recommend.dataset import Dataset
from recommend.graph import GraphFrames

LOCK = "feed-cache"


class LazyLogs(Sequence[Log]):
    """The imported logs, read when they are first needed.

    The demo's log is used only while it is the only one. So a demo site keeps its popularity
    signals when visitors start to click.
    """

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage, self.version = storage, logs_version(storage)
        names = [name for name, *_ in self.version]
        self._names = [name for name in names if name != SIMULATED or len(names) == 1]

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, index: Any) -> Any:
        return self._logs[index]

    def __iter__(self) -> Iterator[Log]:
        return iter(self._logs)

    def read(self) -> list[Log]:
        """As they are now."""
        return [deduplicate_histories(self._storage.logs.read(name)) for name in self._names]

    @cached_property
    def _logs(self) -> list[Log]:
        logs = self.read()
        # Newer logs may name articles that the feed has no position for.
        if logs_version(self._storage) != self.version:
            raise Unavailable("The logs have just changed. Try again.")
        return logs


@dataclass(frozen=True)
class FeedLogs:
    summary: LogSummary
    whole: LazyLogs

    @classmethod
    def read(cls, storage: WorkspaceStorage, removals: int) -> Self:
        """`removals` is the number of removals so far."""
        whole = LazyLogs(storage)
        path = array_file(storage.cache, "logs", fingerprint(FORMAT, whole.version, removals))
        if arrays := map_arrays(path):
            return cls(LogSummary.from_arrays(arrays), whole)
        dataset = Dataset(
            ARTICLES.to_frame(), whole.read(), GraphFrames, storage.models, storage.cache
        )
        summary = LogSummary.of(dataset)

        def write() -> None:
            # Another process may have written it meanwhile, and all should map one file.
            if logs_version(storage) == whole.version and not map_arrays(path):
                write_arrays(path, summary.to_arrays(), kept=1)

        if len(whole):
            write_to_cache(storage, removals, write)
        arrays = map_arrays(path)
        return cls(LogSummary.from_arrays(arrays) if arrays else summary, whole)


def logs_version(storage: WorkspaceStorage) -> list[tuple[str, int, int]]:
    """Each imported log's name, size and time. It changes whenever a log does."""
    version = []
    for path in sorted(storage.logs.imported.folder.glob("*.parquet")):
        with suppress(FileNotFoundError):
            version.append((path.stem, (file := path.stat()).st_size, file.st_mtime_ns))
    return version


def write_to_cache(storage: WorkspaceStorage, removals: int, write: Callable[[], None]) -> None:
    """Call `write`, unless something has been removed since there were so many `removals`.

    A feed does without the cache if it cannot be written.
    """
    with suppress(OSError, NewskgError), storage.lock(LOCK):
        if storage.catalogue.removals.count() == removals:
            write()


def erase_cache(storage: WorkspaceStorage) -> None:
    with storage.lock(LOCK), suppress(FileNotFoundError):
        shutil.rmtree(storage.cache / FOLDER)
