"""What the views of one process share: its workspace, its live feed and its background work."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from newskg.ingestion.on_demand import PageFetcher
    from newskg.live import LiveFeed
    from newskg.live.retraining import Retraining
    from newskg.web.workers.parent import Workers
    from newskg.workspace import Workspace

_feed: "LiveFeed"
_retraining: "Retraining"
_pages: "PageFetcher"
_workers: "Workers | None" = None

log = logging.getLogger(__name__)


def workspace() -> "Workspace":
    return settings.WORKSPACE


def live_feed() -> "LiveFeed":
    return _feed


def retraining() -> "Retraining":
    return _retraining


def pages() -> "PageFetcher":
    return _pages


def workers() -> "Workers | None":
    """All workers of the server, or None if it is one process."""
    return _workers


def load_models() -> None:
    """After a change of the live model or the experiment: wait until every worker has it."""
    (_workers or _feed).load_models()


def use(
    feed: "LiveFeed", retraining: "Retraining", pages: "PageFetcher", workers: "Workers | None"
) -> None:
    global _feed, _retraining, _pages, _workers
    _feed, _retraining, _pages, _workers = feed, retraining, pages, workers


@contextmanager
def running(build: bool, device: str = "auto", intranet: bool = False) -> Iterator[None]:
    """For a server of one process: keep the store and the feed open, and the model trained."""
    from newskg.ingestion.on_demand import PageFetcher
    from newskg.live.retraining import retraining_in_background

    with (
        workspace().graph.keep_open(),
        workspace().feed.live(build=build, device=device) as feed,
        retraining_in_background(workspace().storage, device) as retraining,
        closing(PageFetcher(workspace().storage, intranet, feed.changed)) as pages,
    ):
        use(feed, retraining, pages, None)
        yield


def warn_if_empty() -> None:
    state = _feed.state
    if not state.articles:
        log.warning(
            "There are no articles yet. Run `newskg ingest PATH`, publish at /desk/, or open a "
            "page that has the widget."
        )
    elif not state.build and not state.problem:
        log.warning("There is no graph yet, so nothing has entities. Run `newskg build`.")
