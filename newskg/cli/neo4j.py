"""Commands for the workspace's private Neo4j."""

from typing import TYPE_CHECKING, Annotated

from typer import Context, Option, Typer

from newskg.cli.app import FormatOption, workspace_of
from newskg.cli.output import Format, note, show

if TYPE_CHECKING:
    from cypher.private import Server

app = Typer(no_args_is_help=True, help="Run a private, real Neo4j, without Docker.")


@app.command()
def start(
    context: Context,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Start it, and make it the workspace's store."""
    _show(workspace_of(context).graph.neo4j.start(port), form)
    note("This server is now the workspace's store. `newskg build` brings it up to date.")


@app.command()
def stop(context: Context) -> None:
    """Stop it. Its data stays."""
    note("Stopped." if workspace_of(context).graph.neo4j.stop() else "It was not running.")


@app.command()
def status(context: Context, form: FormatOption = Format.table) -> None:
    """Say whether it runs, and where."""
    _show(workspace_of(context).graph.neo4j.status(), form)


def _show(server: "Server | None", form: Format) -> None:
    row = {"state": "running" if server else "stopped"}
    if server:
        row |= {"uri": server.uri, "username": server.username}
        row |= {"password_file": str(server.password_file)}
    show([row], form)
