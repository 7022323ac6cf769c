"""The endpoints for editors' rules and readers' feedback."""

from datetime import datetime
from typing import Literal

from django.http import HttpRequest
from ninja import Body, Query, Router, Status
from pydantic import Field, StrictInt

from newskg.web.accounts.audit import audited_add_rule, audited_delete_rule
from newskg.web.api.auth import EDIT, FEED_OR_PUBLIC
from newskg.web.api.feed import RequiredUserIdOrToken, Time
from newskg.web.api.schemas import Id, QueryParams, RequestBody, ResponseSchema, responses
from newskg.web.runtime import workspace

router = Router(auth=EDIT, tags=["Rules and feedback"])


class Target(RequestBody):
    article_id: Id | None = Field(None, description="An article's id or URL.")
    entity_id: Id | None = None
    category: Id | None = None


class NewRule(Target):
    """It needs exactly one of `article_id`, `entity_id` and `category`."""

    action: Literal["pin", "boost", "bury", "block"]
    position: StrictInt | None = Field(None, description="Of a pin, from 1 to 100. By default, 1.")
    starts_at: Time | None = Field(None, description="By default, now.")
    ends_at: Time | None = Field(None, description="By default, it does not end.")


class NewFeedback(Target):
    """`less` needs an `article_id`, and `mute` an `entity_id` or a `category`."""

    user_id: RequiredUserIdOrToken
    action: Literal["less", "mute"]


class ReaderQuery(QueryParams):
    user_id: RequiredUserIdOrToken


class Instruction(ResponseSchema):
    id: int
    action: str
    article_id: str | None
    entity_id: str | None
    category: str | None


class Rule(Instruction):
    position: int | None
    starts_at: datetime
    ends_at: datetime | None


class Rules(ResponseSchema):
    items: list[Rule]


class Feedback(Instruction):
    time: datetime


class FeedbackList(ResponseSchema):
    items: list[Feedback]


@router.post("/rules", response=responses({201: Rule}, 400, 404, 413))
def add_rule(request: HttpRequest, rule: Body[NewRule]) -> object:
    """Pin, boost, bury or block, from the next request on. Scope: edit."""
    return Status(201, audited_add_rule(request, **rule.model_dump()))


@router.get("/rules", response=responses(Rules))
def list_rules(request: HttpRequest) -> object:
    """The rules that are in force or yet to start, the newest first. Scope: edit."""
    return {"items": workspace().feed.rules.list()}


@router.delete("/rules/{id}", response=responses({204: None}, 404))
def delete_rule(request: HttpRequest, id: int) -> object:
    """End a rule now. Scope: edit."""
    audited_delete_rule(request, id)
    return Status(204, None)


@router.post(
    "/feedback", auth=FEED_OR_PUBLIC, response=responses({201: Feedback}, 400, 404, 409, 413)
)
def add_feedback(request: HttpRequest, feedback: Body[NewFeedback]) -> object:
    """A reader wants less like an article, or mutes an entity or a category."""
    values = feedback.model_dump(exclude={"user_id"})
    return Status(201, workspace().feed.feedback.add(feedback.user_id, **values))


@router.get("/feedback", auth=FEED_OR_PUBLIC, response=responses(FeedbackList))
def list_feedback(request: HttpRequest, params: Query[ReaderQuery]) -> object:
    """A reader's feedback, the newest first."""
    return {"items": workspace().feed.feedback.list(params.user_id)}


@router.delete("/feedback/{id}", auth=FEED_OR_PUBLIC, response=responses({204: None}, 404))
def delete_feedback(request: HttpRequest, id: int, params: Query[ReaderQuery]) -> object:
    """Undo one piece of a reader's feedback."""
    workspace().feed.feedback.delete(params.user_id, id)
    return Status(204, None)
