"""The command that prints a feed."""

from dataclasses import asdict
from typing import Annotated

from typer import Context, Option

from newskg.cli import prose
from newskg.cli.app import FormatOption, workspace_of
from newskg.cli.models import DeviceOption
from newskg.cli.output import Format, show


def recommend(
    context: Context,
    user: Annotated[str | None, Option(help="A reader's id in the logs.")] = None,
    history: Annotated[
        str | None, Option(help="Ids of articles read, oldest first: ID,ID.")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="How many.")] = 10,
    topics: Annotated[
        str, Option(help="Entities and categories to follow, by name or id: NAME,NAME.")
    ] = "",
    category: Annotated[
        list[str] | None, Option(help="Only articles of these categories: NAME,NAME.")
    ] = None,
    exclude: Annotated[str, Option(help="Articles to leave out, with their stories: ID,ID.")] = "",
    max_age: Annotated[
        float | None, Option(metavar="HOURS", help="Only articles as new as this.")
    ] = None,
    model: Annotated[str | None, Option(help="By default, the workspace's own.")] = None,
    at: Annotated[str | None, Option(help="As of this time, not the latest data's.")] = None,
    device: DeviceOption = "auto",
    form: FormatOption = Format.table,
) -> None:
    """Print a reader's feed, with a reason for each article."""
    items = workspace_of(context).feed.recommend(
        user,
        history=None if history is None else _listed(history),
        k=k,
        topics=_listed(topics),
        category=category,
        exclude=_listed(exclude),
        max_age=max_age,
        model=model,
        at=at,
        device=device,
    )
    if form is Format.table and items:
        prose.feed(items)
    else:
        show([asdict(item) for item in items], form, items.columns)


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
