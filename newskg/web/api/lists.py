"""The endpoints for related and trending lists."""

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from newskg.web.api.auth import FEED
from newskg.web.api.feed import Feed, ListQuery
from newskg.web.api.schemas import Id, responses
from newskg.web.runtime import live_feed, workspace

router = Router(auth=FEED, tags=["Feeds"])


class RelatedQuery(ListQuery):
    article_id: Id | None = Field(None, description="The article at hand. Give this or `url`.")
    url: Id | None = Field(None, description="Its URL. Tracking parameters are ignored.")


@router.get("/related", response=responses(Feed, 404))
def get_related(request: HttpRequest, params: Query[RelatedQuery]) -> object:
    """Articles to offer beside one, with reasons. The list is logged as an impression."""
    article_id = workspace().articles.published_id(params.article_id, params.url)
    return serve_related(article_id, params)


@router.get("/trending", response=responses(Feed))
def get_trending(request: HttpRequest, params: Query[ListQuery]) -> object:
    """The most read of the last day. The list is logged as an impression."""
    return live_feed().serve_trending(k=params.k, user=params.user_id, **params.filters())


def serve_related(article_id: str, params: ListQuery) -> object:
    user = params.user_id
    return live_feed().serve_related(article_id, k=params.k, user=user, **params.filters())
