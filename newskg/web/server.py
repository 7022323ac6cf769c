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
from newskg.web.project import set_up
from newskg.web.settings import LOOPBACK

if TYPE_CHECKING:
    from newskg.workspace import Workspace

THREADS = 16
FEED_THREADS = 4
FEED_PATHS = ("/api/v1/feed", "/api/v1/events", "/healthz")
# A browser holds up to six open, and waitress's own limit is 100.
CONNECTIONS = 800
IDLE_SECONDS = 30
# Visitors' mistakes and a busy moment are not faults of the server.
LOG_LEVELS = {
    "django.request": logging.ERROR,
    "django.security": logging.CRITICAL,
    "waitress.queue": logging.ERROR,
}

log = logging.getLogger(__name__)


class Application(WSGIHandler):
    def __call__(self, environ: dict[str, Any], start_response: Callable) -> Iterable[bytes]:
        # WSGI decodes a path before it is routed, which would make the id `a%2Frelated` two steps.
        if (sent := environ["REQUEST_URI"]).startswith("/api/"):
            environ["PATH_INFO"] = sent.partition("?")[0]
        return super().__call__(environ, start_response)


class Workers:
    """Feeds and clicks have threads of their own, so that slow queries cannot take them all."""

    def __init__(self, others: ThreadedTaskDispatcher) -> None:
        self._feeds, self._others = ThreadedTaskDispatcher(), others
        self._feeds.set_thread_count(FEED_THREADS)

    def add_task(self, channel: HTTPChannel) -> None:
        # A request that could not be parsed has no path.
        path = getattr(channel.requests[0], "path", None)
        (self._feeds if path in FEED_PATHS else self._others).add_task(channel)

    def shutdown(self) -> None:
        """Requests that are being answered get five seconds to finish."""
        self._feeds.shutdown()
        self._others.shutdown()


@contextmanager
def serving(
    workspace: "Workspace", host: str = LOOPBACK, port: int = 8000, *, build: bool = True
) -> Iterator[str]:
    """Answer requests while the block runs, and yield the address. Port 0 takes a free one.

    Without `build`, changed articles reach the graph only when something else builds it.
    """
    for name, level in LOG_LEVELS.items():
        logging.getLogger(name).setLevel(level)
    with _listening(host, port) as listener:
        set_up(workspace, host)
        call_command("clearsessions")
        # Every view is imported now, so that the first request does not wait for that.
        import_module(settings.ROOT_URLCONF)
        with runtime.running(build):
            channels: dict = {}
            server = create_server(
                Application(),
                channels,
                sockets=[listener],
                threads=THREADS,
                max_request_body_size=limits.RECEIVED_BYTES,
                connection_limit=CONNECTIONS,
                channel_timeout=IDLE_SECONDS,
                asyncore_use_poll=True,
                **_proxy(host),
            )
            server.task_dispatcher = Workers(server.task_dispatcher)
            loop = threading.Thread(target=server.run, name="http", daemon=True)
            loop.start()
            try:
                yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            finally:
                server.task_dispatcher.shutdown()
                server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
                loop.join()


def _proxy(host: str) -> dict[str, Any]:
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


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise NewskgError(
                f"Port {port} is in use. Stop what uses it, or choose another with --port."
            ) from None
        raise NewskgError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
