"""Real news stories and simulated readers, for `newskg demo` and the notebooks."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from newskg.workspace import Workspace


def add_stories(workspace: "Workspace") -> None:
    """Ingest the 300 stories, unless they are there. A workspace with other data is refused."""
    from newskg.demo import steps

    steps.refuse_own_data(workspace)
    if not len(workspace.articles):
        steps.ingest_stories(workspace, datetime.now(UTC).replace(microsecond=0))


def add_readers(workspace: "Workspace") -> None:
    """Add the stories, their graph and simulated readers: whichever of them is not there."""
    from newskg.demo import readers, steps, stories

    add_stories(workspace)
    workspace.graph.build()
    if readers.LOG_NAME not in workspace.layout.logs.names():
        newest = workspace.articles.page(limit=1).articles[0]
        steps.simulate_readers(workspace, newest.time + stories.APART)
