"""Commands that build, query and correct the graph, and that run the private Neo4j."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from newsdata.errors import NewskgError
from newskg.cli.app import FormatOption, parse_pairs, workspace_of
from newskg.cli.graph_output import print_paths, print_profile
from newskg.cli.output import OutputFormat, note, show

if TYPE_CHECKING:
    from cypher.neo4j.private_server import Server
    from newsdata.decisions import Decision


NameArgument = Annotated[str, Argument(help="An entity's name, alias or id.")]

neo4j_app = Typer(no_args_is_help=True, help="Run a private, real Neo4j, without Docker.")


def build(
    context: Context,
    analytics: Annotated[
        bool, Option("--analytics", help="Also find PageRank, communities and duplicates.")
    ] = False,
    ray: Annotated[
        str | None,
        Option(
            metavar="ADDRESS", help="Extract on a Ray cluster: auto, HOST:PORT or ray://HOST:PORT."
        ),
    ] = None,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Extract, resolve entities and load whatever is new."""
    report = workspace_of(context).graph.build(analytics, ray)
    if not (report.parsed or report.written or report.deleted):
        note("The graph is up to date.")
    show([asdict(report)], form)


def query(
    context: Context,
    cypher: Annotated[str | None, Argument(help="The query.")] = None,
    file: Annotated[Path | None, Option(help="A file that holds the query.")] = None,
    named: Annotated[str | None, Option(help="A shipped query.")] = None,
    parameter: Annotated[
        list[str] | None,
        Option(
            "--parameter",
            "-p",
            metavar="NAME=VALUE",
            help="JSON, or else text: -p n=5 -p name=Oslo.",
        ),
    ] = None,
    list_named: Annotated[bool, Option("--list", help="List the shipped queries.")] = False,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Run read-only Cypher."""
    if [cypher is not None, file is not None, named is not None, list_named].count(True) != 1:
        raise NewskgError("Give one of: a Cypher query, --file FILE, --named NAME, --list.")
    if list_named:
        return show(_shipped_queries(), form)
    graph, values = workspace_of(context).graph, parse_pairs("-p", parameter)
    if named is not None:
        rows = graph.named(named, values)
    else:
        text = _read_query(file) if file else str(cypher)
        rows = graph.query(text, {name: _parse_parameter(value) for name, value in values.items()})
    return show(rows, form, rows.columns)


def entity(
    context: Context,
    name: NameArgument,
    limit: Annotated[int, Option(min=1, help="The most rows of each kind.")] = 10,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Show an entity: what happened, what it said, its offices, relations and articles."""
    profile = workspace_of(context).graph.entity(name, limit)
    if form is OutputFormat.table:
        print_profile(profile)
    else:
        lists = {name: rows for name, rows in vars(profile).items() if name != "entity"}
        show([profile.entity | lists], form)


def path(
    context: Context,
    first: NameArgument,
    second: NameArgument,
    limit: Annotated[int, Option(min=1, help="The most paths.")] = 3,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Show how two entities connect, with the sentences that say so."""
    hops = workspace_of(context).graph.path(first, second, limit)
    if not hops:
        note(f"No short path joins '{first}' and '{second}'.")
    if form is OutputFormat.table:
        print_paths(hops)
    else:
        show(hops, form, hops.columns)


def suggest(
    context: Context,
    name: NameArgument,
    k: Annotated[int, Option("-k", min=1, help="How many.")] = 10,
    method: Annotated[str, Option(help="transe or transr.")] = "transe",
    form: FormatOption = OutputFormat.table,
) -> None:
    """Rank an entity's likely missing links. They are guesses, never stored."""
    table = workspace_of(context).graph.suggest(name, k, method)
    note("These are guesses from the graph's shape, not facts that were extracted.")
    shown = table.drop("subject_id", "object_id") if form is OutputFormat.table else table
    show(shown.to_dicts(), form, shown.columns)


def merge(
    context: Context,
    first: NameArgument,
    second: NameArgument,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Make two entities one."""
    _show_decisions([workspace_of(context).graph.curation.merge(first, second)], form)


def split(
    context: Context,
    name: NameArgument,
    aliases: Annotated[
        list[str] | None, Argument(help="Its aliases that name something else.")
    ] = None,
    article: Annotated[
        list[str] | None, Option(help="The id of an article about a namesake. Repeat it for more.")
    ] = None,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Move some of an entity's aliases or articles to a new entity."""
    curation = workspace_of(context).graph.curation
    _show_decisions([curation.split(name, *aliases or (), articles=article or ())], form)


def reject(
    context: Context,
    ids: Annotated[list[str], Argument(help="As `entity`, `events` and `quotes` show them.")],
    form: FormatOption = OutputFormat.table,
) -> None:
    """Take wrong facts, events or quotes out of the graph."""
    _show_decisions([workspace_of(context).graph.curation.reject(*ids)], form)


def decisions(context: Context, form: FormatOption = OutputFormat.table) -> None:
    """List the merges, splits and rejections."""
    _show_decisions(workspace_of(context).graph.curation.decisions(), form)


def undo(
    context: Context,
    decision: Annotated[int, Argument(help="Its number, as `decisions` shows it.")],
    form: FormatOption = OutputFormat.table,
) -> None:
    """Take a merge, split or rejection back."""
    undone = workspace_of(context).graph.curation.undo(decision)
    note("This no longer holds:")
    _show_decisions([undone], form)


@neo4j_app.command("start")
def neo4j_start(
    context: Context,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Start it, and make it the workspace's store."""
    _show_server(workspace_of(context).graph.neo4j.start(port), form)
    note("This server is now the workspace's store. `newskg build` brings it up to date.")


@neo4j_app.command("stop")
def neo4j_stop(context: Context) -> None:
    """Stop it. Its data stays."""
    note("Stopped." if workspace_of(context).graph.neo4j.stop() else "It was not running.")


@neo4j_app.command("status")
def neo4j_status(context: Context, form: FormatOption = OutputFormat.table) -> None:
    """Say whether it runs, and where."""
    _show_server(workspace_of(context).graph.neo4j.status(), form)


def _shipped_queries() -> list[dict[str, str]]:
    from cypher import named_queries

    return [
        {
            "name": named.name,
            "parameters": " ".join(
                p.name if p.required else f"[{p.name}]" for p in named.parameters
            ),
            "description": named.description,
        }
        for named in named_queries().values()
    ]


def _read_query(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise NewskgError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _parse_parameter(text: str) -> object:
    """`5` is a number and `["a"]` a list; `007`, `Oslo` and an id such as `12e4567` are text."""
    if not re.fullmatch(r'-?\d{1,18}(\.\d+)?|true|false|null|["\[{].*', text, re.DOTALL):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _show_decisions(records: list["Decision"], form: OutputFormat) -> None:
    rows = [
        {"decision": d.id, "kind": d.kind, "what": d.summary, "made_at": d.made_at} for d in records
    ]
    show(rows, form)


def _show_server(server: "Server | None", form: OutputFormat) -> None:
    row = {"state": "running" if server else "stopped"}
    if server:
        row |= {"uri": server.uri, "username": server.username}
        row |= {"password_file": str(server.password_file)}
    show([row], form)
