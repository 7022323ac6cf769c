"""Commands that show events, quotes, offices and stories."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from newsdata.ontology import EVENT_KINDS, EVENT_STATUSES
from newskg.cli import graph_output
from newskg.cli.app import FormatOption, workspace_of
from newskg.cli.output import OutputFormat, Row, note, show

if TYPE_CHECKING:
    from newskg.results import Results

Words = Annotated[str | None, Option(help='Words or "quoted phrases" that must all occur.')]
Since = Annotated[
    str | None, Option(metavar="DATE", help="From this time on: 2024, 2024-03 or 2024-03-28.")
]
Until = Annotated[str | None, Option(metavar="DATE", help="Before this time.")]
StoryId = Annotated[str | None, Option(metavar="ID", help="Only from this story.")]
ArticleId = Annotated[str | None, Option(metavar="ID", help="Only from this article.")]
Order = Annotated[str, Option(help="latest, earliest, or largest for the most articles first.")]
Limit = Annotated[int, Option(min=1, help="The most rows.")]
Skip = Annotated[int, Option(min=0, help="How many rows to pass over.")]


def events(
    context: Context,
    entity: Annotated[str | None, Argument(help="A party or the place, by name or id.")] = None,
    other: Annotated[str | None, Argument(help="One more, for events between the two.")] = None,
    kind: Annotated[list[str] | None, Option(help=f"Any of: {', '.join(EVENT_KINDS)}.")] = None,
    status: Annotated[
        list[str] | None, Option(help=f"Any of: {', '.join(EVENT_STATUSES)}.")
    ] = None,
    words: Words = None,
    since: Since = None,
    until: Until = None,
    story: StoryId = None,
    article: ArticleId = None,
    order: Order = "latest",
    limit: Limit = 20,
    skip: Skip = 0,
    form: FormatOption = OutputFormat.table,
) -> None:
    """List what happened, each event with its status and its sentences."""
    rows = workspace_of(context).graph.events(
        entity,
        other=other,
        kind=kind,
        status=status,
        words=words,
        since=since,
        until=until,
        story=story,
        article=article,
        order=order,
        limit=limit,
        skip=skip,
    )
    _show_page(rows, form, graph_output.print_events, skip + limit)


def event(
    context: Context,
    id: Annotated[str, Argument(help="As `events` shows it.")],
    form: FormatOption = OutputFormat.table,
) -> None:
    """Show one event with all its reports, from first to last."""
    row = workspace_of(context).graph.event(id)
    if form is OutputFormat.table:
        graph_output.print_event(row, every_report=True)
    else:
        show([row], form)


def quotes(
    context: Context,
    entity: Annotated[str | None, Argument(help="The speaker, by name or id.")] = None,
    about: Annotated[str | None, Option(metavar="NAME", help="An entity that it names.")] = None,
    words: Words = None,
    since: Since = None,
    until: Until = None,
    direct: Annotated[
        bool | None, Option("--direct/--reported", help="Only exact words, or only the others.")
    ] = None,
    story: StoryId = None,
    article: ArticleId = None,
    limit: Limit = 20,
    skip: Skip = 0,
    form: FormatOption = OutputFormat.table,
) -> None:
    """List who said what, the latest first."""
    rows = workspace_of(context).graph.quotes(
        entity,
        about=about,
        words=words,
        since=since,
        until=until,
        direct=direct,
        story=story,
        article=article,
        limit=limit,
        skip=skip,
    )
    _show_page(rows, form, graph_output.print_quotes, skip + limit)


def offices(
    context: Context,
    entity: Annotated[
        str | None, Argument(help="A holder, or the body whose offices they are.")
    ] = None,
    office: Annotated[str | None, Option(help="Words of its name: 'home secretary'.")] = None,
    former: Annotated[
        bool | None, Option("--former/--present", help="Only former holders, or only present ones.")
    ] = None,
    limit: Limit = 50,
    skip: Skip = 0,
    form: FormatOption = OutputFormat.table,
) -> None:
    """List who holds or held which office."""
    graph = workspace_of(context).graph
    rows = graph.offices(entity, office=office, former=former, limit=limit, skip=skip)
    _show_page(rows, form, graph_output.print_offices, skip + limit)


def stories(
    context: Context,
    entity: Annotated[str | None, Argument(help="An entity that its articles mention.")] = None,
    words: Words = None,
    since: Since = None,
    until: Until = None,
    order: Order = "largest",
    limit: Limit = 20,
    skip: Skip = 0,
    form: FormatOption = OutputFormat.table,
) -> None:
    """List the stories: groups of articles about one matter. --words searches the headlines."""
    rows = workspace_of(context).graph.stories(
        entity, words=words, since=since, until=until, order=order, limit=limit, skip=skip
    )
    _show_page(rows, form, graph_output.print_stories, skip + limit)


def story(
    context: Context,
    id: Annotated[str, Argument(help="Its id, or that of one of its articles.")],
    limit: Annotated[int, Option(min=1, help="The most events.")] = 100,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Show a story's events and articles, from first to last."""
    found = workspace_of(context).graph.story(id, limit)
    if form is OutputFormat.table:
        graph_output.print_story(found)
    else:
        show([vars(found)], form)
    if found.events.truncated:
        note("There are more events. Raise --limit to see them.")


def _show_page(
    rows: "Results[Any]", form: OutputFormat, as_text: Callable[[Sequence[Row]], None], end: int
) -> None:
    if form is OutputFormat.table and rows:
        as_text(rows)
    else:
        show(rows, form, rows.columns)
    if rows.truncated:
        note(f"There are more. Raise --limit, or add --skip {end}.")
