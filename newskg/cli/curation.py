"""Commands that correct the graph. Their decisions survive every rebuild."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context

from newskg.cli.app import FormatOption, workspace_of
from newskg.cli.graph import NameArgument
from newskg.cli.output import Format, note, show

if TYPE_CHECKING:
    from newsdata.sql.decisions import Decision


def merge(
    context: Context, first: NameArgument, second: NameArgument, form: FormatOption = Format.table
) -> None:
    """Make two entities one."""
    _show([workspace_of(context).graph.curation.merge(first, second)], form)


def split(
    context: Context,
    name: NameArgument,
    aliases: Annotated[list[str], Argument(help="Its aliases that name something else.")],
    form: FormatOption = Format.table,
) -> None:
    """Take aliases away from an entity, to be one of their own."""
    _show([workspace_of(context).graph.curation.split(name, *aliases)], form)


def reject(
    context: Context,
    facts: Annotated[list[str], Argument(help="Ids, as `entity` and `path` show them.")],
    form: FormatOption = Format.table,
) -> None:
    """Take wrong facts out of the graph."""
    _show([workspace_of(context).graph.curation.reject(*facts)], form)


def decisions(context: Context, form: FormatOption = Format.table) -> None:
    """List the merges, splits and rejections."""
    _show(workspace_of(context).graph.curation.decisions(), form)


def undo(
    context: Context,
    decision: Annotated[int, Argument(help="Its number, as `decisions` shows it.")],
    form: FormatOption = Format.table,
) -> None:
    """Take a merge, split or rejection back."""
    undone = workspace_of(context).graph.curation.undo(decision)
    note("This no longer holds:")
    _show([undone], form)


def _show(made: list["Decision"], form: Format) -> None:
    rows = [
        {"decision": d.id, "kind": d.kind, "what": d.summary, "made_at": d.made_at} for d in made
    ]
    show(rows, form)
