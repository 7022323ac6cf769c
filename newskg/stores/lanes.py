"""A server's open stores. Each kind of work has its own, so that slow work holds up no other."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal

from cypher import GraphStore, open_store
from cypher.pool import StorePool
from newsdata.layout import Layout
from newskg.stores import built_store

Lane = Literal["pages", "exploring", "cypher"]

STORES = 2
WAIT_SECONDS = 15
# A caller who waits holds one of the server's threads, so few may wait for the slow lanes.
QUEUES: dict[Lane, int] = {"pages": 256, "exploring": 4, "cypher": 2}


class Lanes:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._pools: dict[Lane, StorePool] = {}

    @property
    def kept(self) -> bool:
        return bool(self._pools)

    def store(self, lane: Lane) -> AbstractContextManager[GraphStore]:
        """A store for this thread alone: a kept one, or else one opened for the occasion."""
        pool = self._pools.get(lane)
        return built_store(self._layout, pool.lend if pool else open_store)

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
