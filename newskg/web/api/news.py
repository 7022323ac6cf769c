"""The endpoints for events, quotes, offices and stories. `/events` itself takes readers' clicks."""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from cypher.named import MAX_NUMBER
from newsdata.ontology import EVENT_KINDS, EVENT_STATUSES
from newskg.results import Results, Row
from newskg.web import limits
from newskg.web.api.auth import GRAPH
from newskg.web.api.schemas import Id, QueryParams, ResponseSchema, responses
from newskg.web.runtime import workspace

T = TypeVar("T")
Order = Literal["latest", "earliest", "largest"]
PUBLIC = (
    "For pages that visitors see. A charge, penalty, attack or acquittal that names a person then "
    "has only its sentences, its status and its later acquittals."
)

router = Router(auth=GRAPH, tags=["Events, quotes and stories"])


class PageQuery(QueryParams):
    limit: int = Field(20, ge=1, le=limits.PAGE_LENGTH)
    offset: int = Field(0, ge=0, le=MAX_NUMBER)

    def filters(self) -> Row:
        """The keyword arguments of the method that answers."""
        return self.model_dump(exclude={"offset"}) | {"skip": self.offset}


class NewsQuery(PageQuery):
    words: Id | None = Field(None, description='Words or "quoted phrases" that must all occur.')
    since: Id | None = Field(None, description="From this time on: 2024, 2024-03 or ISO 8601.")
    until: Id | None = Field(None, description="Before this time.")
    article: Id | None = Field(None, description="An article's id.")


class EventsQuery(NewsQuery):
    entity: Id | None = Field(None, description="A party or the place, by id or name.")
    other: Id | None = Field(None, description="One more, for the events between two entities.")
    kind: list[Id] = Field([], description=f"Any of: {', '.join(EVENT_KINDS)}.")
    status: list[Id] = Field([], description=f"Any of: {', '.join(EVENT_STATUSES)}.")
    story: Id | None = Field(None, description="A story's id.")
    order: Order = Field("latest", description="`largest` puts the most reported first.")
    public: bool = Field(False, description=PUBLIC)


class QuotesQuery(NewsQuery):
    entity: Id | None = Field(None, description="The speaker, by id or name.")
    about: Id | None = Field(None, description="An entity that the quote names.")
    direct: bool | None = Field(None, description="Only exact words, or only reported speech.")
    story: Id | None = Field(None, description="A story's id.")


class OfficesQuery(PageQuery):
    entity: Id | None = Field(None, description="A holder, or the body whose offices they are.")
    office: Id | None = Field(None, description="Words of the office's name.")
    former: bool | None = Field(None, description="Only former holders, or only present ones.")


class StoriesQuery(NewsQuery):
    entity: Id | None = Field(None, description="An entity that one of its articles mentions.")
    order: Order = "largest"


class EventQuery(QueryParams):
    public: bool = Field(False, description=PUBLIC)


class StoryQuery(EventQuery):
    limit: int = Field(100, ge=1, le=limits.PAGE_LENGTH, description="The most events.")


class Source(ResponseSchema):
    article_id: str
    title: str | None
    published_at: datetime | None
    url: str | None


class Account(Source):
    """What an event and each of its reports have in common."""

    id: str
    status: str = Field(description=f"One of {', '.join(EVENT_STATUSES)}. Always show it.")
    date: str | None = Field(description="ISO text, as exact as the article is, such as 2024-03.")
    amount: float | None
    currency: str | None
    detail: str | None
    sentence: str


class Report(Account):
    """One article's sentence about an event."""

    share: float | None = Field(description="A stake, in percent.")


class NewsEvent(Account):
    """All reports of one happening. `sentence` is that of the latest with the event's status."""

    kind: str | None
    summary: str | None
    actor: str | None
    actor_id: str | None
    target: str | None
    target_id: str | None
    place: str | None
    place_id: str | None
    support: int = Field(description="The number of articles that report it.")
    sentence_only: bool = Field(description="Whether visitors may see only its sentences.")
    reports: list[Report] = Field(description="From first to last.")
    acquittals: list[Report] = Field(description="The accused person's later acquittals.")


class Quote(Source):
    id: str
    speaker: str | None
    speaker_id: str | None
    attribution: str | None = Field(description="What the article calls the speaker there.")
    direct: bool = Field(description="If false, `text` is reported speech and not exact words.")
    text: str
    about: list[str]
    about_ids: list[str]


class Holding(ResponseSchema):
    holder: str
    holder_id: str
    office: str
    office_id: str
    of: str | None
    of_id: str | None
    former: bool | None
    since: str | None
    until: str | None
    sentence: str | None
    article_id: str | None
    fact_id: str | None


class StoryBase(ResponseSchema):
    id: str
    title: str | None
    first_seen: datetime | None
    last_seen: datetime | None


class StoryItem(StoryBase):
    articles: int


class Story(StoryBase):
    articles: list[Source] = Field(description="From first to last.")
    events: list[NewsEvent] = Field(description="From first to last.")


class Page(ResponseSchema, Generic[T]):
    items: list[T]
    more: bool = Field(description="Whether there is a next page, at `offset` + `limit`.")


class NewsEvents(Page[NewsEvent]): ...


class Quotes(Page[Quote]): ...


class Holdings(Page[Holding]): ...


class Stories(Page[StoryItem]): ...


@router.get("/news-events", response=responses(NewsEvents, 404))
def list_news_events(request: HttpRequest, params: Query[EventsQuery]) -> object:
    """What happened, each event with its status and its reports. Scope: graph."""
    return _page(workspace().graph.events(**params.filters()))


@router.get("/news-events/{escaped:id}", response=responses(NewsEvent, 404))
def get_news_event(request: HttpRequest, id: Id, params: Query[EventQuery]) -> object:
    """Scope: graph."""
    return workspace().graph.event(id, params.public)


@router.get("/quotes", response=responses(Quotes, 404))
def list_quotes(request: HttpRequest, params: Query[QuotesQuery]) -> object:
    """Who said what, the latest first. Scope: graph."""
    return _page(workspace().graph.quotes(**params.filters()))


@router.get("/offices", response=responses(Holdings, 404))
def list_offices(request: HttpRequest, params: Query[OfficesQuery]) -> object:
    """Who holds or held which office, the present holders first. Scope: graph."""
    return _page(workspace().graph.offices(**params.filters()))


@router.get("/stories", response=responses(Stories, 404))
def list_stories(request: HttpRequest, params: Query[StoriesQuery]) -> object:
    """`words` are sought in the headlines. Scope: graph."""
    return _page(workspace().graph.stories(**params.filters()))


@router.get("/stories/{escaped:id}", response=responses(Story, 404))
def get_story(request: HttpRequest, id: Id, params: Query[StoryQuery]) -> object:
    """A story by its id or one of its articles' ids, with its articles and events. Scope: graph."""
    return workspace().graph.story(id, params.limit, params.public)


def _page(rows: Results[Row]) -> Row:
    return {"items": rows, "more": rows.truncated}
