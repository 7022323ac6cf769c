"""Opening the store that a workspace uses: once, or from a connection pool in a server."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cypher.embedded import DATABASE
from cypher.store import STORE_FOLDER, GraphStore
from newsdata.errors import NewskgError, Unavailable
from newsdata.files import current_version

if TYPE_CHECKING:
    from newsdata.settings import GraphSettings


def is_embedded(settings: "GraphSettings") -> bool:
    return settings.store == "embedded" and not os.environ.get("NEO4J_URI", "").strip()


def open_store(workspace: Path, settings: "GraphSettings") -> GraphStore:
    """The store that NEO4J_URI names, or else the one in the settings. It connects on first use."""
    uri = os.environ.get("NEO4J_URI", "").strip()
    if is_embedded(settings):
        from cypher.embedded.store import EmbeddedStore

        return EmbeddedStore(workspace, settings)

    from cypher.neo4j.connection import Login
    from cypher.neo4j.store import Neo4jStore

    if not uri and settings.store == "private":
        from cypher.neo4j import private_server

        server = private_server.status(workspace)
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


def embedded_database(workspace: Path) -> Path | None:
    """The embedded store's database, if the workspace seems to use it. It reads no settings."""
    with suppress(OSError, ValueError):
        if not os.environ.get("NEO4J_URI") and (
            version := current_version(workspace / STORE_FOLDER)
        ):
            return version / DATABASE
    return None


def start_engine(keep_open: bool = False) -> None:
    """Start the embedded engine for the next store that needs one.

    With `keep_open` it keeps a database open between stores, and so the queries that it has parsed.
    The caller must then end this process soon after a build replaces that database.
    """
    from cypher.embedded.process import Engine

    Engine.keeps_open = keep_open
    Engine.start_idle()


# Opening the embedded store starts Java, which is slow. So first wait briefly for a busy store.
SECONDS_BEFORE_OPENING = 0.5


class StorePool:
    """A pool of up to `size` open stores, each used by one thread at a time.

    Up to `queue` more callers may wait for a store, each for at most `seconds`. They get one in
    the order in which they came, or else a page that asks many times would starve the others.
    """

    def __init__(self, size: int, queue: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self._slots = threading.BoundedSemaphore(size + queue)
        self._returned = threading.Condition()
        self._idle: list[GraphStore] = []
        self._waiting: deque[object] = deque()
        self._lent = 0
        self._closed = False

    @contextmanager
    def lend(self, workspace: Path, settings: "GraphSettings") -> Iterator[GraphStore]:
        """Like `open_store`, but the store goes back to the pool after the block."""
        store = self._take()
        try:
            if store is not None and store.settings != settings:
                store.close()
                store = None
            store = store or open_store(workspace, settings)
            yield store
        except Unavailable:
            # Discard the store, because a private server may have another port after a restart.
            if store is not None:
                store.close()
            store = None
            raise
        finally:
            self._give_back(store)

    def close(self) -> None:
        """Close the idle stores now, and each busy store when it is returned."""
        with self._returned:
            self._closed, idle, self._idle = True, self._idle, []
        for store in idle:
            store.close()

    def _take(self) -> GraphStore | None:
        """An idle store, or None if the caller may open a new one."""
        if self._slots.acquire(blocking=False):
            with self._returned:
                self._waiting.append(turn := object())
                try:
                    self._returned.wait_for(
                        lambda: self._waiting[0] is turn and (self._idle or not self._lent),
                        SECONDS_BEFORE_OPENING,
                    )
                    if self._returned.wait_for(
                        lambda: self._waiting[0] is turn and self._lent < self._size, self._seconds
                    ):
                        self._lent += 1
                        return self._idle.pop() if self._idle else None
                finally:
                    self._waiting.remove(turn)
                    self._returned.notify_all()
            self._slots.release()
        raise Unavailable("The graph is busy with other queries. Try again in a moment.")

    def _give_back(self, store: GraphStore | None) -> None:
        with self._returned:
            if store is not None and not self._closed:
                self._idle.append(store)
                store = None
            self._lent -= 1
            self._returned.notify_all()
        self._slots.release()
        if store is not None:
            store.close()
