"""`Workspace.graph.neo4j`: the workspace's private server."""

import logging
import os
from typing import TYPE_CHECKING

from newsdata.layout import Layout
from newsdata.settings import write_setting

if TYPE_CHECKING:
    from cypher.private import Server

log = logging.getLogger(__name__)


class PrivateNeo4j:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def start(self, port: int | None = None) -> "Server":
        """Start the server, and make it the workspace's store. The next build loads it."""
        from cypher import private

        self._layout.create()
        store = self._layout.settings.graph.store
        server = private.start(self._layout.root, port)
        if store != "private":
            write_setting(self._layout.root, "graph.store", "private")
        if os.environ.get("NEO4J_URI"):
            log.warning("NEO4J_URI is set, and wins over this server. Unset it to use this one.")
        return server

    def stop(self) -> bool:
        """Stop the server, and say whether it was running. Its data stays."""
        from cypher import private

        return private.stop(self._layout.root)

    def status(self) -> "Server | None":
        """The server, or None while it is stopped."""
        from cypher import private

        return private.status(self._layout.root)
