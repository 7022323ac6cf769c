"""The endpoints for feeds, clicks, topics and readers."""

import re
import uuid
from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Body, Query, Router, Status
from ninja.errors import HttpError
from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, ValidationInfo

from newsdata.sql.events import LONGEST_READ
from newskg.live import Click
from newskg.web import limits
from newskg.web.accounts.audit import audit, audited_delete_reader, pseudonym
from newskg.web.accounts.models import READER_ID
from newskg.web.api.auth import EDIT, FEED
from newskg.web.api.schemas import Id, QueryParams, RequestBody, ResponseSchema, responses
from newskg.web.runtime import live_feed, workspace

router = Router(auth=FEED, tags=["Feeds"])


def _refuse_account_id(user_id: str) -> str:
    if READER_ID.fullmatch(user_id):
        raise HttpError(403, "That id is of the form kept for the site's accounts. Use another.")
    return user_id


UserId = Annotated[Id, AfterValidator(_refuse_account_id)]


def _refuse_other_numbers(time: object) -> object:
    """Accept a number only if it looks like Unix time. Pydantic would read 20240328 as 1970."""
    number = re.fullmatch(r"\s*([-+]?\d+)(\.\d*)?\s*", str(time))
    if number and len(number[1]) not in (10, 13):
        raise ValueError("write it like 2024-03-28T09:30Z, or as seconds since 1970")
    return time


Time = Annotated[datetime, BeforeValidator(_refuse_other_numbers)]


def _whole_values(_: object, info: ValidationInfo) -> list[str]:
    """Undo the parser's split at commas: only the workspace knows which categories contain one."""
    sent = (info.context or {})["request"].GET.getlist(info.field_name)
    return [value for value in sent if value.strip()]


Categories = Annotated[list[Id], BeforeValidator(_whole_values)]


class FilterQuery(QueryParams):
    """The filters that feeds, related lists and trending lists all take."""

    category: Categories = Field([], description="Only articles of these categories.")
    exclude: list[Id] = Field([], description="Article ids, such as those of earlier pages.")
    max_age: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="In hours. It leaves out undated articles."
    )
    tags: list[Id] = Field([], description="Only articles with any of these tags.")
    authors: list[Id] = Field([], description="Only articles by any of these authors.")
    paywalled: bool | None = Field(None, description="Only paywalled articles, or only free ones.")

    def filters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FilterQuery.model_fields}


class ListQuery(FilterQuery):
    user_id: UserId | None = Field(None, description="Without one, the list is not logged.")
    k: int = Field(5, ge=1, le=limits.FEED_LENGTH, description="How many articles.")


class FeedQuery(ListQuery):
    k: int = Field(10, ge=1, le=limits.FEED_LENGTH, description="How many articles.")
    topics: list[Id] = Field([], description="Ids from /topics, or entities' or categories' names.")


class TopicsQuery(QueryParams):
    k: int = Field(30, ge=1, le=limits.PAGE_LENGTH, description="How many topics.")


class Event(RequestBody):
    type: Literal["click"]
    user_id: UserId
    article_id: Id = Field(
        validation_alias=AliasChoices("article_id", "url"),
        description="The article's id or URL. `url` is another name for this field.",
    )
    impression_id: Id | None = Field(None, description="That of the list which showed it.")
    time: Time | None = Field(None, description="Now, by default and at the latest.")
    seconds: float | None = Field(
        None,
        ge=0,
        le=LONGEST_READ,
        description="The reading time. It may follow in a second event.",
    )


Events = Annotated[
    list[Event],
    Field(max_length=limits.EVENTS),
    BeforeValidator(lambda sent: [sent] if isinstance(sent, dict) else sent),
]


class Recommendation(ResponseSchema):
    article_id: str
    title: str
    score: float
    why: str
    sentence: str | None = Field(description="If `why` states a relation, a sentence that does.")
    sentence_article_id: str | None = Field(description="The article that has the sentence.")
    fact_id: str | None = Field(description="The fact that was found in the sentence.")
    url: str | None
    image_url: str | None
    category: str | None
    published_at: datetime | None
    authors: list[str]
    paywalled: bool


class Feed(ResponseSchema):
    impression_id: str | None = Field(description="Null if there is no reader, or no item.")
    items: list[Recommendation]


class Topic(ResponseSchema):
    id: str
    name: str
    kind: str
    articles: int


class Topics(ResponseSchema):
    items: list[Topic]


class Accepted(ResponseSchema):
    accepted: int
    matched: int = Field(description="How many of them name a published article.")


class Reader(ResponseSchema):
    user_id: str
    clicks: list[dict[str, Any]]
    impressions: list[dict[str, Any]]
    history: list[str]


@router.get("/feed", response=responses(Feed))
def get_feed(request: HttpRequest, params: Query[FeedQuery]) -> object:
    """What a reader should read next, and why. The feed is logged as an impression."""
    return live_feed().serve(params.user_id, k=params.k, topics=params.topics, **params.filters())


@router.post("/events", response=responses(Accepted, 400, 413))
def record_events(request: HttpRequest, events: Body[Events]) -> object:
    """Store clicks, all or none. They are on disk before this answers."""
    # One backend posts for all of its readers, so its address says nothing about them.
    source = uuid.uuid4().hex
    live_feed().clicks([Click(**e.model_dump(exclude={"type"}), source=source) for e in events])
    known = workspace().articles.known(event.article_id for event in events)
    return {"accepted": len(events), "matched": sum(event.article_id in known for event in events)}


@router.get("/topics", response=responses(Topics))
def list_topics(request: HttpRequest, params: Query[TopicsQuery]) -> object:
    """Topics to offer a new reader."""
    return {"items": live_feed().topics(params.k)}


@router.get("/readers/{escaped:id}", auth=EDIT, response=responses(Reader, 404))
def export_reader(request: HttpRequest, id: Id) -> object:
    """All that a reader was shown and clicked. Scope: edit."""
    data = workspace().articles.reader_data(id)
    audit(request, "export reader", pseudonym(id))
    return data


@router.delete("/readers/{escaped:id}", auth=EDIT, response=responses({204: None}, 404))
def delete_reader(request: HttpRequest, id: Id) -> object:
    """Forget a reader, whether or not anything is known of them. Scope: edit."""
    audited_delete_reader(request, id)
    return Status(204, None)
