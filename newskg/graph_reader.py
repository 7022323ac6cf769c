"""The part of `Workspace.graph` that reads events, quotes, offices and stories."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any

from cypher import GraphStore, Rows
from cypher.named import MAX_NUMBER, named_query
from kg_build.record import articles_changed
from newsdata.errors import NewskgError, NotFound, Unavailable
from newsdata.ontology import EVENT_STATUSES
from newsdata.storage import WorkspaceStorage
from newskg.event_visibility import EVENT_COLUMNS, EventVisibility, for_visitors
from newskg.results import Page, Results, Row
from newskg.stores import StorePools, Workload, entity_id
from newskg.visibility import HOLDS_SCHEDULED, ScheduleCheck, Visibility, published_articles

# Text is ISO 8601, and may be only a year or a month. A period is meant from its start.
Time = datetime | date | str
# One name, names with commas between them, or a list of names.
Choices = str | Sequence[str]
RowFilter = Callable[[EventVisibility, Sequence[Row]], list[Row]]

STORY_ARTICLE_COLUMNS = "article_id", "title", "published_at", "url"
CHANGED = "Changed since the last `newskg build`: %s."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Story:
    """A story with its articles and its events, both from first to last."""

    id: str
    title: str | None
    first_seen: datetime | None
    last_seen: datetime | None
    articles: Results[Row]
    events: Results[Row]


class GraphReader:
    """In each list, `since` is the first moment and `until` is the moment after the last.

    `words` are words or "quoted phrases" that must all occur. `Results.truncated` says that
    there are rows after these, which `skip` reaches.
    """

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage
        self._stores = StorePools(storage)
        self._schedule = ScheduleCheck(storage)
        self._lookup_entities = partial(_lookup_entities, storage.root.absolute())

    def events(
        self,
        entity: str | None = None,
        *,
        other: str | None = None,
        kind: Choices | None = None,
        status: Choices | None = None,
        words: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        story: str | None = None,
        article: str | None = None,
        order: str = "latest",
        limit: int = 20,
        skip: int = 0,
        public: bool = False,
    ) -> Results[Row]:
        """What happened: each event with its parties, its status and its `reports` in order.

        `entity` and `other` are parties or the place. `order` is `latest`, `earliest` or `largest`.
        `public` gives the rows that a visitor may see.
        """
        filters = {"entity": entity, "other": other, "kind": kind, "status": status}
        filters |= {"words": words, "story": story, "article": article, "order": order}
        return self._events(
            filters | {"since": since, "until": until, "limit": limit, "skip": skip}, public
        )

    def event(self, id: str, public: bool = False) -> Row:
        """One event, as `events` gives it."""
        return _only(self._events({"id": id}, public), "event", id)

    def quotes(
        self,
        entity: str | None = None,
        *,
        about: str | None = None,
        words: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        direct: bool | None = None,
        story: str | None = None,
        article: str | None = None,
        limit: int = 20,
        skip: int = 0,
    ) -> Results[Row]:
        """Who said what, the latest first. `entity` is the speaker.

        A quote's `text` is the speaker's exact words only where `direct` is true.
        """
        filters = {"entity": entity, "about": about, "words": words, "direct": direct}
        filters |= {"story": story, "article": article}
        period = {"since": since, "until": until, "limit": limit, "skip": skip}
        return self._page("quotes", filters | period, EventVisibility.quotes)

    def quote(self, id: str) -> Row:
        """One quote, as `quotes` gives it."""
        return _only(self._page("quotes", {"id": id}, EventVisibility.quotes), "quote", id)

    def offices(
        self,
        entity: str | None = None,
        *,
        office: str | None = None,
        former: bool | None = None,
        limit: int = 50,
        skip: int = 0,
    ) -> Results[Row]:
        """Who holds or held which office, the present holders first.

        `entity` is a holder, or the body whose offices they are. `office` has words of its name.
        """
        filters = {"entity": entity, "office": office, "former": former}
        return self._page(
            "offices", filters | {"limit": limit, "skip": skip}, EventVisibility.offices
        )

    def stories(
        self,
        entity: str | None = None,
        *,
        words: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        article: str | None = None,
        order: str = "largest",
        limit: int = 20,
        skip: int = 0,
    ) -> Results[Row]:
        """The stories with an article that mentions `entity` and has `words` in its headline."""
        filters = {"entity": entity, "words": words, "article": article, "order": order}
        period = {"since": since, "until": until, "limit": limit, "skip": skip}
        return self._page("stories", filters | period, EventVisibility.stories)

    def story(self, id: str, limit: int = 100, public: bool = False) -> Story:
        """A story with its first `limit` events. `id` may also be one of its articles' ids."""
        try:
            found = self.stories(article=id)
        except NotFound:
            found = Results()
        story = _only(found, "story", id)
        articles = published_articles(self._storage, story["article_ids"]).values()
        rows = [(one.id, one.headline or None, one.published_at, one.url) for one in articles]
        return Story(
            story["id"],
            story["title"],
            story["first_seen"],
            story["last_seen"],
            Results(
                (dict(zip(STORY_ARTICLE_COLUMNS, row, strict=True)) for row in rows),
                STORY_ARTICLE_COLUMNS,
            ),
            self.events(story=story["id"], order="earliest", limit=limit, public=public),
        )

    def require_public(self) -> None:
        """Raise if the graph holds a scheduled article. Call this before a visitor sees it."""
        with self._stores.store("pages") as store:
            if self._schedule.holds_scheduled(store):
                raise Unavailable(HOLDS_SCHEDULED)

    def many(self, ids: Iterable[str]) -> dict[str, Row]:
        """The name, type, aliases and number of articles of these entities, by id."""
        with self._stores.store("pages") as store:
            return Visibility(self._storage, store).entities(ids)

    def _events(self, filters: Mapping[str, Any], public: bool) -> Results[Row]:
        if public:
            self.require_public()
        with self._query_store(_workload(filters), "events") as store:
            return self._events_in(store, filters, public)

    def _events_in(
        self, store: GraphStore, filters: Mapping[str, Any], public: bool = False
    ) -> Results[Row]:
        bound = named_query("events").bind(filters)

        def shown(visibility: EventVisibility, rows: Sequence[Row]) -> list[Row]:
            # An event that has lost a report may have lost its status too.
            statuses = bound["status"] or EVENT_STATUSES
            events = [one for one in visibility.events(rows) if one["status"] in statuses]
            if not public:
                return events
            # To list an event under a kind would label it as that kind.
            hidden = bool(bound["kind"])
            free = visibility.free_events(events)
            return [for_visitors(one) for one in free if not (hidden and one["sentence_only"])]

        events = self._page_in(store, "events", filters, shown)
        events.columns = list(EVENT_COLUMNS)
        return events

    def _page(self, query: str, filters: Mapping[str, Any], shown: RowFilter) -> Results[Row]:
        with self._query_store(_workload(filters), query) as store:
            return self._page_in(store, query, filters, shown)

    def _page_in(
        self, store: GraphStore, query: str, filters: Mapping[str, Any], shown: RowFilter
    ) -> Results[Row]:
        """One page of a shipped query, without the rows that may no longer be shown."""
        shipped = named_query(query)
        bound = shipped.bind(filters)
        if bound.get("since") and bound["until"] and bound["since"] >= bound["until"]:
            raise NewskgError(
                "since must be before until. until is not included, so for all of 2024 give since "
                "2024 and until 2025."
            )
        names = [each.name for each in shipped.parameters if each.kind == "entity"]
        ids = {name: self._visible_id(store, bound[name]) for name in names if bound[name]}
        require_different(ids.get("entity"), ids.get("other"))
        limit = bound["limit"]
        try:
            rows = store.named(query, {**filters, **ids, "limit": min(limit + 1, MAX_NUMBER)})
        except NotFound:
            article = None if bound.get("story") else bound.get("article")
            if not (article and published_articles(self._storage, [article])):
                raise
            return Page()  # The article is waiting for a build.
        return Page(
            shown(EventVisibility(self._storage, store), rows[:limit]),
            rows.columns,
            truncated=len(rows) > limit,
        )

    def _results(self, rows: Rows) -> Results[Row]:
        return Results(
            rows, rows.columns, truncated=rows.truncated, lookup_entities=self._lookup_entities
        )

    def _visible_id(self, store: GraphStore, name: str) -> str:
        found = entity_id(self._storage, store, name)
        if not Visibility(self._storage, store).entities([found]):
            raise NotFound(f"No article mentions '{name}' any more.")
        return found

    @contextmanager
    def _query_store(self, workload: Workload, *queries: str) -> Iterator[GraphStore]:
        """A store to query, with a warning if articles have changed since the last build.

        `queries` names the shipped queries that will run, so that they are parsed early.
        """
        with self._stores.store(workload) as store:
            # Start the embedded engine now, so that Java starts while the catalogue opens.
            store.start(queries)
            # A server builds by itself, so there this warning would only fill the log.
            if not self._stores.is_open and articles_changed(self._storage):
                log.warning(CHANGED, "articles")
            yield store


def require_different(first_id: str | None, second_id: str | None) -> None:
    if first_id and first_id == second_id:
        raise NewskgError("Both names mean the same entity. Name two different ones.")


def _workload(filters: Mapping[str, Any]) -> Workload:
    """A look-up by an id is quick, and an article's page must not wait behind slow queries."""
    return "pages" if filters.get("article") or filters.get("id") else "exploring"


def _only(rows: Sequence[Row], what: str, id: str) -> Row:
    if not rows:
        command = "stories" if what == "story" else f"{what}s"
        raise NotFound(
            f"The graph has no {what} with the id '{id}'.",
            terminal=f"`newskg {command}` shows the ids.",
            web="A correction may have taken it out.",
        )
    return rows[0]


def _lookup_entities(root: Path, ids: list[str]) -> dict[str, Row]:
    """The properties of these entities, for converting a result that has only their ids.

    It takes a path rather than an open store, so that results can be pickled.
    """
    storage = WorkspaceStorage(root)
    known: dict[str, Row] = {}
    step = storage.settings.graph.query_rows
    for start in range(0, len(ids), step):
        known |= GraphReader(storage).many(ids[start : start + step])
    return known
