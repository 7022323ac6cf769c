"""MERGED: write one docstring.

A workspace's graph store.

A server's open stores. Each kind of work has its own, so that slow work holds up no other.

`Workspace.graph.neo4j`: the workspace's private server.
"""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cypher import GraphStore, open_store
from cypher.lookup import format_choices
from cypher.opening import StorePool
from kg_build.record import last_record
from newsdata.errors import NotFound, Unavailable
from newsdata.settings import GraphSettings, write_setting
from newsdata.storage import WorkspaceStorage
from newskg.visibility import Visibility

if TYPE_CHECKING:
    from cypher.neo4j.private_server import Server


SUGGESTED = 5
ENTITY_ID = re.compile(r"e[0-9a-f]{12}")

Opener = Callable[[Path, GraphSettings], AbstractContextManager[GraphStore]]


@contextmanager
def built_store(storage: WorkspaceStorage, opener: Opener = open_store) -> Iterator[GraphStore]:
    """The store, unless it holds another workspace's graph, or an older one than the last built."""
    record = last_record(storage)
    with opener(storage.root, storage.settings.graph) as store:
        state = store.own_state(record.workspace_id if record else storage.catalogue.workspace_id)
        if record and state.finished and str(state.build_id) < record.id:
            raise Unavailable(
                f"The last build went to another store, and {store.description} holds an older "
                "graph.",
                terminal="Run `newskg build`.",
                web="Try again after the next build.",
            )
        yield store


def entity_id(storage: WorkspaceStorage, store: GraphStore, name: str, exact: bool = False) -> str:
    """The entity that a name or id means. The id of one that has joined another still works.

    With `exact`, a part of a name, or a name that several have, is refused.
    """
    if ENTITY_ID.fullmatch(name):
        from newsdata.entity_ids import current_id

        name = current_id(storage.catalogue, name) or name
    try:
        return store.resolve(name, exact)
    except NotFound as error:
        from newskg.entity_search import search_entities

        found = search_entities(storage, name, SUGGESTED)
        if similar := Visibility(storage, store).entity_rows(found):
            raise NotFound(f"{error} Did you mean {format_choices(similar)}?") from None
        raise NotFound(
            str(error), terminal="Try the query 'top_entities'.", web="Search for a part of it."
        ) from None


Workload = Literal["pages", "exploring", "cypher"]

STORES = 2
WAIT_SECONDS = 15
# A caller who waits holds one of the server's threads, so few may wait for the slow lanes.
QUEUES: dict[Workload, int] = {"pages": 256, "exploring": 4, "cypher": 2}


class StorePools:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage
        self._pools: dict[Workload, StorePool] = {}

    @property
    def kept(self) -> bool:
        return bool(self._pools)

    def store(self, lane: Workload) -> AbstractContextManager[GraphStore]:
        """A store for this thread alone: a kept one, or else one opened for the occasion."""
        pool = self._pools.get(lane)
        return built_store(self._storage, pool.lend if pool else open_store)

    @contextmanager
    def keep_open(self) -> Iterator[None]:
        outer = self._pools
        pools = {lane: StorePool(STORES, queue, WAIT_SECONDS) for lane, queue in QUEUES.items()}
        self._pools = pools
        try:
            yield
        finally:
            self._pools = outer
            for pool in pools.values():
                pool.close()


log = logging.getLogger(__name__)


class PrivateNeo4j:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage

    def start(self, port: int | None = None) -> "Server":
        """Start the server, and make it the workspace's store. The next build loads it."""
        from cypher.neo4j import private_server

        self._storage.create()
        store = self._storage.settings.graph.store
        server = private_server.start(self._storage.root, port)
        if store != "private":
            write_setting(self._storage.root, "graph.store", "private")
        if os.environ.get("NEO4J_URI"):
            log.warning("NEO4J_URI is set, and wins over this server. Unset it to use this one.")
        return server

    def stop(self) -> bool:
        """Stop the server, and say whether it was running. Its data stays."""
        from cypher.neo4j import private_server

        return private_server.stop(self._storage.root)

    def status(self) -> "Server | None":
        """The server, or None while it is stopped."""
        from cypher.neo4j import private_server

        return private_server.status(self._storage.root)
