"""Which store a workspace uses."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from cypher.store import GraphStore
from newsdata.errors import NewskgError, Unavailable

if TYPE_CHECKING:
    from newsdata.settings import GraphSettings


def open_store(workspace: Path, settings: "GraphSettings") -> GraphStore:
    """The store that NEO4J_URI names, or else the settings. It connects on first use."""
    uri = os.environ.get("NEO4J_URI", "").strip()
    if not uri and settings.store == "embedded":
        from cypher.embedded.store import EmbeddedStore

        return EmbeddedStore(workspace, settings)

    from cypher.bolt.store import Login, Neo4jStore

    if not uri and settings.store == "private":
        from cypher import private

        server = private.status(workspace)
        if server is None:
            raise Unavailable(
                "This workspace's graph is in its private Neo4j, which is stopped. Run `newskg "
                'neo4j start`; or set store = "embedded" under [graph] in newskg.toml, and run '
                "`newskg build`."
            )
        login = Login(server.uri, server.username, server.password(), None, server.password_file)
        return Neo4jStore(workspace, settings, login)

    if not (uri := uri or settings.uri or ""):
        raise NewskgError(
            'graph.store is "neo4j", but no server is named. Set NEO4J_URI, or uri under [graph] '
            "in newskg.toml."
        )
    login = Login(
        uri,
        os.environ.get("NEO4J_USERNAME") or settings.username,
        os.environ.get("NEO4J_PASSWORD"),
        os.environ.get("NEO4J_DATABASE") or settings.database,
    )
    return Neo4jStore(workspace, settings, login)
