"""The command that keeps a workspace current from feeds."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from newskg.cli.app import FormatOption, workspace_of
from newskg.cli.data import DateOrderOption, TimezoneOption
from newskg.cli.output import Format, show

if TYPE_CHECKING:
    from newskg.intake.following import Visit


def follow(
    context: Context,
    urls: Annotated[
        list[str] | None, Argument(help="RSS, Atom or JSON feeds.", metavar="URL...")
    ] = None,
    file: Annotated[Path | None, Option(help="A file with a feed's URL on each line.")] = None,
    once: Annotated[bool, Option("--once", help="Stop after one round.")] = False,
    every: Annotated[float, Option(help="Seconds from one round to the next.")] = 600,
    pages: Annotated[bool, Option(help="Fetch the text of items that are only teasers.")] = True,
    intranet: Annotated[
        bool, Option("--intranet", help="Let a private feed link to pages on its own server.")
    ] = False,
    build: Annotated[bool, Option(help="Build the graph after each round with news.")] = True,
    date_order: DateOrderOption = None,
    timezone: TimezoneOption = "UTC",
    form: FormatOption = Format.table,
) -> None:
    """Keep ingesting and building from feeds."""

    def report(visits: list["Visit"]) -> None:
        if once or any(visit.state != "unchanged" for visit in visits):
            show([asdict(visit) for visit in visits], form)
            sys.stdout.flush()

    visits = workspace_of(context).articles.follow(
        *(urls or []),
        file=file,
        once=once,
        every=every,
        pages=pages,
        intranet=intranet,
        build=build,
        date_order=date_order,
        timezone=timezone,
        report=report,
    )
    if any(visit.state == "failed" for visit in visits):
        raise typer.Exit(1)
