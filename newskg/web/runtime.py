"""What the views of one process share: its workspace, its live feed and its retraining."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from newskg.live import LiveFeed
    from newskg.live.retraining import Retraining
    from newskg.workspace import Workspace

_feed: "LiveFeed"
_retraining: "Retraining"


def workspace() -> "Workspace":
    return settings.WORKSPACE


def live_feed() -> "LiveFeed":
    return _feed


def retraining() -> "Retraining":
    return _retraining


@contextmanager
def running(build: bool, device: str = "auto") -> Iterator[None]:
    """Keep the graph store and the live feed open, and the model trained, while the server runs."""
    from newskg.live.retraining import retraining_in_background

    global _feed, _retraining
    with (
        workspace().graph.keep_open(),
        workspace().feed.live(build=build, device=device) as _feed,
        retraining_in_background(workspace().storage, device) as _retraining,
    ):
        yield
