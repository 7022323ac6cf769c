"""`Workspace.feed`: what a reader should read next, and why."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import TYPE_CHECKING

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.results import Results

if TYPE_CHECKING:
    from newskg.live import LiveFeed
    from recommend.feed import Recommendation

log = logging.getLogger(__name__)


class Feed:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage

    def recommend(
        self,
        user: str | None = None,
        *,
        history: Sequence[str] | None = None,
        k: int = 10,
        topics: Sequence[str] = (),
        category: str | Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        max_age: float | None = None,
        model: str | None = None,
        at: datetime | str | None = None,
        device: str = "auto",
    ) -> Results["Recommendation"]:
        """The feed of the reader `user`, or of anyone with this `history` of ids, oldest first.

        Each call reads the workspace again, and logs no impression. For many feeds, use `live`.
        """
        from kg_build.record import last_record
        from newsdata.logs import LIVE_LOGS
        from newskg.datasets import feed_dataset, read_graph, read_stories
        from newskg.entity_search import search_entities
        from recommend import registry
        from recommend.devices import check_device
        from recommend.feed import Recommendation, Request
        from recommend.feed.once import UnknownTopic, feed_once
        from recommend.feed.rank import default_model
        from recommend.graph import GraphFrames

        storage, request = self._storage, Request(k, topics, category, exclude, max_age)
        default = storage.settings.models.default
        as_of = _parse_time(at) if isinstance(at, str) else at
        check_device(device)
        load = registry.load if model else default_model
        ranker = load(storage.models, model or default, device)
        built = last_record(storage) is not None
        served = [storage.logs.read(name) for name in storage.logs.names() if name in LIVE_LOGS]
        graph = read_graph(storage) if built else GraphFrames()
        try:
            items = feed_once(
                feed_dataset(storage, storage.catalogue.articles(), graph, served),
                ranker,
                request,
                user_id=user,
                history=history,
                at=as_of,
                stories=read_stories(storage),
            )
        except UnknownTopic as error:
            for nearest in search_entities(storage, error.topic, 1):
                raise NewskgError(f"{error} Did you mean '{nearest['name']}'?") from None
            raise
        if ranker is None:
            steps = "`newskg build` and " * (not built) + f"`newskg train {default}`"
            log.info("No model is trained, so fixed weights rank this feed. Run %s.", steps)
        return Results.of(Recommendation, items)

    def live(
        self, *, build: bool = True, device: str = "auto"
    ) -> AbstractContextManager["LiveFeed"]:
        """A feed that stays in memory, for a server. With `build=False` it never runs a build."""
        from newskg.live import LiveFeed
        from recommend.devices import require_device

        require_device(device)
        return LiveFeed.open(self._storage, build, device)


def _parse_time(at: str) -> datetime:
    try:
        return datetime.fromisoformat(at.strip())
    except ValueError:
        raise NewskgError(f"'{at}' is not a time such as 2024-03-28T09:30+01:00.") from None
