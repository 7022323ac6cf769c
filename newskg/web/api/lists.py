"""The endpoints for related and trending lists."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router, Status
from pydantic import Field

from newskg.live import Served
from newskg.web.api.auth import FEED_OR_PUBLIC
from newskg.web.api.feed import Feed, ListQuery, article_at, serve_list
from newskg.web.api.public import ask_to_retry
from newskg.web.api.schemas import Id, responses
from newskg.web.runtime import live_feed, workspace

router = Router(auth=FEED_OR_PUBLIC, tags=["Feeds"])


class RelatedQuery(ListQuery):
    article_id: Id | None = Field(None, description="The article at hand. Give this or `url`.")
    url: Id | None = Field(None, description="Its URL. Tracking parameters are ignored.")


@router.get("/related", response=responses({200: Feed, 202: Feed}, 404))
def get_related(
    request: HttpRequest, response: HttpResponse, params: Query[RelatedQuery]
) -> object:
    """Articles to offer beside one, with reasons. The list is logged as an impression.

    A public key gets 202 and no items while an unknown page of its origins is being ingested, and
    in place of an empty list that the running build may still fill.
    """
    if params.url and not params.article_id:
        article_id = article_at(request, params.url)
    else:
        article_id = workspace().articles.published_id(params.article_id, params.url)
    if article_id is not None:
        served = serve_related(request, article_id, params)
        if served.items or not request.auth.public or live_feed().has_caught_up(article_id):
            return served
    ask_to_retry(response)
    return Status(202, {"impression_id": None, "items": []})


@router.get("/trending", response=responses(Feed))
def get_trending(request: HttpRequest, params: Query[ListQuery]) -> object:
    """The most read of the last day. The list is logged as an impression."""
    return serve_list(request, params, live_feed().prepare_trending)


def serve_related(request: HttpRequest, article_id: str, params: ListQuery) -> Served:
    return serve_list(request, params, partial(live_feed().prepare_related, article_id))
