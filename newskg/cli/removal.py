"""The command that removes an article or a reader."""

from typing import Annotated

from typer import Context, Option

from newsdata.errors import NewskgError
from newskg.cli.app import workspace_of
from newskg.cli.output import note


def remove(
    context: Context,
    article: Annotated[
        list[str] | None, Option(metavar="ID", help="An article's id. May be repeated.")
    ] = None,
    user: Annotated[
        list[str] | None, Option(metavar="ID", help="A reader's id. May be repeated.")
    ] = None,
) -> None:
    """Erase an article or a reader from the catalogue, logs, caches, graph and models."""
    if not article and not user:
        raise NewskgError("Say what to remove, with --article ID or --user ID.")
    workspace_of(context).articles.remove_all(article or [], user or [])
    note("Removed.")
