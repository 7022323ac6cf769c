"""Access to a workspace's graph store: opening it, connection pools, and the private Neo4j."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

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


MAX_SUGGESTIONS = 5
ENTITY_ID = re.compile(r"e[0-9a-f]{12}")

Opener = Callable[[Path, GraphSettings], AbstractContextManager[GraphStore]]

# "pages" is the quick lookups of ordinary pages, "exploring" is shipped queries such as paths, and
# "cypher" is users' own queries.
Workload = Literal["pages", "exploring", "cypher"]

POOL_SIZE = 2
WAIT_SECONDS = 15
# How many callers may wait for each pool. A server queues requests before they get this far.
QUEUE_LENGTH = 256

log = logging.getLogger(__name__)


@contextmanager
def built_store(storage: WorkspaceStorage, opener: Opener = open_store) -> Iterator[GraphStore]:
    """Open the store. Raises if its graph is another workspace's, or older than the last build."""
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
    """The id of the entity with this name or id. The old id of a merged entity still works.

    With `exact`, a partial name is refused, and so is a name that several entities share.
    """
    if ENTITY_ID.fullmatch(name):
        from newsdata.entity_ids import current_id

        name = current_id(storage.catalogue, name) or name
    try:
        return store.resolve(name, exact)
    except NotFound as error:
        from newskg.entity_search import search_entities

        found = search_entities(storage, name, MAX_SUGGESTIONS)
        if similar := Visibility(storage, store).entity_rows(found):
            raise NotFound(f"{error} Did you mean {format_choices(similar)}?") from None
        raise NotFound(
            str(error), terminal="Try the query 'top_entities'.", web="Search for a part of it."
        ) from None


class StorePools:
    """A connection pool for each workload, so that slow queries never delay other work.

    The pools exist only inside `keep_open`, which a server uses.
    """

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage
        self._pools: dict[Workload, StorePool] = {}

    @property
    def is_open(self) -> bool:
        return bool(self._pools)

    def store(self, workload: Workload) -> AbstractContextManager[GraphStore]:
        """A store for the calling thread alone: from the workload's pool, or else newly opened."""
        pool = self._pools.get(workload)
        return built_store(self._storage, pool.lend if pool else open_store)

    @contextmanager
    def keep_open(self) -> Iterator[None]:
        outer = self._pools
        pools = {
            workload: StorePool(POOL_SIZE, QUEUE_LENGTH, WAIT_SECONDS)
            for workload in get_args(Workload)
        }
        self._pools = pools
        try:
            yield
        finally:
            self._pools = outer
            for pool in pools.values():
                pool.close()


class PrivateNeo4j:
    """`Workspace.graph.neo4j`: a Neo4j server that belongs to this workspace."""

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
        """Stop the server and keep its data. Returns whether it was running."""
        from cypher.neo4j import private_server

        return private_server.stop(self._storage.root)

    def status(self) -> "Server | None":
        """The server, or None while it is stopped."""
        from cypher.neo4j import private_server

        return private_server.status(self._storage.root)
