"""`POST /events`: clicks from a backend, and clicks and impressions from a page."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from django.http import HttpRequest, HttpResponse
from ninja import Body, Router
from ninja.errors import HttpError
from pydantic import AliasChoices, BeforeValidator, Discriminator, Field, Tag

from newsdata.errors import NewskgError, NotFound, Unavailable
from newsdata.sql.recorder import LONGEST_READ
from newskg.live import Click, Impression
from newskg.web import limits
from newskg.web.accounts.throttling import Throttled, client_ip
from newskg.web.api import signed
from newskg.web.api.auth import FEED_OR_PUBLIC
from newskg.web.api.feed import RequiredUserIdOrToken, Time
from newskg.web.api.public import article_at, ask_to_retry
from newskg.web.api.schemas import Id, ImpressionId, RequestBody, ResponseSchema, responses
from newskg.web.runtime import live_feed, workspace

router = Router(auth=FEED_OR_PUBLIC, tags=["Feeds"])


class ImpressionEvent(RequestBody):
    """For a public key, whose lists are logged only when they are seen."""

    type: Literal["impression"]
    impression_id: ImpressionId
    article_ids: list[Id] = Field(max_length=limits.FEED_LENGTH, description="Those seen so far.")


class ClickEvent(RequestBody):
    type: Literal["click"]
    user_id: RequiredUserIdOrToken
    article_id: Id = Field(
        validation_alias=AliasChoices("article_id", "url"),
        description="The article's id or URL. `url` is another name for this field.",
    )
    impression_id: ImpressionId | None = Field(
        None, description="That of the list which showed it."
    )
    time: Time | None = Field(None, description="Now, by default and at the latest.")
    seconds: float | None = Field(
        None,
        ge=0,
        le=LONGEST_READ,
        description="The reading time. It may follow in a second event.",
    )


def _event_tag(event: Any) -> str:
    """An event of an unknown type gets a click's errors, which name the type."""
    kind = event.get("type") if isinstance(event, dict) else getattr(event, "type", None)
    return "<impression>" if kind == "impression" else "<click>"


Event = Annotated[
    Annotated[ClickEvent, Tag("<click>")] | Annotated[ImpressionEvent, Tag("<impression>")],
    Discriminator(_event_tag),
]
Events = Annotated[
    list[Event],
    Field(max_length=limits.EVENTS),
    BeforeValidator(lambda sent: [sent] if isinstance(sent, dict) else sent),
]


class Accepted(ResponseSchema):
    accepted: int
    matched: int = Field(description="How many of them name a published article.")


class _Seen(NamedTuple):
    impression: Impression
    made_at: datetime
    article_ids: Sequence[str]


@router.post("/events", response=responses(Accepted, 400, 413))
def record_events(request: HttpRequest, response: HttpResponse, events: Body[Events]) -> object:
    """Store clicks, all or none. They are on disk before this answers."""
    if request.auth.public:
        return {"accepted": len(events), "matched": _record_for_page(request, response, events)}
    return {"accepted": len(events), "matched": _record_for_backend(events)}


def _record_for_backend(events: list[Event]) -> int:
    """Returns how many clicks name a published article. The others are stored too."""
    # One backend posts for all of its readers, so its address says nothing about them.
    source, clicks = uuid.uuid4().hex, []
    for number, event in enumerate(events):
        if isinstance(event, ImpressionEvent):
            raise NewskgError(f"events[{number}].type: A secret key's lists are logged already.")
        clicks.append(Click(**event.model_dump(exclude={"type"}), source=source))
    live_feed().clicks(clicks)
    known = workspace().articles.known(click.article_id for click in clicks)
    return sum(click.article_id in known for click in clicks)


def _record_for_page(request: HttpRequest, response: HttpResponse, events: list[Event]) -> int:
    """Store a page's events, all or none. Returns how many clicks name a published article.

    Any other click is dropped, so that nothing is kept of a visit to a page that is no article.
    """
    reader = signed.require_token_reader(request)
    if len(events) > limits.PUBLIC_EVENTS:
        raise NewskgError(f"A public key may send up to {limits.PUBLIC_EVENTS} events at once.")
    seen: list[_Seen] = []
    clicks = []
    for event in events:
        if isinstance(event, ImpressionEvent):
            seen.append(_seen(reader, event.impression_id, event.article_ids))
            continue
        if event.time:
            raise HttpError(403, "A public key cannot set a click's time. Leave it out.")
        click = Click(reader, event.article_id, source=client_ip(request), seconds=event.seconds)
        if event.impression_id:
            # What was clicked was seen.
            seen.append(_seen(reader, event.impression_id, [event.article_id]))
            click = replace(click, impression_id=seen[-1].impression.id)
        clicks.append(click)
    ids = {name: _clicked(request, response, name) for name in {c.article_id for c in clicks}}
    for part in seen:
        live_feed().log(reader, part.impression, part.article_ids, part.made_at)
    known = [replace(c, article_id=found) for c in clicks if (found := ids[c.article_id])]
    live_feed().clicks(known)
    return len(known)


def _seen(reader: str, sent: str, article_ids: Sequence[str]) -> _Seen:
    impression, made_at = signed.read_impression(reader, sent)
    if not set(article_ids) <= set(impression.shown):
        raise HttpError(403, "An event names an article that its impression did not have.")
    return _Seen(impression, made_at, article_ids)


def _clicked(request: HttpRequest, response: HttpResponse, name: str) -> str | None:
    """The id of the published article that has this id or URL."""
    with suppress(NotFound):
        return workspace().articles.published_id(name)
    with suppress(NotFound, Throttled, Unavailable):
        if article_id := article_at(request, name):
            return article_id
        ask_to_retry(response)
    return None
