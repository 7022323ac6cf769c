"""The production server: its socket, and the one process or the several that answer on it."""

import errno
import logging
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.management import call_command

from newsdata.errors import NewskgError
from newskg.web import runtime
from newskg.web.dispatch import answering
from newskg.web.settings import LOOPBACK, set_up, settings_for

if TYPE_CHECKING:
    from newskg.workspace import Workspace

MOST_WORKERS = 64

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
    workers: int = 1,
) -> Iterator[str]:
    """Answer requests while the block runs, and yield the address. Port 0 takes a free one.

    Without `build`, changed articles reach the graph only when something else builds it. With
    `intranet`, the pages of a public key's origins are fetched even at private addresses. One
    worker is this process. Two or more are child processes.
    """
    _check_workers(workers)
    with _listen(host, port) as listener, ExitStack() as stack:
        set_up(workspace, host)
        call_command("clearsessions")
        _warn_if_no_proxy(host)
        log.info("Reading the articles, the logs and the model...")
        if workers == 1:
            stack.enter_context(runtime.running(build, device, intranet))
            runtime.warn_if_empty()
            stack.enter_context(answering(listener))
        else:
            from newskg.web.workers.parent import supervising

            given = workspace, listener, settings_for(workspace, host), workers
            stack.enter_context(supervising(*given, build=build, device=device, intranet=intranet))
        yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _check_workers(workers: int) -> None:
    if not isinstance(workers, int) or not 1 <= workers <= MOST_WORKERS:
        raise NewskgError(f"workers must be from 1 to {MOST_WORKERS}, not {workers!r}.")
    if workers > 1 and sys.platform == "win32":
        raise NewskgError("Several workers need Linux or macOS. Serve with one.")


def _warn_if_no_proxy(host: str) -> None:
    if settings.SERVING.public_url and not settings.SERVING.proxy and host == LOOPBACK:
        log.warning(
            "public_url is set and proxy is not, so all readers seem to come from one address and "
            'share its limit on log-ins. Set proxy = "%s" under [serving] in newskg.toml.',
            LOOPBACK,
        )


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
