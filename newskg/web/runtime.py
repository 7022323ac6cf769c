"""What the views of one process share: its workspace, and that workspace's live feed."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from newskg.live import LiveFeed
    from newskg.workspace import Workspace

_open = ExitStack()
_opening = threading.Lock()
_feed: "LiveFeed | None" = None
_build = True


def workspace() -> "Workspace":
    return settings.WORKSPACE


def live_feed() -> "LiveFeed":
    global _feed
    with _opening:
        if _feed is None:
            _feed = _open.enter_context(workspace().feed.live(build=_build))
        return _feed


@contextmanager
def running(build: bool) -> Iterator[None]:
    """Keep the graph store and the feed open for as long as requests come."""
    global _build
    _build = build
    with _open:
        if hasattr(workspace().graph, "keep_open"):
            _open.enter_context(workspace().graph.keep_open())
        yield
