"""Commands that serve the site, the REST API and MCP, and manage staff accounts and API keys."""

import os
import signal
import sys
import threading
from enum import StrEnum
from typing import Annotated

from typer import Argument, Context, Option, prompt

from newsdata.errors import NewskgError
from newskg.cli.app import FormatOption, workspace_of
from newskg.cli.models import DeviceOption
from newskg.cli.output import OutputFormat, note, say, show


class Scope(StrEnum):
    feed = "feed"
    graph = "graph"
    edit = "edit"
    public = "public"


def serve(
    context: Context,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 opens it to other machines.")
    ] = "127.0.0.1",
    build: Annotated[bool, Option(help="Build the graph again when articles change.")] = True,
    device: DeviceOption = "auto",
    intranet: Annotated[
        bool,
        Option(
            "--intranet", help="Fetch public keys' pages at private addresses, as on localhost."
        ),
    ] = False,
    workers: Annotated[int, Option(help="Processes that answer: up to one for each core.")] = 1,
) -> None:
    """Serve the site, the explorer and the REST API."""
    # A feed's matrices are small. More OpenMP threads only spin: twice the CPU for the same feeds.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from newskg.web.server import serving

    stop = threading.Event()
    workspace = workspace_of(context)
    with serving(
        workspace, host, port, build=build, device=device, intranet=intranet, workers=workers
    ) as url:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        say(url)
        note(f"The explorer is at {url}/explore/ and the API at {url}/api/v1/docs. Ctrl+C stops.")
        # A signal that reaches another thread does not end this one's wait, so the wait is short.
        while not stop.wait(0.5):
            pass
        # A second Ctrl+C stops at once, without waiting for running requests.
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def mcp(context: Context) -> None:
    """Give an assistant the graph as MCP tools, over standard input and output."""
    from newskg.mcp_server import server

    if sys.stdin.isatty():
        note("An MCP client starts this command; docs/mcp.md shows how. Ctrl+D stops.")
    server.serve(workspace_of(context))


def create_admin(
    context: Context,
    name: Annotated[str, Argument(help="The name to log in with.")],
    reset: Annotated[
        bool, Option("--reset", help="Make an existing account staff, with a new password.")
    ] = False,
) -> None:
    """Make a staff account. Scripts give the password on stdin or in NEWSKG_ADMIN_PASSWORD."""
    _set_up_django(context)
    from newskg.web.accounts import access

    access.admin_named(name, reset)
    account = access.create_admin(name, _password(), reset)
    note(f"'{account.username}' can now log in, and open /desk/.")


def create_key(
    context: Context,
    name: Annotated[str, Argument(help="What will use it, for the audit log.")],
    scope: Annotated[
        Scope,
        Option(
            case_sensitive=False,
            help="graph includes feed, and edit includes graph. Only public may sit in a page.",
        ),
    ] = Scope.feed,
    origin: Annotated[
        list[str] | None,
        Option(help="For a public key: a site that may use it, such as https://gazette.example."),
    ] = None,
) -> None:
    """Make a key for the REST API, and print it, once."""
    if scope is Scope.public and origin:
        # Its pages bring the articles, so this may be the first command.
        workspace_of(context).storage.create()
    _set_up_django(context)
    from newskg.web.accounts import access

    say(access.create_key(name, scope.value, origin or ()))
    if scope is Scope.public:
        note("Give it to widget.js as `data-key`. The desk's Widget page shows it again.")
    else:
        note("Send it as `Authorization: Bearer KEY`. It cannot be shown again.")


def list_keys(context: Context, form: FormatOption = OutputFormat.table) -> None:
    """List the API keys' names, scopes and origins."""
    _set_up_django(context)
    from newskg.web.accounts import access

    show(access.list_keys(), form)


def revoke_key(
    context: Context, name: Annotated[str, Argument(help="As `list-keys` shows it.")]
) -> None:
    """End an API key, at once."""
    _set_up_django(context)
    from newskg.web.accounts import access

    access.revoke_key(name)
    note(f"The key '{name}' no longer works.")


def _set_up_django(context: Context) -> None:
    from newskg.web.settings import set_up

    set_up(workspace_of(context))


def _password() -> str:
    if given := os.environ.get("NEWSKG_ADMIN_PASSWORD"):
        return given
    if sys.stdin.isatty():
        return prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    if line := sys.stdin.readline().rstrip("\r\n"):
        return line
    raise NewskgError(
        "There is no password. Run this in a terminal, pipe one in, or set NEWSKG_ADMIN_PASSWORD."
    )
