"""The models of the running experiment's arms. They are loaded beside requests, never in one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.experiments import cannot_use, card_of, running_experiment
from recommend import registry
from recommend.experiments.design import DEFAULT, Arm
from recommend.models.base import Model

Warm = Callable[[Model], Iterator[None]]
"""Readies a model for a snapshot, and returns the steps of encoding that are left."""


@dataclass(frozen=True)
class _Loaded:
    arm: Arm
    model: Model | None
    problem: str | None = None
    folder: Path | None = None
    removals: int = 0
    """How many removals there had been when it was read."""
    unencoded: Iterator[None] = field(default_factory=lambda: iter(()))

    @property
    def moved(self) -> bool:
        """Erasing a reader or an article from a version moves it to a new folder."""
        return self.folder is not None and not self.folder.exists()


class ArmModels:
    """`load` and `encode` are for one thread; the rest is for any."""

    def __init__(self, storage: WorkspaceStorage, device: str) -> None:
        self._storage, self._device = storage, device
        self._loaded: dict[tuple[str, str | None], _Loaded] = {}

    def model_of(self, arm: Arm, default: Model | None) -> Model | None:
        """None for an arm with no model, and for one whose model is not ready."""
        if arm.ranker == DEFAULT:
            return default
        loaded = self._loaded.get(_key(arm))
        return loaded.model if loaded else None

    @property
    def models(self) -> list[Model]:
        return [loaded.model for loaded in self._loaded.values() if loaded.model]

    @property
    def problem(self) -> str | None:
        return next(filter(None, (loaded.problem for loaded in self._loaded.values())), None)

    @property
    def stale(self) -> bool:
        held = self._loaded
        return self._wanted().keys() != held.keys() or any(one.moved for one in held.values())

    def load(self, removals: int, warm: Warm) -> None:
        """Read the models that are new or may have changed, and warm all. Free the others."""
        wanted = self._wanted().items()
        self._loaded = {key: self._load(arm, removals, warm) for key, arm in wanted}

    def encode(self) -> bool:
        """Do one step of the encoding that is left, and say whether there was any."""
        for loaded in self._loaded.values():
            try:
                if next(loaded.unencoded, False) is None:
                    return True
            except NewskgError as error:
                self.drop(loaded.arm, error)
        return False

    def drop(self, arm: Arm, error: NewskgError) -> None:
        """Do without the arm's model, until the next `load`."""
        self._loaded = self._loaded | {_key(arm): _failed(arm, error)}

    def _wanted(self) -> dict[tuple[str, str | None], Arm]:
        experiment = running_experiment(self._storage)
        return {_key(arm): arm for arm in experiment.arms if arm.has_model} if experiment else {}

    def _load(self, arm: Arm, removals: int, warm: Warm) -> _Loaded:
        models, last = self._storage.models, self._loaded.get(_key(arm))
        try:
            if last and last.model and last.removals == removals and not last.moved:
                model, folder = last.model, last.folder
            else:
                card_of(self._storage, arm)
                # Taken first: a rewrite during the reading then leaves the result out of date.
                folder = registry.folder_of(models, arm.ranker)
                model = registry.load(models, arm.ranker, self._device)
            return _Loaded(arm, model, None, folder, removals, warm(model))
        except NewskgError as error:
            return _failed(arm, error)


def _key(arm: Arm) -> tuple[str, str | None]:
    """Arms that differ only in their settings share one model."""
    return arm.ranker, arm.version


def _failed(arm: Arm, error: NewskgError) -> _Loaded:
    return _Loaded(arm, None, cannot_use(arm, error.for_web))
