"""Commands that take data in and out."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Context, Option

from newskg.cli.app import FormatOption, OutputOption, pairs, workspace_of
from newskg.cli.output import Format, note, show

DateOrderOption = Annotated[str | None, Option(help="dmy or mdy, for dates like 03/04/2024.")]
TimezoneOption = Annotated[str, Option(help="The zone of times that state none.")]


class Export(StrEnum):
    articles = "articles"
    mentions = "mentions"
    facts = "facts"
    graph = "graph"


def ingest(
    context: Context,
    paths: Annotated[
        list[str],
        Argument(
            help="Files, folders, zips, URLs, or - for standard input.", metavar="PATH|URL..."
        ),
    ],
    encoding: Annotated[str, Option(help="The text's encoding, such as cp1252.")] = "utf-8",
    column: Annotated[
        list[str] | None,
        Option(help="The column of a field, as in body=Story.", metavar="FIELD=NAME"),
    ] = None,
    date_order: DateOrderOption = None,
    timezone: TimezoneOption = "UTC",
    log: Annotated[str | None, Option(help="The log's name; by default, its file's.")] = None,
    keep_both: Annotated[
        bool, Option("--keep-both", help="Give a new id to a different story whose id is taken.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite even with a different story or an old version.")
    ] = False,
    clear_empty: Annotated[
        bool, Option("--clear-empty", help="Let an empty cell clear the stored value.")
    ] = False,
    form: FormatOption = Format.table,
) -> None:
    """Read articles and clicks: tables, feeds, pages, text files, MIND, EB-NeRD or Adressa."""
    report = workspace_of(context).articles.ingest(
        *paths,
        encoding=encoding,
        columns=pairs("--column", column),
        date_order=date_order,
        timezone=timezone,
        log=log,
        keep_both=keep_both,
        replace=replace,
        clear_empty=clear_empty,
    )
    if report.tallies or form is not Format.table:
        _show_tallies([asdict(tally) for tally in report.tallies], form)
    if report.problems:
        if report.tallies:
            note(f"{len(report.problems):,} left out, as listed above. The rest is stored.")
        raise typer.Exit(1)


def _show_tallies(rows: list[dict[str, Any]], form: Format) -> None:
    """Programs get every column. People get the rarer ones only where they have something."""
    hidden = {
        name
        for name, nothing in (("skipped", 0), ("withdrawn", 0), ("matched", None))
        if form is Format.table and all(row[name] == nothing for row in rows)
    }
    show(rows, form, [name for name in next(iter(rows), ()) if name not in hidden])


def versions(
    context: Context,
    article: Annotated[str, Argument(metavar="ID", help="An article's id.")],
    form: FormatOption = Format.table,
) -> None:
    """Show what an article was before each correction, the newest first."""
    rows = [asdict(version) for version in workspace_of(context).articles.versions(article)]
    filled = [name for name in next(iter(rows), ()) if any(row[name] for row in rows)]
    show(rows, form, filled if form is Format.table else None)


def restore(
    context: Context,
    article: Annotated[str, Argument(metavar="ID", help="An article's id.")],
    number: Annotated[
        int | None, Argument(help="A number from `newskg versions`; by default, the highest.")
    ] = None,
) -> None:
    """Put an article's earlier version back. The current one becomes a version."""
    restored = workspace_of(context).articles.restore(article, number)
    note(f"Restored '{restored.headline}'. The next `newskg build` brings the graph up to date.")


def import_kb(
    context: Context,
    file: Annotated[Path, Argument(help="RDF, or a Wikidata JSON dump; it may be .gz or .bz2.")],
    form: FormatOption = Format.table,
) -> None:
    """Import a knowledge base, for the next build to link to."""
    show([asdict(workspace_of(context).graph.import_kb(file))], form)


def status(context: Context, form: FormatOption = Format.table) -> None:
    """Show what is there, what is stale, and what to run next."""
    show([asdict(part) for part in workspace_of(context).status()], form)


def export(context: Context, what: Export, output: OutputOption) -> None:
    """Write articles, mentions, facts or the graph to a file.

    Tables go to .jsonl, .csv or .parquet; the graph to .ttl, .nt, .jsonld, .graphml or .html.
    """
    workspace = workspace_of(context)
    if what is Export.articles:
        count = workspace.articles.export(output)
    else:
        count = workspace.graph.export(what.value, output)
    note(f"Wrote {count:,} {'entities' if what is Export.graph else what.value} to {output}.")
