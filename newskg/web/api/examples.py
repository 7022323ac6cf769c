"""The examples on the API's page: ones that work on this workspace, and that are safe to try.

Anyone can read the page, so they name only what a visitor of the site can see. The calls that
change something use a reader and an article of their own, and that article is never published.
"""

from typing import Any

from newsdata.errors import NewskgError
from newskg.workspace import Workspace

OWN_ID = "api-example"
ARTICLES_TRIED = 20
ARTICLE = {
    "title": "An example from the API's page",
    "body": "This is dated far ahead, so that no reader sees it.",
    "published_at": "2199-01-01T00:00:00Z",
}
BODIES = {
    "publish_article": {"id": OWN_ID, **ARTICLE},
    "put_article": ARTICLE | {"title": "A corrected example from the API's page"},
    "record_events": [{"type": "click", "user_id": OWN_ID, "article_id": OWN_ID}],
    "run_cypher": {
        "query": "MATCH (e:Entity) RETURN e.name AS name, e.articles AS articles "
        "ORDER BY articles DESC LIMIT $n",
        "parameters": {"n": 5},
    },
}


def add_examples(document: dict[str, Any], workspace: Workspace) -> None:
    """Give each body and each required parameter of an OpenAPI document an example."""
    article, first, second = _from_the_news(workspace)
    reading = {
        "get_article": {"id": article},
        "related_articles": {"id": article},
        "search_entities": {"q": first["name"]},
        "get_entity": {"id": first["id"]},
        "find_paths": {"from": first["id"], "to": second["id"]},
    }
    for operations in document["paths"].values():
        for operation in operations.values():
            name = operation["operationId"]
            values = reading.get(name, {"id": OWN_ID, "number": 1})
            for parameter in operation.get("parameters", ()):
                if parameter["name"] in values:
                    parameter["example"] = values[parameter["name"]]
            if name in BODIES:
                operation["requestBody"]["content"]["application/json"]["example"] = BODIES[name]


def _from_the_news(workspace: Workspace) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The id of a recent published article, and two entities that it names."""
    articles = workspace.articles.page(limit=ARTICLES_TRIED).articles
    try:
        workspace.graph.require_public()
        for article in articles:
            if len(entities := workspace.graph.of_article(article.id)) > 1:
                return article.id, entities[0], entities[1]
    except NewskgError:
        pass  # The page must open while there is no graph, too.
    unknown = {"id": "NAME", "name": "NAME"}
    return articles[0].id if articles else OWN_ID, unknown, unknown
