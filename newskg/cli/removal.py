"""The commands that erase an article or a reader, and that let one in again."""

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


def unremove(
    context: Context,
    article: Annotated[
        list[str] | None, Option(metavar="ID|URL", help="An erased article. May be repeated.")
    ] = None,
    user: Annotated[
        list[str] | None, Option(metavar="ID", help="An erased reader. May be repeated.")
    ] = None,
) -> None:
    """Let an erased article or reader be ingested again."""
    if not article and not user:
        raise NewskgError("Say what to let in again, with --article ID or --user ID.")
    workspace_of(context).articles.unremove(article or [], user or [])
    note("No longer kept out. Nothing is restored until you ingest it again.")
