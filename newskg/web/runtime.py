"""What the views of one process share: its workspace, its live feed and its background work."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from newskg.ingestion.on_demand import PageFetcher
    from newskg.live import LiveFeed
    from newskg.live.retraining import Retraining
    from newskg.workspace import Workspace

_feed: "LiveFeed"
_retraining: "Retraining"
_pages: "PageFetcher"


def workspace() -> "Workspace":
    return settings.WORKSPACE


def live_feed() -> "LiveFeed":
    return _feed


def retraining() -> "Retraining":
    return _retraining


def pages() -> "PageFetcher":
    return _pages


@contextmanager
def running(build: bool, device: str = "auto", intranet: bool = False) -> Iterator[None]:
    """Keep the graph store and the live feed open, and the model trained, while the server runs."""
    from newskg.ingestion.on_demand import PageFetcher
    from newskg.live.retraining import retraining_in_background

    global _feed, _retraining, _pages
    with (
        workspace().graph.keep_open(),
        workspace().feed.live(build=build, device=device) as _feed,
        retraining_in_background(workspace().storage, device) as _retraining,
        closing(PageFetcher(workspace().storage, intranet, _feed.changed)) as _pages,
    ):
        yield
