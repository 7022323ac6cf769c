"""`Workspace.feed`: what a reader should read next, and why."""

import logging
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import TYPE_CHECKING

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.results import Results

if TYPE_CHECKING:
    from newskg.live import LiveFeed
    from newskg.loader import Loaded
    from recommend.feed import Recommendation
    from recommend.models.base import Model

log = logging.getLogger(__name__)


class Feed:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage, self._loading = storage, threading.Lock()
        self._loaded: Loaded | None = None
        self._last_model: tuple[object, Model | None] = None, None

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

        It logs no impression. The workspace stays in memory, and a later call reads only what has
        changed.
        """
        from newskg.entity_search import search_entities
        from newskg.loader import load_snapshot
        from recommend.devices import check_device
        from recommend.feed import Recommendation, Request
        from recommend.feed.offline import UnknownTopic, recommend_offline

        storage, request = self._storage, Request(k, topics, category, exclude, max_age)
        as_of = _parse_time(at) if isinstance(at, str) else at
        check_device(device)
        with self._loading:
            ranker = self._model(model, device)
            self._loaded = loaded = load_snapshot(storage, self._loaded, live=False)
        try:
            items = recommend_offline(
                loaded.snapshot, ranker, request, user_id=user, history=history, at=as_of
            )
        except UnknownTopic as error:
            for nearest in search_entities(storage, error.topic, 1):
                raise NewskgError(f"{error} Did you mean '{nearest['name']}'?") from None
            raise
        if ranker is None:
            default = storage.settings.models.default
            steps = "`newskg build` and " * (not loaded.build) + f"`newskg train {default}`"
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

    def _model(self, name: str | None, device: str) -> "Model | None":
        """The named model, or else the default one. It is read again only if it has changed."""
        from recommend import registry
        from recommend.feed.rank import default_model

        storage, load = self._storage, registry.load if name else default_model
        name = name or storage.settings.models.default
        version = registry.live_version_id(storage.models, name)
        key = load, name, version, storage.catalogue.removals.count(), device
        if self._last_model[0] != key:
            self._last_model = key, load(storage.models, name, device)
        return self._last_model[1]


def _parse_time(at: str) -> datetime:
    try:
        return datetime.fromisoformat(at.strip())
    except ValueError:
        raise NewskgError(f"'{at}' is not a time such as 2024-03-28T09:30+01:00.") from None
