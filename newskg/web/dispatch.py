"""Answering on a socket: waitress in front of Django, with a thread pool for each kind of request.

A request waits in its pool's queue, where it holds no thread. So slow queries, or clicks that wait
for an ingest, cannot take the threads that feeds and the site need.
"""

import gc
import re
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from waitress import create_server, wasyncore
from waitress.channel import HTTPChannel
from waitress.task import ThreadedTaskDispatcher

from newskg.web import limits
from newskg.web.middleware import OVERLOADED
from newskg.web.request_log import redact_library_logs

# For all requests that no pool below takes.
THREADS = 16
DEDICATED_THREADS = {
    "/api/v1/feed": 8,
    "/api/v1/related": 4,
    "/api/v1/trending": 2,
    "/api/v1/events": 8,
    "/widget.js": 1,
    "/healthz": 1,
    "/metrics": 1,
}
# Requests that wait for the graph's store: users' own Cypher, and then the shipped queries. The
# search for a name is quick, and is left out.
GRAPH_THREADS = {
    re.compile(r"/api/v1/cypher|/explore/console/"): 4,
    re.compile(
        r"/explore/(?!suggestions/)|/api/v1/(entities/|paths|news-events|quotes|offices|stories)"
    ): 6,
}
# A request is refused if so many wait for the graph already, or if it has waited so many seconds
# for a thread.
MOST_WAITING, LONGEST_WAIT = 64, 20
# A browser keeps up to six connections open, and waitress allows only 100 by default.
CONNECTIONS = 800
IDLE_SECONDS = 30
# A feed gives up the interpreter's lock hundreds of times. While another thread computes, each
# return takes up to this many seconds. Python's default is five times as long.
SWITCH_INTERVAL = 0.001

_this_thread = threading.local()


@contextmanager
def answering(listener: socket.socket) -> Iterator[None]:
    """Answer requests while the block runs. Other processes may answer on the same socket."""
    redact_library_logs()
    # Import every view now, so that the first request does not wait for the imports.
    import_module(settings.ROOT_URLCONF)
    channels: dict = {}
    server = create_server(
        _Application(),
        channels,
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=limits.RECEIVED_BYTES,
        connection_limit=CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        asyncore_use_poll=True,
        **_proxy_options(),
    )
    server.task_dispatcher = _PathDispatcher(server.task_dispatcher)
    loop = threading.Thread(target=server.run, name="http", daemon=True)
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL)
    # A full collection would stop every request while it searched the imported libraries' objects.
    gc.freeze()
    loop.start()
    try:
        yield
    finally:
        # New connections are left to the other workers.
        server.trigger.pull_trigger(lambda: setattr(server, "accepting", False))
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        loop.join()
        gc.unfreeze()
        sys.setswitchinterval(usual_interval)


class _Application(WSGIHandler):
    def __call__(self, environ: dict[str, Any], start_response: Callable) -> Iterable[bytes]:
        # WSGI decodes a path before routing, which would split the id `a%2Frelated` into two
        # segments. So the API's paths are routed as they were sent.
        if (sent := environ["REQUEST_URI"]).startswith("/api/"):
            environ["PATH_INFO"] = sent.partition("?")[0]
        environ[OVERLOADED] = _this_thread.overloaded
        return super().__call__(environ, start_response)


class _Task:
    """A connection's next request, as waitress's thread pools take it."""

    def __init__(self, channel: HTTPChannel, refused: bool = False) -> None:
        self._channel, self._refused, self._queued_at = channel, refused, time.monotonic()

    def service(self) -> None:
        too_late = time.monotonic() - self._queued_at > LONGEST_WAIT
        _this_thread.overloaded = self._refused or too_late
        self._channel.service()

    def cancel(self) -> None:
        self._channel.cancel()


class _PathDispatcher:
    """Sends each request to its path's own thread pool, or else to the shared pool."""

    def __init__(self, shared: ThreadedTaskDispatcher) -> None:
        self._shared, self._refusing = shared, _pool(1)
        self._dedicated = {path: _pool(threads) for path, threads in DEDICATED_THREADS.items()}
        self._graph = {paths: _pool(threads) for paths, threads in GRAPH_THREADS.items()}

    def add_task(self, channel: HTTPChannel) -> None:
        # A request that could not be parsed has no path.
        path = getattr(channel.requests[0], "path", "")
        graph = next((pool for paths, pool in self._graph.items() if paths.match(path)), None)
        if graph and len(graph.queue) >= MOST_WAITING:
            self._refusing.add_task(_Task(channel, refused=True))
        else:
            (graph or self._dedicated.get(path, self._shared)).add_task(_Task(channel))

    def shutdown(self) -> None:
        """Requests that are being answered get five seconds to finish."""
        for pool in self._shared, self._refusing, *self._dedicated.values(), *self._graph.values():
            pool.shutdown()


def _pool(threads: int) -> ThreadedTaskDispatcher:
    (pool := ThreadedTaskDispatcher()).set_thread_count(threads)
    return pool


def _proxy_options() -> dict[str, Any]:
    if proxy := settings.SERVING.proxy:
        headers = {"x-forwarded-for", "x-forwarded-proto"}
        return {"trusted_proxy": str(proxy), "trusted_proxy_headers": headers}
    return {}
