"""The `experiment` commands."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from newskg.cli.app import FormatOption, workspace_of
from newskg.cli.output import OutputFormat, note, print_wrapped, show

experiment_app = Typer(no_args_is_help=True, help="Split readers between feeds, and compare them.")


@experiment_app.command()
def start(
    context: Context,
    name: Annotated[str, Argument(help="A name that no experiment has had.")],
    arms: Annotated[
        list[str],
        Argument(
            help="2 to 4, the control first: default, most-read, untrained, MODEL or MODEL@VERSION."
            " Each may go on with ,share=PERCENT ,diversity=STRENGTH or ,max_age=HOURS."
        ),
    ],
    metric: Annotated[
        str, Option(help="What names the winner: clicks, returns or diversity.")
    ] = "clicks",
    days: Annotated[float, Option(help="For how long each reader is followed.")] = 3,
) -> None:
    """Start an experiment. Running servers follow with their next request."""
    started = workspace_of(context).feed.experiments.start(name, *arms, metric=metric, days=days)
    note(f"The experiment '{started.name}' is running: {started.split}.")


@experiment_app.command()
def stop(
    context: Context,
    name: Annotated[str | None, Argument(help="By default, the one that is running.")] = None,
) -> None:
    """Stop an experiment. All readers get the default feed again."""
    stopped = workspace_of(context).feed.experiments.stop(name)
    note(f"The experiment '{stopped.name}' is stopped.")


@experiment_app.command("list")
def list_all(context: Context, form: FormatOption = OutputFormat.table) -> None:
    """List the experiments, the latest first."""
    listed = workspace_of(context).feed.experiments.all()
    columns = "name", "split", "metric", "days", "started_at", "stopped_at"
    show([{name: getattr(one, name) for name in columns} for one in listed], form, columns)


@experiment_app.command()
def report(
    context: Context,
    name: Annotated[str | None, Argument(help="By default, the latest.")] = None,
    form: FormatOption = OutputFormat.table,
) -> None:
    """Print an experiment's verdict, and its figures with 95% intervals."""
    found = workspace_of(context).feed.experiments.report(name)
    provisional = ["The figures are provisional: of all readers so far."] * found.provisional
    for text in found.summary, *found.notes, *provisional:
        if form is OutputFormat.table:
            print_wrapped(text, 0, 0)
        else:
            note(text)
    verdict = (
        {} if form is OutputFormat.table else {"verdict": found.verdict, "winner": found.winner}
    )
    show([row | verdict for row in found.rows()], form)
