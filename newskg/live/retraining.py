"""Training the default model again on a schedule, beside a server.

What is due is worked out from the model's cards and the logs, so a restart loses nothing. The work
is `newskg train`, which puts the new version live only if it is no worse.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from newsdata.errors import NewskgError, Unavailable
from newsdata.storage import WorkspaceStorage
from newsdata.times import EPOCH
from newskg.demo.readers import LOG_NAME as SIMULATED
from newskg.live.background import PeriodicTask
from newskg.live.jobs import Job
from recommend.models import MODELS, UNTRAINED
from recommend.registry import kept_versions
from recommend.versions import Card

# Counting clicks scans the logs, so it is not done at every call of `tend`.
SECONDS_BETWEEN_LOOKS = 300
# A failed training is tried again after this many seconds, then twice as many, up to the most.
FIRST_WAIT, LONGEST_WAIT = 900, 24 * 3600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    due: bool
    reason: str
    """For staff: when the next training comes, or why none does."""


def schedule(storage: WorkspaceStorage, now: datetime) -> Schedule:
    """Whether the default model should be trained again now."""
    name, serving = storage.settings.models.default, storage.settings.serving
    hours, needed, cards = serving.retrain_hours, serving.retrain_clicks, _cards(storage, name)
    if not hours:
        return Schedule(False, "Retraining is turned off.")
    if name in UNTRAINED:
        return Schedule(False, f"{name} has nothing to learn, so it is not retrained.")
    if not cards and name not in MODELS:
        return Schedule(False, f"{name} is retrained only after it has been trained once.")
    # In such a workspace, `train` uses the simulated log and no other.
    if storage.logs.imported.names() == [SIMULATED]:
        return Schedule(False, "The demo's model is not retrained: its readers are simulated.")
    if not cards:
        # Imported logs do not count here. Serving a data set must not start hours of training.
        clicks = storage.catalogue.events.count_clicks(EPOCH, now)
        reason = f"{name} is first trained after {needed:,} clicks on this server."
        return Schedule(clicks >= needed, f"{reason} Clicks so far: {clicks:,}.")
    # A version that was held back counts too, or else it would be trained again at once.
    last = max(datetime.fromisoformat(card.trained_at) for card in cards)
    clicks = storage.logs.count_clicks(last, now, without=SIMULATED)
    return Schedule(
        now - last >= timedelta(hours=hours) and clicks >= needed,
        f"{name} is retrained {hours:g} h after its newest version, once there are {needed:,} new "
        f"clicks. New clicks so far: {clicks:,}.",
    )


class Retraining:
    """Starts a training when one is due. `tend` and `close` are for one thread."""

    def __init__(self, storage: WorkspaceStorage, device: str = "auto") -> None:
        self._storage, self._device = storage, device
        self._running: Job | None = None
        self._scratch = TemporaryDirectory()
        self._next_look = self._not_before = 0.0
        self._wait = FIRST_WAIT
        self.problem: str | None = None
        """Why the last training failed. It stays until none is due."""

    def describe(self) -> str:
        if self._running or self._storage.is_busy("training"):
            return "A training is running now."
        return schedule(self._storage, datetime.now(UTC)).reason

    def tend(self) -> None:
        if self._running:
            if not self._running.running:
                self._finish(self._running)
        elif time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + SECONDS_BETWEEN_LOOKS
            try:
                self._look()
            except Unavailable:
                pass  # The database is down, which the server reports already.
            except (NewskgError, OSError) as error:
                self._fail(str(error))

    def close(self) -> None:
        """A stopped training leaves the live version, and is due again at the next start."""
        if self._running:
            self._running.stop()
        self._scratch.cleanup()

    def _look(self) -> None:
        if not schedule(self._storage, datetime.now(UTC)).due:
            self.problem, self._not_before, self._wait = None, 0, FIRST_WAIT
        # Another program's training may do all that is needed.
        elif time.monotonic() >= self._not_before and not self._storage.is_busy("training"):
            self._start()

    def _start(self) -> None:
        """Train as the live version was trained, so that a tuned model keeps its settings."""
        name = self._name
        arguments = [name]
        if live := next((card for card in _cards(self._storage, name) if card.live), None):
            # TOML has no null. A setting that is left out gets its default.
            values = {key: value for key, value in live.config.items() if value is not None}
            config = Path(self._scratch.name, "config.toml")
            config.write_text(tomlkit.dumps(values), encoding="utf-8")
            arguments = [live.model, f"--name={name}", f"--seed={live.seed}", f"--config={config}"]
        log.info("Training '%s' on the new clicks.", name)
        arguments += ["--short-holdout", f"--device={self._device}"]
        self._running = Job(self._storage, "train", *arguments)

    def _finish(self, job: Job) -> None:
        self._running = None
        if cause := job.finish():
            self._fail(cause)
        else:
            self.problem, self._wait = None, FIRST_WAIT
            for card in _cards(self._storage, self._name)[-1:]:
                outcome = "is live" if card.live else "was held back"
                log.info("%s %s. %s", card.reference, outcome, card.decision)
                if card.live and card.refusal:
                    log.warning("%s", card.refusal)

    def _fail(self, cause: str) -> None:
        self.problem = f"The scheduled training failed. {cause}"
        log.warning("%s It is tried again in %d minutes.", self.problem, self._wait // 60)
        self._not_before = time.monotonic() + self._wait
        self._wait = min(2 * self._wait, LONGEST_WAIT)

    @property
    def _name(self) -> str:
        return self._storage.settings.models.default


@contextmanager
def retraining_in_background(storage: WorkspaceStorage, device: str) -> Iterator[Retraining]:
    with closing(Retraining(storage, device)) as retraining:
        closed = threading.Event()
        thread = PeriodicTask("retraining", retraining.tend, closed)
        try:
            yield retraining
        finally:
            closed.set()
            thread.join()


def _cards(storage: WorkspaceStorage, name: str) -> list[Card]:
    return [card for card in kept_versions(storage.models, None) if card.name == name]
