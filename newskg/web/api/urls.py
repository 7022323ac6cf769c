"""Puts the API's routers together, and adds working examples to its OpenAPI document."""

from typing import Any

from django.http import HttpRequest
from django.urls import re_path
from django.views.generic import RedirectView
from ninja import NinjaAPI, Swagger
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation
from ninja.renderers import BaseRenderer
from pydantic_core import to_json

from newsdata.errors import NewskgError
from newskg.web.api import articles, errors, events, feed, graph, lists, news, public, rules
from newskg.web.api.schemas import RequestParser
from newskg.web.runtime import workspace

EXAMPLE_ID = "api-example"
ARTICLES_TRIED = 20
EXAMPLE_ARTICLE = {
    "title": "An example from the API's page",
    "body": "This is dated far ahead, so that no reader sees it.",
    "published_at": "2199-01-01T00:00:00Z",
}
EXAMPLE_BODIES = {
    "publish_article": {"id": EXAMPLE_ID, **EXAMPLE_ARTICLE},
    "put_article": EXAMPLE_ARTICLE | {"title": "A corrected example from the API's page"},
    "record_events": [{"type": "click", "user_id": EXAMPLE_ID, "article_id": EXAMPLE_ID}],
    "add_rule": {"action": "boost", "article_id": EXAMPLE_ID},
    "run_cypher": {
        "query": "MATCH (e:Entity) RETURN e.name AS name, e.articles AS articles "
        "ORDER BY articles DESC LIMIT $n",
        "parameters": {"n": 5},
    },
}


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods after this."""
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        document = super().get_openapi_schema(**options)
        _add_examples(document)
        return document


class Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        # JSON has no NaN or infinity, and Cypher does.
        return to_json(data, inf_nan_mode="null")


api = Api(
    title="newskg",
    version="1",
    description=(
        "Feeds with reasons, articles and the knowledge graph. Make a key with `newskg create-key "
        "NAME --scope feed|graph|edit`: each scope allows all that the one before it allows. A "
        "key of scope `public` may sit in a page, and works only from its origins.\n\n"
        "The examples are safe to try. Those that change something use a reader and an article "
        "called `api-example`, which is dated far ahead, so that no reader sees it. Make it with "
        "POST /articles, correct it with PUT, and delete it last."
    ),
    urls_namespace="api",
    parser=RequestParser(),
    renderer=Renderer(),
    # Swagger's badge would otherwise send this server's address to validator.swagger.io.
    docs=Swagger({"validatorUrl": None, "tryItOutEnabled": True}),
)

for module in (feed, lists, events, public, articles, rules, graph, news):
    api.add_router("", module.router)

for kind, handler in errors.HANDLERS.items():
    api.add_exception_handler(kind, handler)

urlpatterns = [
    re_path("^(?:v1/?)?$", RedirectView.as_view(pattern_name="api:openapi-view")),
    re_path("^v1/", api.urls),
    re_path("", errors.not_found),
]


def _add_examples(document: dict[str, Any]) -> None:
    """Give each body and each required parameter an example that works on this workspace.

    Anyone can read the document, so the examples name only what a visitor of the site can see. The
    calls that change data use their own reader and article, which is never published.
    """
    article, first, second = _published_example()
    event, story = _news_example()
    reading = {
        "get_article": {"id": article},
        "related_articles": {"id": article},
        "get_related": {"article_id": article},
        "search_entities": {"q": first["name"]},
        "get_entity": {"id": first["id"]},
        "find_paths": {"from": first["id"], "to": second["id"]},
        "get_news_event": {"id": event},
        "get_story": {"id": story},
        "list_feedback": {"user_id": EXAMPLE_ID},
        # No row has the id 0, so trying these deletes nothing that someone needs.
        "delete_rule": {"id": 0},
        "delete_feedback": {"id": 0, "user_id": EXAMPLE_ID},
    }
    less = {"user_id": EXAMPLE_ID, "action": "less", "article_id": article}
    bodies = EXAMPLE_BODIES | {"add_feedback": less}
    for operations in document["paths"].values():
        for operation in operations.values():
            name = operation["operationId"]
            values = reading.get(name, {"id": EXAMPLE_ID, "number": 1})
            for parameter in operation.get("parameters", ()):
                if parameter["name"] in values:
                    parameter["example"] = values[parameter["name"]]
            if name in bodies:
                body = operation["requestBody"]["content"]["application/json"]
                body["example"] = bodies[name]


def _published_example() -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The id of a recent published article, and two entities that it mentions."""
    articles = workspace().articles.page(limit=ARTICLES_TRIED).articles
    try:
        workspace().graph.require_public()
        for article in articles:
            if len(entities := workspace().graph.of_article(article.id)) > 1:
                return article.id, entities[0], entities[1]
    except NewskgError:
        pass  # The page must open while there is no graph, too.
    unknown = {"id": "NAME", "name": "NAME"}
    return articles[0].id if articles else EXAMPLE_ID, unknown, unknown


def _news_example() -> tuple[str, str]:
    """The ids of an event and of a story that a visitor can see, from the latest articles."""
    graph = workspace().graph
    event = story = None
    try:
        graph.require_public()
        for article in workspace().articles.page(limit=ARTICLES_TRIED).articles:
            event = event or next(iter(graph.events(article=article.id, limit=1)), None)
            story = story or next(iter(graph.stories(article=article.id)), None)
    except NewskgError:
        pass  # The page must open while there is no graph, too.
    return event["id"] if event else "ID", story["id"] if story else "ID"
