"""What the views of one process share: its workspace, and that workspace's live feed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from newskg.live import LiveFeed
    from newskg.workspace import Workspace

_feed: "LiveFeed"


def workspace() -> "Workspace":
    return settings.WORKSPACE


def live_feed() -> "LiveFeed":
    return _feed


@contextmanager
def running(build: bool, device: str = "auto") -> Iterator[None]:
    """Keep the graph store and the live feed open while the server runs."""
    global _feed
    with workspace().graph.keep_open(), workspace().feed.live(build=build, device=device) as _feed:
        yield
