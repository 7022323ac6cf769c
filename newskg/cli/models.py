"""Commands that train, measure and recommend."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from newskg.cli import prose
from newskg.cli.app import FormatOption, OutputOption, workspace_of
from newskg.cli.output import Format, note, show

LogOption = Annotated[str | None, Option(help="A log's name; by default, all logs, split by time.")]
ProtocolOption = Annotated[
    str, Option(help="frozen uses no click of the log; live uses those of earlier hours.")
]
DeviceOption = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]


def train(
    context: Context,
    model: Annotated[str, Argument(help="fusion, ancnn or popular.")],
    log: LogOption = None,
    config: Annotated[Path | None, Option(help="A TOML file of the model's settings.")] = None,
    seed: int = 0,
    name: Annotated[str | None, Option(help="The name to save it under.")] = None,
    device: DeviceOption = "auto",
    form: FormatOption = Format.table,
) -> None:
    """Train a recommender on what readers clicked."""
    models = workspace_of(context).models
    card = asdict(models.train(model, log=log, config=config, seed=seed, name=name, device=device))
    brief = "name", "model", "logs", "impressions", "epochs", "validation_auc", "device"
    show([card], form, brief if form is Format.table else None)


def evaluate(
    context: Context,
    models: Annotated[list[str], Argument(help="Trained models, or popular.")],
    log: LogOption = None,
    protocol: ProtocolOption = "frozen",
    device: DeviceOption = "auto",
    form: FormatOption = Format.table,
) -> None:
    """Measure AUC, MRR and nDCG, in percent."""
    workspace = workspace_of(context)
    results = workspace.models.evaluate(*models, log=log, protocol=protocol, device=device)
    show([result.row() for result in results], form)


def predict(
    context: Context,
    model: Annotated[str, Argument(help="A trained model, or popular.")],
    log: Annotated[str, Option(help="The log whose impressions are ranked.")],
    output: OutputOption,
    protocol: ProtocolOption = "frozen",
    device: DeviceOption = "auto",
) -> None:
    """Rank each impression's candidates, in MIND's format."""
    models = workspace_of(context).models
    count = models.predict(model, log=log, output=output, protocol=protocol, device=device)
    note(f"Wrote {count:,} impressions to {output}.")


def recommend(
    context: Context,
    user: Annotated[str | None, Option(help="A reader's id in the logs.")] = None,
    history: Annotated[
        str | None, Option(help="Ids of articles read, oldest first: ID,ID.")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="How many.")] = 10,
    model: Annotated[str | None, Option(help="By default, the workspace's own.")] = None,
    at: Annotated[str | None, Option(help="As of this time, not the latest data's.")] = None,
    device: DeviceOption = "auto",
    form: FormatOption = Format.table,
) -> None:
    """Print a reader's feed, with a reason for each article."""
    read = (
        None if history is None else [part.strip() for part in history.split(",") if part.strip()]
    )
    feed = workspace_of(context).feed
    items = feed.recommend(user, history=read, k=k, model=model, at=at, device=device)
    if form is Format.table and items:
        prose.feed(items)
    else:
        show([asdict(item) for item in items], form, ["article_id", "title", "score", "why"])
