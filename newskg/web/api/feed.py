"""The endpoints for feeds, topics and readers."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router, Status
from ninja.errors import HttpError
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
)
from pydantic_core import PydanticKnownError

from newsdata.errors import NotFound, Unavailable
from newskg.live import Prepared, Served
from newskg.web import limits
from newskg.web.accounts.audit import audit, audited_delete_reader, pseudonym
from newskg.web.accounts.models import READER_ID
from newskg.web.accounts.throttling import Throttled
from newskg.web.api import public
from newskg.web.api.auth import EDIT, FEED, FEED_OR_PUBLIC
from newskg.web.api.schemas import (
    Id,
    QueryParams,
    ResponseSchema,
    responses,
)
from newskg.web.api.signed import BadTokenError, token_reader
from newskg.web.cors import READER_HEADER
from newskg.web.runtime import live_feed, workspace

router = Router(auth=FEED, tags=["Feeds"])


def _check_user_id(user_id: str, info: ValidationInfo) -> str:
    if (info.context or {})["request"].auth.public:
        raise HttpError(403, f"A public key cannot name a user_id. Send `{READER_HEADER}: TOKEN`.")
    if READER_ID.fullmatch(user_id):
        raise HttpError(403, "That id is of the form kept for the site's accounts. Use another.")
    return user_id


UserId = Annotated[Id, AfterValidator(_check_user_id)]


def _or_token_reader(user_id: str | None, info: ValidationInfo) -> str | None:
    return token_reader((info.context or {})["request"]) or user_id


# The `user_id` of an endpoint that takes public keys. For those it is the reader of the token.
UserIdOrToken = Annotated[
    UserId | None, AfterValidator(_or_token_reader), Field(validate_default=True)
]


def _require_reader(user_id: str | None, info: ValidationInfo) -> str:
    if user_id is not None:
        return user_id
    if (info.context or {})["request"].auth.public:
        raise BadTokenError
    raise PydanticKnownError("missing")


if TYPE_CHECKING:
    # It may be left out of a request, but is never None once it is validated.
    RequiredUserIdOrToken = str
else:
    RequiredUserIdOrToken = Annotated[
        UserIdOrToken,
        AfterValidator(_require_reader),
        Field(default=None, description="Required, except with a public key."),
    ]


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
    user_id: UserIdOrToken = Field(None, description="Without one, the list is not logged.")
    page_url: Id | None = Field(None, description="The list's own page. Its article is left out.")
    k: int = Field(5, ge=1, le=limits.FEED_LENGTH, description="How many articles.")


class FeedQuery(ListQuery):
    k: int = Field(10, ge=1, le=limits.FEED_LENGTH, description="How many articles.")
    topics: list[Id] = Field([], description="Ids from /topics, or entities' or categories' names.")


class TopicsQuery(QueryParams):
    k: int = Field(30, ge=1, le=limits.PAGE_LENGTH, description="How many topics.")


class Recommendation(ResponseSchema):
    article_id: str
    title: str
    score: float
    why: str
    sentence: str | None = Field(description="The source of the relation or event in `why`.")
    sentence_article_id: str | None = Field(description="The article that has the sentence.")
    fact_id: str | None = Field(description="The fact that was found in the sentence.")
    url: str | None
    image_url: str | None
    category: str | None
    published_at: datetime | None
    authors: list[str]
    paywalled: bool
    rule: str | None = Field(description="`pin` or `boost`, if an editor's rule put it here.")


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


class Reader(ResponseSchema):
    user_id: str
    clicks: list[dict[str, Any]]
    impressions: list[dict[str, Any]]
    history: list[str]
    feedback: list[dict[str, Any]]


@router.get("/feed", auth=FEED_OR_PUBLIC, response=responses(Feed))
def get_feed(request: HttpRequest, params: Query[FeedQuery]) -> object:
    """What a reader should read next, and why. The feed is logged as an impression."""
    return serve_list(request, params, partial(live_feed().prepare_feed, topics=params.topics))


def serve_list(request: HttpRequest, params: ListQuery, prepare: Callable[..., Prepared]) -> Served:
    """Make a list with one of the live feed's `prepare` methods, and log it or sign it."""
    filters, user = params.filters(), params.user_id
    if params.page_url:
        # A list is shown on any kind of page, so its URL need not be an article's.
        with suppress(NotFound, Throttled, Unavailable):
            if article_id := article_at(request, params.page_url):
                filters["exclude"] = [*params.exclude, article_id]
    prepared = prepare(user=user, k=params.k, **filters)
    if request.auth.public:
        return public.served(user, prepared)
    return Served(live_feed().log(user, prepared.impression, time=prepared.time), prepared.items)


def article_at(request: HttpRequest, url: str) -> str | None:
    """None while the page is being fetched, which only a public key can cause."""
    if request.auth.public:
        return public.article_at(request, url)
    return workspace().articles.published_id(url=url)


@router.get("/topics", response=responses(Topics))
def list_topics(request: HttpRequest, params: Query[TopicsQuery]) -> object:
    """Topics to offer a new reader."""
    return {"items": live_feed().topics(params.k)}


@router.get("/readers/{escaped:id}", auth=EDIT, response=responses(Reader, 404))
def export_reader(request: HttpRequest, id: Id) -> object:
    """All that a reader was shown, clicked and muted. Scope: edit."""
    data = workspace().articles.reader_data(id)
    audit(request, "export reader", pseudonym(id))
    return data


@router.delete("/readers/{escaped:id}", auth=EDIT, response=responses({204: None}, 404))
def delete_reader(request: HttpRequest, id: Id) -> object:
    """Forget a reader, whether or not anything is known of them. Scope: edit."""
    audited_delete_reader(request, id)
    return Status(204, None)
