"""`newskg train`: split the logs by time, fit a model, and save it as a new version."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from newsdata.errors import NewskgError, unknown
from recommend import registry
from recommend.behaviour.activity import Activity, named
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.splits import (
    CHECKED,
    FEWEST_CHECKED,
    HELD_OUT,
    before,
    end_starts,
    short_holdout_starts,
    telling,
    when,
)
from recommend.behaviour.trends import Trends
from recommend.checkpoints import Checkpoints
from recommend.config import make_config
from recommend.dataset import Corpus, Dataset
from recommend.devices import check_device, with_cpu_fallback
from recommend.models import MODELS, UNTRAINED
from recommend.models.base import FitResult, Model, TrainingData
from recommend.promotion import Gate, PromotionDecision, spread_of
from recommend.replayed_feeds import logged_clicks, replayable, snapshot_to_replay
from recommend.versions import Card

if TYPE_CHECKING:
    from recommend.neural.distributed import DistributedGroup

logger = logging.getLogger(__name__)


def train(
    dataset: Dataset,
    model: str,
    *,
    log: str | None = None,
    config: Mapping[str, Any] | None = None,
    seed: int = 0,
    name: str | None = None,
    device: str = "auto",
    short_holdout: bool = False,
    until: float | None = None,
    group: "DistributedGroup | None" = None,
    variant_of: str | None = None,
) -> Card:
    """Train a model on one log, or else on all logs but their end, which is kept for `evaluate`.

    `short_holdout` keeps back only what the check of the new version needs, so that a long log's
    last weeks are learnt too.

    `until` is another model's `Card.until`, to train on the same time span as that model. A
    training that was killed resumes from its checkpoints. `promotion` decides whether the new
    version goes live, but a variant (an ablation or another seed for `evaluate`) always does.
    """
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    if not 0 <= seed < 2**32:
        raise NewskgError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
    if short_holdout and log is not None:
        raise NewskgError("All of a named log is trained on, so it has no hold-out to shorten.")
    name = model if name is None else name
    registry.check_name(name, model)
    check_device(device)
    logs, kind, corpus = named(dataset.logs, log), MODELS[model](), Corpus(dataset)
    settings = make_config(kind.Config, model, config or {})
    if until is not None:
        logs = [before(whole, np.nextafter(until, np.inf)) for whole in logs]
    activity = Activity(corpus, logs)
    impressions = telling(activity.impressions(logs), logs, "train on")
    end = end_starts(activity.labelled_times, HELD_OUT)
    if short_holdout:
        clicks = logged_clicks(activity, [whole.name for whole in logs], -np.inf)
        end = max(end, short_holdout_starts(replayable(activity, clicks)["time"].to_numpy()))
    if log is None and until is None and np.isfinite(end):
        logger.info("Keeping what happened from %s on for `evaluate`.", when(end))
        logs = [before(whole, end) for whole in logs]
        activity = Activity(corpus, logs)
        impressions = telling(activity.impressions(logs), logs, "train on")
    impressions = _latest(impressions, kind.capacity(settings))
    if kind.reads_text and model not in UNTRAINED:
        _check_articles(corpus, impressions)
    check_from = end_starts(impressions.times, CHECKED)
    if np.count_nonzero(impressions.times >= check_from) < FEWEST_CHECKED:
        check_from = np.inf
        if model not in UNTRAINED:
            logger.warning(
                "With %d impressions, too few fall at the end of the log to check on, so the model "
                "stays near its start. Train it again when the log is longer.",
                len(impressions),
            )
    folder = dataset.models / registry.CHECKPOINTS / name
    snapshot = cache(partial(snapshot_to_replay, corpus))

    def fit(device: str) -> tuple[Model, FitResult]:
        trends, checkpoints = Trends(activity), Checkpoints(folder)
        settings_of_run = check_from, seed, device, snapshot, checkpoints, group
        training = TrainingData(trends, impressions, *settings_of_run)
        return kind.fit(training, settings)

    # Distributed workers share every step, so one of them cannot fall back to the CPU.
    fitted, result = fit(device) if group else with_cpu_fallback(device, fit)
    card = Card(
        name=name,
        model=model,
        logs=impressions.about["log"].unique().sort().to_list(),
        impressions=len(impressions),
        trained_until=datetime.fromtimestamp(activity.labelled_times.max(), UTC).isoformat(),
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
        seed=seed,
        # A round trip through JSON makes the settings equal to those of a card read from disk.
        config=json.loads(json.dumps(asdict(settings))),
        spread=spread_of(impressions),
        variant_of=variant_of,
        **asdict(result),
    )
    if variant_of:
        card = registry.save(dataset.models, card, fitted)
    else:
        gate = Gate(corpus, snapshot, fitted, device)
        card = gate.against_most_read(card)
        card = _save(dataset.models, card, fitted, gate.decide(card), named_log=log is not None)
    Checkpoints(folder).clear()
    return card


def _save(
    models: Path, card: Card, model: Model, decision: PromotionDecision, named_log: bool
) -> Card:
    """Save the new version, and log whether it went live and why."""
    card = replace(card, live=decision.live, decision=decision.reason)
    live = None if decision.live else registry.find(models, card.name)
    reasons = f"{card.decision} {card.against_most_read}"
    if live is None:
        card = registry.save(models, card, model)
        if card.refusal:
            logger.warning(
                "%s `newskg recommend --model %s` still runs it.", card.refusal, card.name
            )
        else:
            logger.info("Version %d of '%s' is live. %s", card.version, card.name, reasons)
        return card
    # A user who changes a setting or names a log wants to evaluate the result, so the version is
    # marked as an experiment. A routine training on newer clicks is not one, and nor is a training
    # on few clicks or on bots' clicks.
    experiment = (card.model, card.config, card.seed) != (live.model, live.config, live.seed) or (
        decision.comparable and (named_log or card.until == live.until)
    )
    card = registry.save(models, card, model, experiment=experiment)
    logger.warning(
        "Version %d of '%s' is saved but not live. %s Version %d stays live%s. To put it live, run "
        "`newskg promote %s %d`.",
        *(card.version, card.name, reasons, live.version),
        "; `evaluate` and `predict` take the new one" if experiment else "",
        *(card.name, card.version),
    )
    return card


def _latest(impressions: Impressions, candidates: float) -> Impressions:
    """The latest impressions that together show at most `candidates` articles."""
    rows = impressions.latest(candidates)
    if len(rows) == len(impressions):
        return impressions
    logger.warning(
        "Training on the latest %s of %s impressions, to bound memory. To use more, raise "
        "`candidates` in a file for `--config`.",
        f"{len(rows):,}",
        f"{len(impressions):,}",
    )
    return impressions.take(rows)


def _check_articles(corpus: Corpus, impressions: Impressions) -> None:
    """Warn if some clicked articles are not in the workspace, and refuse if none is."""
    clicked = np.unique(impressions.shown.values[impressions.clicked.values > 0])
    missing = clicked[clicked >= corpus.stored]
    if len(missing) == len(clicked):
        raise NewskgError(
            f"None of the clicked articles, such as '{corpus.ids[int(missing[0])]}', is in the "
            "workspace. Ingest the articles, and check that their ids are those of the log."
        )
    if len(missing):
        logger.warning(
            "%d of the %d clicked articles are not in the workspace, so only their trend counts.",
            len(missing),
            len(clicked),
        )
