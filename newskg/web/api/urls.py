"""The API's parts, put together."""

from typing import Any

from django.http import HttpRequest
from django.urls import re_path
from django.views.generic import RedirectView
from ninja import NinjaAPI, Swagger
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation
from ninja.renderers import BaseRenderer
from pydantic_core import to_json

from newskg.web.api import articles, errors, feed, graph
from newskg.web.api.examples import add_examples
from newskg.web.api.parsing import Parser
from newskg.web.runtime import workspace


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods after this."""
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        document = super().get_openapi_schema(**options)
        add_examples(document, workspace())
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
        "NAME --scope feed|graph|edit`: each scope allows all that the one before it allows.\n\n"
        "The examples are safe to try. Those that change something use a reader and an article "
        "called `api-example`, which is dated far ahead, so that no reader sees it. Make it with "
        "POST /articles, correct it with PUT, and delete it last."
    ),
    urls_namespace="api",
    parser=Parser(),
    renderer=Renderer(),
    # Swagger's badge would otherwise send this server's address to validator.swagger.io.
    docs=Swagger({"validatorUrl": None, "tryItOutEnabled": True}),
)
for part in (feed, articles, graph):
    api.add_router("", part.router)
for kind, handler in errors.HANDLERS.items():
    api.add_exception_handler(kind, handler)

urlpatterns = [
    re_path("^(?:v1/?)?$", RedirectView.as_view(pattern_name="api:openapi-view")),
    re_path("^v1/", api.urls),
    re_path("", errors.unknown_address),
]
