"""Commands that build the graph and ask it."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from newsdata.errors import NewskgError
from newskg.cli import prose
from newskg.cli.app import FormatOption, pairs, workspace_of
from newskg.cli.output import Format, note, show

NameArgument = Annotated[str, Argument(help="An entity's name, alias or id.")]


def build(
    context: Context,
    analytics: Annotated[
        bool, Option("--analytics", help="Also find PageRank, communities and stories.")
    ] = False,
    ray: Annotated[
        str | None,
        Option(
            metavar="ADDRESS", help="Extract on a Ray cluster: auto, HOST:PORT or ray://HOST:PORT."
        ),
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Extract, align and load whatever is new."""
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
    form: FormatOption = Format.table,
) -> None:
    """Run read-only Cypher."""
    if [cypher is not None, file is not None, named is not None, list_named].count(True) != 1:
        raise NewskgError("Give one of: a Cypher query, --file FILE, --named NAME, --list.")
    if list_named:
        return show(_shipped_queries(), form)
    graph, values = workspace_of(context).graph, pairs("-p", parameter)
    if named is not None:
        rows = graph.named(named, values)
    else:
        text = _read_query(file) if file else str(cypher)
        rows = graph.query(text, {name: _typed(value) for name, value in values.items()})
    return show(rows, form, rows.columns)


def entity(
    context: Context,
    name: NameArgument,
    limit: Annotated[int, Option(min=1, help="The most rows of each kind.")] = 10,
    form: FormatOption = Format.table,
) -> None:
    """Show an entity: its relations, its company and its articles."""
    profile = workspace_of(context).graph.entity(name, limit)
    if form is Format.table:
        prose.profile(profile)
    else:
        lists = {"relations": profile.relations, "co_occurring": profile.co_occurring}
        show([profile.entity | lists | {"timeline": profile.timeline}], form)


def path(
    context: Context,
    first: NameArgument,
    second: NameArgument,
    limit: Annotated[int, Option(min=1, help="The most paths.")] = 3,
    form: FormatOption = Format.table,
) -> None:
    """Show how two entities connect, with the sentences that say so."""
    hops = workspace_of(context).graph.path(first, second, limit)
    if not hops:
        note(f"No short path joins '{first}' and '{second}'.")
    if form is Format.table:
        prose.paths(hops)
    else:
        show(hops, form, hops.columns)


def suggest(
    context: Context,
    name: NameArgument,
    k: Annotated[int, Option("-k", min=1, help="How many.")] = 10,
    method: Annotated[str, Option(help="transe or transr.")] = "transe",
    form: FormatOption = Format.table,
) -> None:
    """Rank an entity's likely missing links. They are guesses, never stored."""
    table = workspace_of(context).graph.suggest(name, k, method)
    note("These are guesses from the graph's shape, not facts that were extracted.")
    shown = table.drop("subject_id", "object_id") if form is Format.table else table
    show(shown.to_dicts(), form, shown.columns)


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


def _typed(text: str) -> object:
    """`5` is a number and `["a"]` a list; `007`, `Oslo` and an id such as `12e4567` are text."""
    if not re.fullmatch(r'-?\d{1,18}(\.\d+)?|true|false|null|["\[{].*', text, re.DOTALL):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
