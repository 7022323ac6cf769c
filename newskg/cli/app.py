"""The Typer application, and the options that its commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsdata.errors import NewskgError
from newskg.cli.output import OutputFormat

if TYPE_CHECKING:
    from newskg.workspace import Workspace

WORKSPACE_VARIABLE, DEFAULT_WORKSPACE = "NEWSKG_WORKSPACE", "workspace"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

FormatOption = Annotated[
    OutputFormat, typer.Option("--format", case_sensitive=False, help="How to print the results.")
]
OutputOption = Annotated[
    Path, typer.Option("--output", "-o", dir_okay=False, help="The file to write.")
]


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(f"newskg {version('newskg')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    workspace: Annotated[
        Path, typer.Option(envvar=WORKSPACE_VARIABLE, help="The folder that holds everything.")
    ] = Path(DEFAULT_WORKSPACE),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """News articles in; a knowledge graph, Cypher and an explained feed out."""
    context.obj = workspace


def workspace_of(context: typer.Context) -> "Workspace":
    from newskg.workspace import Workspace

    return Workspace(context.obj)


def parse_pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option."""
    for text in texts or []:
        if "=" not in text:
            raise NewskgError(f"{option} takes NAME=VALUE, not '{text}'.")
    return {name.strip(): value for name, _, value in (t.partition("=") for t in texts or [])}
