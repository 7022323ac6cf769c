"""Commands that train, evaluate and version models, and that print a reader's feed."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from newsdata.errors import NewskgError
from newskg.cli.app import FormatOption, OutputOption, workspace_of
from newskg.cli.output import OutputFormat, note, print_evaluation, print_feed, show
from recommend.models import MODELS

LogOption = Annotated[str | None, Option(help="A log's name; by default, all logs, split by time.")]
PROTOCOL_HELP = "frozen uses no click of the log; live uses those of earlier hours."
DeviceOption = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]


def train(
    context: Context,
    model: Annotated[str, Argument(help=f"One of {', '.join(MODELS)}.")],
    log: LogOption = None,
    config: Annotated[
        str | None, Option(help="A TOML file of the model's settings, or paper for its paper's.")
    ] = None,
    seed: int = 0,
    name: Annotated[str | None, Option(help="The name to save it under.")] = None,
    short_holdout: Annotated[
        bool, Option("--short-holdout", help="Hold out about a day of the logs, not the last 20%.")
    ] = False,
    device: DeviceOption = "auto",
    form: FormatOption = OutputFormat.table,
) -> None:
    """Train a recommender on what readers clicked. It goes live unless it is worse."""
    from recommend.torchrun import is_main_process

    models = workspace_of(context).models
    options: dict[str, Any] = {"log": log, "config": config, "seed": seed, "name": name}
    card = asdict(models.train(model, short_holdout=short_holdout, device=device, **options))
    brief = "name", "version", "live", "logs", "impressions", "epochs", "validation_auc", "device"
    if is_main_process():
        show([card], form, brief if form is OutputFormat.table else None)


def encode(context: Context, device: DeviceOption = "auto") -> None:
    """Cache the sentence embeddings that related articles need. A server does so by itself."""
    note(f"Articles encoded: {workspace_of(context).models.encode(device=device):,}.")


def evaluate(
    context: Context,
    models: Annotated[
        list[str] | None,
        Argument(help="Trained models, popular or content; by default, all. Each meets the first."),
    ] = None,
    log: LogOption = None,
    replay: Annotated[
        bool | None,
        Option(help="Ask for the feed before each click; the default for a log of clicks."),
    ] = None,
    clicks: Annotated[
        int | None, Option(help="How many clicks to replay; by default, 2,000.")
    ] = None,
    protocol: Annotated[
        str | None, Option(help=f"With no replay: {PROTOCOL_HELP} Or both. By default, frozen.")
    ] = None,
    cutoff: Annotated[
        list[int] | None,
        Option(help="N of hit@N, nDCG@N and the top N; may be repeated. By default, 5 and 10."),
    ] = None,
    ablations: Annotated[
        bool, Option("--ablations", help="Also each model without each of its parts; trains them.")
    ] = False,
    seeds: Annotated[int, Option(help="Give means of this many seeds; trains them.")] = 1,
    lists: Annotated[
        int | None,
        Option(help="For clicks with no replay: how many visits rank all live articles."),
    ] = None,
    report: Annotated[
        Path | None, Option(dir_okay=False, help="An HTML file to draw the results in.")
    ] = None,
    device: DeviceOption = "auto",
    form: FormatOption = OutputFormat.table,
) -> None:
    """Compare models on logged clicks or impressions, with intervals."""
    results = workspace_of(context).models.evaluate(
        *models or (),
        log=log,
        replay=replay,
        clicks=clicks,
        protocol=protocol,
        cutoffs=cutoff or (5, 10),
        ablations=ablations,
        seeds=seeds,
        lists=lists,
        report=report,
        device=device,
    )
    if form is OutputFormat.table:
        print_evaluation(results)
    else:
        show([result.row() for result in results], form)
    if report:
        note(f"Wrote the report to {report}.")


def predict(
    context: Context,
    model: Annotated[str, Argument(help="A trained model, popular or content.")],
    log: Annotated[str, Option(help="The log whose impressions are ranked.")],
    output: OutputOption,
    protocol: Annotated[str, Option(help=PROTOCOL_HELP)] = "frozen",
    device: DeviceOption = "auto",
) -> None:
    """Rank each impression's candidates for MIND or EB-NeRD, as .txt or .zip."""
    models = workspace_of(context).models
    count = models.predict(model, log=log, output=output, protocol=protocol, device=device)
    note(f"Wrote {count:,} impressions to {output}.")


