"""Commands that take data in and out."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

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
    )
    if report.tallies or form is not Format.table:
        show([asdict(tally) for tally in report.tallies], form)
    if report.problems:
        if report.tallies:
            note(f"{len(report.problems):,} left out, as listed above. The rest is stored.")
        raise typer.Exit(1)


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
