"""The production server: waitress in front of Django."""

import errno
import logging
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from waitress import create_server, wasyncore
from waitress.channel import HTTPChannel
from waitress.task import ThreadedTaskDispatcher

from newsdata.errors import NewskgError
from newskg.web import limits, runtime
from newskg.web.request_log import redact_library_logs
from newskg.web.settings import LOOPBACK, set_up

if TYPE_CHECKING:
    from newskg.workspace import Workspace

THREADS = 16
# These paths have thread pools of their own, so that slow queries, or clicks that wait for an
# ingest, cannot take the threads that feeds need.
DEDICATED_THREADS = {
    "/api/v1/feed": 8,
    "/api/v1/related": 4,
    "/api/v1/trending": 2,
    "/api/v1/events": 8,
    "/widget.js": 1,
    "/healthz": 1,
    "/metrics": 1,
}
# A browser keeps up to six connections open, and waitress allows only 100 by default.
CONNECTIONS = 800
IDLE_SECONDS = 30

log = logging.getLogger(__name__)


@contextmanager
def serving(
    workspace: "Workspace",
    host: str = LOOPBACK,
    port: int = 8000,
    *,
    build: bool = True,
    device: str = "auto",
    intranet: bool = False,
) -> Iterator[str]:
    """Answer requests while the block runs, and yield the address. Port 0 takes a free one.

    Without `build`, changed articles reach the graph only when something else builds it. With
    `intranet`, the pages of a public key's origins are fetched even at private addresses.
    """
    redact_library_logs()
    with _listen(host, port) as listener:
        set_up(workspace, host)
        call_command("clearsessions")
        # Import every view now, so that the first request does not wait for the imports.
        import_module(settings.ROOT_URLCONF)
        log.info("Reading the articles, the logs and the model...")
        with runtime.running(build, device, intranet):
            _warn_if_empty()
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
                **_proxy_options(host),
            )
            server.task_dispatcher = _PathDispatcher(server.task_dispatcher)
            loop = threading.Thread(target=server.run, name="http", daemon=True)
            loop.start()
            try:
                yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            finally:
                server.task_dispatcher.shutdown()
                server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
                loop.join()


class _Application(WSGIHandler):
    def __call__(self, environ: dict[str, Any], start_response: Callable) -> Iterable[bytes]:
        # WSGI decodes a path before routing, which would split the id `a%2Frelated` into two
        # segments. So the API's paths are routed as they were sent.
        if (sent := environ["REQUEST_URI"]).startswith("/api/"):
            environ["PATH_INFO"] = sent.partition("?")[0]
        return super().__call__(environ, start_response)


class _PathDispatcher:
    """Sends each request to its path's dedicated thread pool, or else to the shared pool."""

    def __init__(self, shared: ThreadedTaskDispatcher) -> None:
        self._shared = shared
        self._dedicated = {path: ThreadedTaskDispatcher() for path in DEDICATED_THREADS}
        for path, threads in self._dedicated.items():
            threads.set_thread_count(DEDICATED_THREADS[path])

    def add_task(self, channel: HTTPChannel) -> None:
        # A request that could not be parsed has no path.
        path = getattr(channel.requests[0], "path", "")
        self._dedicated.get(path, self._shared).add_task(channel)

    def shutdown(self) -> None:
        """Requests that are being answered get five seconds to finish."""
        for threads in (self._shared, *self._dedicated.values()):
            threads.shutdown()


def _warn_if_empty() -> None:
    state = runtime.live_feed().state
    if not state.articles:
        log.warning(
            "There are no articles yet. Run `newskg ingest PATH`, publish at /desk/, or open a "
            "page that has the widget."
        )
    elif not state.build and not state.problem:
        log.warning("There is no graph yet, so nothing has entities. Run `newskg build`.")


def _proxy_options(host: str) -> dict[str, Any]:
    if proxy := settings.SERVING.proxy:
        headers = {"x-forwarded-for", "x-forwarded-proto"}
        return {"trusted_proxy": str(proxy), "trusted_proxy_headers": headers}
    if settings.SERVING.public_url and host == LOOPBACK:
        log.warning(
            "public_url is set and proxy is not, so all readers seem to come from one address and "
            'share its limit on log-ins. Set proxy = "%s" under [serving] in newskg.toml.',
            LOOPBACK,
        )
    return {}


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise NewskgError(
                f"Port {port} is in use. Stop what uses it, or choose another with --port."
            ) from None
        raise NewskgError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
