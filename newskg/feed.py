"""`Workspace.feed`: what a reader should read next, and why."""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newsdata.times import parse_time
from newskg.articles import Articles
from newskg.results import Results, Row
from newskg.rules import ReaderFeedback, Rules

if TYPE_CHECKING:
    from newskg.experiments import Experiments
    from newskg.live import LiveFeed
    from newskg.loader import Loaded
    from newskg.steering import SteeringSource
    from recommend.feed import Filters, Recommendation
    from recommend.feed.explanation import Explanation
    from recommend.feed.snapshot import FeedSnapshot
    from recommend.models.base import Model

# The rows of `recommend_many` are all held in memory.
MOST_ROWS = 1_000_000

log = logging.getLogger(__name__)


class Feed:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage, self._loading = storage, threading.Lock()
        self._loaded: Loaded | None = None
        self._last_model: tuple[object, Model | None] = None, None
        self.rules, self.feedback = Rules(storage), ReaderFeedback(storage)

    def recommend(
        self,
        user: str | None = None,
        *,
        history: Sequence[str] | None = None,
        k: int = 10,
        topics: Sequence[str] = (),
        model: str | None = None,
        at: datetime | str | None = None,
        device: str = "auto",
        **filters: Unpack["Filters"],
    ) -> Results["Recommendation"]:
        """The feed of the reader `user`, or of anyone with this `history` of ids, oldest first.

        The filters are `category`, `exclude`, `max_age`, `tags`, `authors` and `paywalled`. It logs
        no impression. The workspace stays in memory, and a later call reads only what has changed.
        """
        from recommend.feed import Recommendation, Request
        from recommend.feed.offline import recommend_offline

        request, as_of = Request(k, topics, **filters), parse_time(at)
        with self._ranking(model, device) as (snapshot, ranker):
            items = recommend_offline(
                snapshot,
                ranker,
                request,
                user_id=user,
                history=history,
                at=as_of,
                steerings=self._steerings(),
            )
        return Results.of(Recommendation, items)

    def recommend_many(
        self,
        users: Iterable[str] | str | Path,
        *,
        k: int = 10,
        topics: Sequence[str] = (),
        model: str | None = None,
        at: datetime | str | None = None,
        device: str = "auto",
        **filters: Unpack["Filters"],
    ) -> Results[Row]:
        """Many readers' feeds, as for a newsletter: rows of `user_id`, `rank` and an item's fields.

        `users` is their ids, or a file with an id on each line or a `user_id` column. All feeds
        are made from one state of the workspace, and no impression is logged.
        """
        from recommend.feed import Recommendation, Request
        from recommend.feed.offline import recommend_to_each

        request, as_of = Request(k, topics, **filters), parse_time(at)
        user_ids = _distinct_ids(users)
        if len(user_ids) * k > MOST_ROWS:
            raise NewskgError(
                f"{k:,} articles for each of {len(user_ids):,} readers is past the limit of "
                f"{MOST_ROWS:,} rows. Split the list, or lower k."
            )
        with self._ranking(model, device) as (snapshot, ranker):
            feeds = recommend_to_each(snapshot, ranker, request, user_ids, as_of, self._steerings())
        rows = (
            {"user_id": user_id, "rank": rank, **vars(item)}
            for user_id, items in feeds.items()
            for rank, item in enumerate(items, 1)
        )
        return Results(rows, ["user_id", "rank", *(f.name for f in fields(Recommendation))])

    def explain(
        self,
        article_id: str,
        user: str | None = None,
        *,
        history: Sequence[str] | None = None,
        k: int = 10,
        topics: Sequence[str] = (),
        model: str | None = None,
        at: datetime | str | None = None,
        device: str = "auto",
        **filters: Unpack["Filters"],
    ) -> "Explanation":
        """Why an article, by id or URL, is in the feed that `recommend` gives, or is not."""
        from recommend.feed import Request
        from recommend.feed.offline import explain_offline

        request, as_of = Request(k, topics, **filters), parse_time(at)
        id, steerings = (
            Articles(self._storage).named(article_id, scheduled=True).id,
            self._steerings(),
        )
        with self._ranking(model, device) as (snapshot, ranker):
            return explain_offline(
                snapshot,
                ranker,
                request,
                id,
                user_id=user,
                history=history,
                at=as_of,
                steerings=steerings,
            )

    def live(
        self, *, build: bool = True, device: str = "auto"
    ) -> AbstractContextManager["LiveFeed"]:
        """A feed that stays in memory, for a server. With `build=False` it never runs a build."""
        from newskg.live import LiveFeed
        from recommend.devices import require_device

        require_device(device)
        return LiveFeed.open(self._storage, build, device)

    @contextmanager
    def _ranking(
        self, model: str | None, device: str
    ) -> Iterator[tuple["FeedSnapshot", "Model | None"]]:
        """Yield the snapshot and the model. Adds the advice that needs the workspace."""
        from newskg.entity_search import search_entities
        from newskg.loader import load_snapshot
        from recommend.devices import check_device
        from recommend.feed.offline import UnknownTopic
        from recommend.registry import refusal

        storage = self._storage
        check_device(device)
        with self._loading:
            ranker = self._model(model, device)
            self._loaded = loaded = load_snapshot(storage, self._loaded, live=False)
        try:
            yield loaded.snapshot, ranker
        except UnknownTopic as error:
            for nearest in search_entities(storage, error.topic, 1):
                raise NewskgError(f"{error} Did you mean '{nearest['name']}'?") from None
            raise
        default = storage.settings.models.default
        if ranker is None and (reason := refusal(storage.models, default)):
            log.warning("%s `--model %s` runs it all the same.", reason, default)
        elif ranker is None:
            steps = "`newskg build` and " * (not loaded.build) + f"`newskg train {default}`"
            log.info("No model is trained, so fixed weights rank this feed. Run %s.", steps)

    @cached_property
    def experiments(self) -> "Experiments":
        """Splitting the readers of live feeds between models, settings or "most read"."""
        from newskg.experiments import Experiments

        return Experiments(self._storage)

    def _steerings(self) -> "SteeringSource":
        from newskg.steering import SteeringSource

        return SteeringSource(self._storage.catalogue)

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


def _distinct_ids(users: Iterable[str] | str | Path) -> list[str]:
    from newsdata.readers.reader_ids import read_reader_ids

    ids = read_reader_ids(Path(users).expanduser()) if isinstance(users, str | Path) else users
    distinct = list(dict.fromkeys(ids))
    if wrong := [id for id in distinct if not (isinstance(id, str) and id)]:
        raise NewskgError(f"A reader's id must be text that is not empty, unlike {wrong[0]!r}.")
    return distinct
