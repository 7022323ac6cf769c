"""The command line. Commands call the Python API and print; they hold no logic."""

import gc
import io
import logging
import sys
from collections.abc import Callable
from contextlib import suppress

from newsdata import progress
from newsdata.errors import NewskgError
from newskg._packages import PACKAGES
from newskg.cli import data, demo, experiments, graph, models, news, serve
from newskg.cli.app import app
from newskg.cli.early_start import start_early
from newskg.cli.output import CONTROL_CHARACTERS

PANELS: dict[str, list[Callable[..., None]]] = {
    "Start here": [demo.demo, data.ingest, data.follow, graph.build, data.status],
    "Ask the graph": [
        *(news.events, news.event, news.quotes, news.offices, news.stories, news.story),
        *(graph.query, graph.entity, graph.path, graph.suggest, data.export),
    ],
    "Improve the graph": [
        *(graph.merge, graph.split, graph.reject, graph.decisions, graph.undo),
        data.import_kb,
        *(data.versions, data.restore, data.remove, data.unremove),
    ],
    "Recommend": [
        *(models.train, models.evaluate, models.predict, models.recommend),
        *(models.list_models, models.promote, models.rollback, models.encode),
    ],
    "Serve": [
        *(serve.serve, serve.mcp),
        *(serve.create_admin, serve.create_key, serve.list_keys, serve.revoke_key),
        *(data.backup, data.restore_backup),
    ],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(experiments.experiment_app, name="experiment", rich_help_panel="Recommend")
app.add_typer(graph.neo4j_app, name="neo4j", rich_help_panel="Servers")

STORE_QUERIES = {command.__name__ for command in PANELS["Ask the graph"]} - {"suggest", "export"}


class _ConsoleHandler(logging.Handler):
    """Prints log messages on standard error, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        message = CONTROL_CHARACTERS.sub("", record.getMessage())
        if sys.stderr.isatty():
            progress.console().print(message)
        else:
            # There is no bar, and rich is too slow for a server's line on every request. A log that
            # cannot be written must not fail the request.
            with suppress(OSError):
                sys.stderr.write(f"{message}\n")
                sys.stderr.flush()


MESSAGES = _ConsoleHandler()


def log_to_console(level: int) -> None:
    for package in PACKAGES:
        logger = logging.getLogger(package)
        logger.setLevel(level)
        logger.addHandler(MESSAGES)
        logger.propagate = False


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, or these arguments. Only the command line may use another process."""
    run = _run if arguments is None else None
    arguments = _workspace_first(sys.argv[1:] if arguments is None else arguments)
    try:
        status = start_early(arguments, STORE_QUERIES, run)
    except NewskgError as error:
        sys.exit(f"Error: {error}")
    if status is not None:
        sys.exit(status)
    _run(arguments)


def _run(arguments: list[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names may be in any alphabet, and JSON must be UTF-8 whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    # Importing torch and spaCy makes millions of objects, which Python would keep scanning.
    gc.set_threshold(10_000)
    progress.show()
    log_to_console(logging.INFO)
    try:
        app(arguments, prog_name="newskg")
    except NewskgError as error:
        sys.exit(CONTROL_CHARACTERS.sub("", f"Error: {error}"))
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}.")


def _workspace_first(arguments: list[str]) -> list[str]:
    """Move `--workspace` to the front, so that users may also give it after the command."""
    for index, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument.partition("=")[0] == "--workspace":
            end = index + (1 if "=" in argument else 2)
            return [*arguments[index:end], *arguments[:index], *arguments[end:]]
    return arguments
