"""`Workspace.feed.experiments`: starting and stopping experiments, and reporting on them."""

import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from newsdata.errors import Conflict, NewskgError, NotFound, unknown
from newsdata.storage import WorkspaceStorage
from newskg.results import Results
from recommend import registry
from recommend.experiments.design import (
    BUILT_IN,
    DEFAULT,
    DEFAULT_DAYS,
    Arm,
    Experiment,
    check_plan,
    parse_arms,
)
from recommend.experiments.report import Report, analyse, tally
from recommend.models import MODELS, UNTRAINED
from recommend.versions import FORMAT, Card

# A report that took over this many seconds is reused, for this many times as long as it took. So
# people who reload the desk cannot keep the database busy.
SLOW_REPORT, REUSED_FOR = 1.0, 30


class Experiments:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage, self._counting = storage, threading.Lock()
        self._slow: dict[str, tuple[object, float, Report]] = {}

    def start(
        self,
        name: str,
        *arms: str | Mapping[str, Any],
        metric: str = "clicks",
        days: float = DEFAULT_DAYS,
    ) -> Experiment:
        """Split the readers of live feeds between 2 to 4 arms. The first arm is the control.

        An arm is text such as `fusion@2,diversity=2,share=10`, or a mapping with those keys and
        `ranker`. `metric` names the winner, and each reader is followed for `days`.
        """
        check_plan(name, metric, days)
        parsed, table = parse_arms(arms), self._storage.catalogue.experiments
        with self._storage.lock("experiment"):
            fixed = [self._with_version(arm) for arm in parsed]
            running = running_experiment(self._storage)
            # Pinned first, so that a training cannot prune a version as the experiment starts.
            self._pin([*fixed, *(running.arms if running else ())])
            try:
                plan = {"metric": metric, "days": days, "salt": secrets.token_hex(8)}
                table.add(name, arms=[asdict(arm) for arm in fixed], **plan)
            except NewskgError:
                self._pin(running.arms if running else ())
                raise
        return self.get(name)

    def stop(self, name: str | None = None) -> Experiment:
        """Stop the running experiment. With `name`, only if it is that one."""
        table = self._storage.catalogue.experiments
        with self._storage.lock("experiment"):
            if name is not None and self.get(name).stopped_at:
                raise Conflict(f"The experiment '{name}' has already been stopped.")
            if (running := running_experiment(self._storage)) is None:
                raise NotFound("No experiment is running.")
            table.stop(running.name)
            self._pin(())
        return self.get(running.name)

    def all(self) -> Results[Experiment]:
        """The latest first."""
        return Results.of(Experiment, map(Experiment.of, self._storage.catalogue.experiments.all()))

    def get(self, name: str | None = None) -> Experiment:
        """By default, the latest."""
        named = {experiment.name: experiment for experiment in self.all()}
        if name is None and not named:
            raise NotFound("There has been no experiment yet.")
        if name is not None and name not in named:
            raise NotFound(str(unknown("experiment", name, named)))
        return named[name or next(iter(named))]

    def rankers(self) -> list[str]:
        """What an arm can name now."""
        cards = registry.kept_versions(self._storage.models, None)
        versions = [card.reference for card in reversed(cards) if not card.variant_of]
        return [*BUILT_IN, *versions, *UNTRAINED]

    def report(self, name: str | None = None) -> Report:
        """The figures and the verdict of an experiment: by default, of the latest."""
        experiment, catalogue = self.get(name), self._storage.catalogue
        catalogue.events.flush()
        with self._counting:
            state, began = (experiment, catalogue.removals.count()), time.monotonic()
            kept = self._slow.get(experiment.name)
            if kept and kept[0] == state and began < kept[1]:
                return kept[2]
            until = experiment.stopped_at or datetime.now(UTC)
            labels = [experiment.label(arm, f) for arm in experiment.arms for f in (False, True)]
            followed = timedelta(days=experiment.days)
            outcomes = catalogue.experiments.outcomes(experiment.name, labels, followed, until)
            notes = [] if experiment.stopped_at else list(self._notes(experiment.arms))
            report = analyse(experiment, tally(experiment, outcomes), until, notes)
            if (took := time.monotonic() - began) > SLOW_REPORT:
                self._slow[experiment.name] = state, began + REUSED_FOR * took, report
            return report

    def _with_version(self, arm: Arm) -> Arm:
        """A model's name means its live version as of now, whatever is promoted later."""
        if arm.ranker == DEFAULT:
            return replace(arm, version=self._default_version())
        if not arm.has_model:
            return arm
        known = {*MODELS, *(card.name for card in registry.saved_models(self._storage.models))}
        if arm.ranker.partition("@")[0] not in known:
            raise unknown("ranker", arm.ranker, {*known, *BUILT_IN})
        if (card := registry.find(self._storage.models, arm.ranker)) is None:
            return arm
        if card.format != FORMAT:
            raise NewskgError(
                f"{card.reference} is from another version of newskg. Train it again."
            )
        return replace(arm, ranker=card.reference, version=_identity(card))

    def _default_version(self) -> str:
        models, name = self._storage.models, self._storage.settings.models.default
        try:
            card = registry.find(models, name)
        except NewskgError:
            return "fixed weights"
        if card is None:
            return name
        return "fixed weights" if card.refusal else card.reference

    def _pin(self, arms: Sequence[Arm]) -> None:
        registry.pin(self._storage.models, [arm.ranker for arm in arms if arm.has_model])

    def _notes(self, arms: Sequence[Arm]) -> Iterator[str]:
        default = self._default_version()
        for arm in arms:
            if arm.ranker == DEFAULT and arm.version != default:
                yield (
                    f"{arm.letter} is the default feed, whose model has changed from {arm.version} "
                    f"to {default} since the start."
                )
            try:
                card = card_of(self._storage, arm) if arm.has_model else None
            except NewskgError as error:
                yield cannot_use(arm, error.for_web)
                continue
            if card and card.loses_to_most_read:
                lost = f"which loses to most read in replay. {card.against_most_read}"
                yield f"{arm.letter} uses {arm.ranker}, {lost}"
            elif card and card.went_live is False:
                yield f"{arm.letter} uses {arm.ranker}, which was held back. {card.decision}"


def running_experiment(storage: WorkspaceStorage) -> Experiment | None:
    stored = storage.catalogue.experiments.running()
    return Experiment.of(stored) if stored else None


def card_of(storage: WorkspaceStorage, arm: Arm) -> Card | None:
    """None for a model that needs no training. Raises if the version is gone, or is another."""
    card = registry.find(storage.models, arm.ranker)
    if card and _identity(card) != arm.version:
        raise NewskgError(f"{arm.ranker} has been deleted and trained again since the start.")
    return card


def cannot_use(arm: Arm, cause: str) -> str:
    return f"Arm {arm.letter} cannot use {arm.ranker}, so fixed weights rank its feeds. {cause}"


def _identity(card: Card) -> str:
    return f"{card.reference} of {card.trained_at}"
