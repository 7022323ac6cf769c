"""Commands that ingest, export, back up, restore and remove data."""

import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Context, Option

from newsdata.errors import NewskgError
from newskg.cli.app import FormatOption, OutputOption, parse_pairs, workspace_of
from newskg.cli.output import OutputFormat, note, show

if TYPE_CHECKING:
    from newskg.ingestion.follow import FeedReport


ArticleArgument = Annotated[str, Argument(metavar="ID", help="An article's id.")]
DateOrderOption = Annotated[str | None, Option(help="dmy or mdy, for dates like 03/04/2024.")]
TimezoneOption = Annotated[str, Option(help="The zone of times that state none.")]


class Export(StrEnum):
    articles = "articles"
    mentions = "mentions"
    facts = "facts"
    events = "events"
    quotes = "quotes"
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
    form: FormatOption = OutputFormat.table,
) -> None:
    """Read articles and clicks: tables, feeds, pages, text files, MIND, EB-NeRD or Adressa."""
    report = workspace_of(context).articles.ingest(
        *paths,
        encoding=encoding,
        columns=parse_pairs("--column", column),
        date_order=date_order,
        timezone=timezone,
        log=log,
        keep_both=keep_both,
        replace=replace,
        clear_empty=clear_empty,
    )
    if report.tallies or form is not OutputFormat.table:
        _show_counts([asdict(counts) for counts in report.tallies], form)
    if report.problems:
        if report.tallies:
            note(f"{len(report.problems):,} left out, as listed above. The rest is stored.")
        raise typer.Exit(1)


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
    form: FormatOption = OutputFormat.table,
) -> None:
    """Keep ingesting and building from feeds."""

    def report(reports: list["FeedReport"]) -> None:
        if once or any(feed.state != "unchanged" for feed in reports):
            show([asdict(feed) for feed in reports], form)
            sys.stdout.flush()

    reports = workspace_of(context).articles.follow(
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
    if any(feed.state == "failed" for feed in reports):
        raise typer.Exit(1)


def import_kb(
    context: Context,
    file: Annotated[Path, Argument(help="RDF, or a Wikidata JSON dump; it may be .gz or .bz2.")],
    form: FormatOption = OutputFormat.table,
) -> None:
    """Import a knowledge base, for the next build to link to."""
    show([asdict(workspace_of(context).graph.import_kb(file))], form)


def status(context: Context, form: FormatOption = OutputFormat.table) -> None:
    """Show what is there, what is stale, and what to run next."""
    show([asdict(part) for part in workspace_of(context).status()], form)


def export(context: Context, what: Export, output: OutputOption) -> None:
    """Write articles, mentions, facts, events, quotes or the graph to a file.

    Tables go to .jsonl, .csv or .parquet; the graph to .ttl, .nt, .jsonld, .graphml or .html.
    """
    workspace = workspace_of(context)
    if what is Export.articles:
        count = workspace.articles.export(output)
    else:
        count = workspace.graph.export(what.value, output)
    note(f"Wrote {count:,} {'entities' if what is Export.graph else what.value} to {output}.")


def versions(
    context: Context, article: ArticleArgument, form: FormatOption = OutputFormat.table
) -> None:
    """Show what an article was before each correction, the newest first."""
    rows = [asdict(version) for version in workspace_of(context).articles.versions(article)]
    filled = [name for name in next(iter(rows), ()) if any(row[name] for row in rows)]
    show(rows, form, filled if form is OutputFormat.table else None)


def restore(
    context: Context,
    article: ArticleArgument,
    number: Annotated[
        int | None, Argument(help="A number from `newskg versions`; by default, the highest.")
    ] = None,
) -> None:
    """Put an article's earlier version back. The current one becomes a version."""
    restored = workspace_of(context).articles.restore(article, number)
    note(f"Restored '{restored.headline}'. The next `newskg build` brings the graph up to date.")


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


def backup(
    context: Context, file: Annotated[Path, Argument(help="The .zip file to write.")]
) -> None:
    """Back up the workspace to one file, even while it is served, built or trained."""
    workspace_of(context).backup(file)
    note(f"Wrote {file}. It holds readers' data and the site's secret, so keep it private.")


def restore_backup(
    context: Context, file: Annotated[Path, Argument(help="A file from `newskg backup`.")]
) -> None:
    """Make a workspace from a backup, in a new or empty folder."""
    time = workspace_of(context).restore_backup(file)
    note(
        f"Restored the workspace as it was at {time:%Y-%m-%d %H:%M} UTC. Readers and articles that "
        "were removed since then are back, and so are revoked keys: remove and revoke them again."
    )


def _show_counts(rows: list[dict[str, Any]], form: OutputFormat) -> None:
    """JSON and CSV have every column. A table leaves out the rarer columns if they are empty."""
    hidden = {
        name
        for name, empty in (("skipped", 0), ("withdrawn", 0), ("matched", None))
        if form is OutputFormat.table and all(row[name] == empty for row in rows)
    }
    show(rows, form, [name for name in next(iter(rows), ()) if name not in hidden])
