"""The production server: waitress in front of Django."""

import errno
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.core.handlers.wsgi import WSGIHandler
from waitress import create_server, wasyncore

from newsdata.errors import NewskgError
from newskg.web import limits, runtime
from newskg.web.project import set_up
from newskg.web.settings import LOOPBACK

if TYPE_CHECKING:
    from newskg.workspace import Workspace

THREADS = 8

log = logging.getLogger(__name__)


@contextmanager
def serving(workspace: "Workspace", host: str = LOOPBACK, port: int = 8000) -> Iterator[str]:
    """Answer requests while the block runs, and yield the address. Port 0 takes a free one."""
    with _listening(host, port) as listener:
        set_up(workspace, host)
        with runtime.running():
            channels: dict = {}
            server = create_server(
                WSGIHandler(),
                channels,
                sockets=[listener],
                threads=THREADS,
                max_request_body_size=limits.BODY_BYTES,
            )
            loop = threading.Thread(target=server.run, name="http", daemon=True)
            loop.start()
            try:
                yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            finally:
                server.task_dispatcher.shutdown()
                server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
                loop.join()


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
