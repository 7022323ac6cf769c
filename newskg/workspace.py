"""`Workspace`, the entry point of the Python API."""

import os
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from newsdata.settings import Settings
from newsdata.storage import WorkspaceStorage
from newskg.articles import Articles
from newskg.feed import Feed
from newskg.graph import Graph
from newskg.models import Models
from newskg.results import Results

if TYPE_CHECKING:
    from newskg.status import StatusRow


class Workspace:
    """One folder of articles and logs, with their graph and models. The first ingest creates it.

    The methods of `articles`, `graph`, `models` and `feed` import heavy libraries only when they
    are called, so that each command loads only what it needs.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get("NEWSKG_WORKSPACE") or "workspace").expanduser()
        self.storage = WorkspaceStorage(self.path)
        self.articles = Articles(self.storage)
        self.graph = Graph(self.storage)
        self.models = Models(self.storage)
        self.feed = Feed(self.storage)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    @property
    def settings(self) -> Settings:
        return self.storage.settings

    def status(self) -> Results["StatusRow"]:
        """What the workspace holds, which parts are stale, and which command to run next."""
        from newskg.status import StatusRow, status

        return Results.of(StatusRow, status(self.storage))

    def backup(self, file: str | Path) -> None:
        """Write the workspace to a zip file, without its caches. Other commands may be running."""
        from newskg.backup import back_up

        back_up(self.storage, Path(file).expanduser())

    def restore_backup(self, file: str | Path) -> datetime:
        """Fill this workspace, which must be new or empty. Returns the time of the backup."""
        from newskg.backup import restore

        return restore(Path(file).expanduser(), self.path)