def recommend(
    context: Context,
    user: Annotated[str | None, Option(help="A reader's id in the logs.")] = None,
    users: Annotated[
        Path | None,
        Option(metavar="FILE", help="Many readers: an id on each line, or a user_id column."),
    ] = None,
    history: Annotated[
        str | None, Option(help="Ids of articles read, oldest first: ID,ID.")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="How many.")] = 10,
    topics: Annotated[
        str, Option(help="Entities and categories to follow, by name or id: NAME,NAME.")
    ] = "",
    category: Annotated[
        list[str] | None, Option(help="Only articles of these categories: NAME,NAME.")
    ] = None,
    exclude: Annotated[str, Option(help="Articles to leave out, with their stories: ID,ID.")] = "",
    max_age: Annotated[
        float | None, Option(metavar="HOURS", help="Only articles as new as this.")
    ] = None,
    tags: Annotated[str, Option(help="Only articles with any of these tags: TAG,TAG.")] = "",
    authors: Annotated[str, Option(help="Only articles by any of these: NAME,NAME.")] = "",
    paywalled: Annotated[
        bool | None, Option("--paywalled/--free", help="Only paywalled articles, or only free.")
    ] = None,
    model: Annotated[str | None, Option(help="By default, the workspace's own.")] = None,
    at: Annotated[str | None, Option(help="As of this time, not the latest data's.")] = None,
    device: DeviceOption = "auto",
    form: FormatOption = OutputFormat.table,
) -> None:
    """Print a reader's feed, with a reason for each article."""
    feed = workspace_of(context).feed
    options: dict[str, Any] = {"k": k, "category": category, "max_age": max_age, "at": at}
    options |= {"topics": _split_commas(topics), "exclude": _split_commas(exclude)}
    options |= {"tags": _split_commas(tags), "authors": _split_commas(authors)}
    options |= {"paywalled": paywalled, "model": model, "device": device}
    if users is not None:
        if user is not None or history is not None:
            raise NewskgError("Give only one of --user, --users and --history.")
        rows = feed.recommend_many(users, **options)
        brief = "user_id", "rank", "article_id", "title", "why"
        show(rows, form, brief if form is OutputFormat.table else rows.columns)
        return
    read = None if history is None else _split_commas(history)
    items = feed.recommend(user, history=read, **options)
    if form is OutputFormat.table and items:
        print_feed(items)
    else:
        show([asdict(item) for item in items], form, items.columns)


def list_models(
    context: Context,
    name: Annotated[str | None, Argument(help="A trained model; by default, all.")] = None,
    form: FormatOption = OutputFormat.table,
) -> None:
    """List the kept versions of models, and why each went live or did not."""
    cards = workspace_of(context).models.versions(name)
    brief = "name", "version", "live", "trained_at", "impressions", "loses_to_most_read", "decision"
    columns = brief if form is OutputFormat.table else cards.columns
    show([asdict(card) for card in cards], form, columns)


def promote(
    context: Context,
    name: Annotated[str, Argument(help="A trained model.")],
    version: Annotated[int, Argument(help="As `list-models` shows it.")],
) -> None:
    """Put a kept version of a model live."""
    card = workspace_of(context).models.promote(name, version)
    note(card.refusal or f"Version {card.version} of '{card.name}' is live.")


def rollback(
    context: Context,
    name: Annotated[str | None, Argument(help="By default, the workspace's own model.")] = None,
) -> None:
    """Go back to the version of a model that was live before."""
    card = workspace_of(context).models.rollback(name)
    note(card.refusal or f"Version {card.version} of '{card.name}' is live again.")


def _split_commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
