"""Trained models on disk. Each has a folder, with a card that says how it was made."""

import json
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from newsdata.errors import NewskgError, unknown
from newsdata.files import current_version, drop_old_versions, new_version, replacing
from recommend.models import MODELS, UNTRAINED

if TYPE_CHECKING:
    from recommend.models.base import Model

logger = logging.getLogger(__name__)

CARD = "card.json"
CHECKPOINTS = ".checkpoints"
REMOVED = ".removed.json"
# Raise it whenever older weights would load wrongly, as after a change to the features.
FORMAT = 1
NAME = re.compile(r"\w([\w.-]{0,62}\w)?")


@dataclass(frozen=True)
class Card:
    name: str
    model: str
    logs: list[str]
    impressions: int
    trained_until: str
    """The time of the last impression that it was trained on."""
    trained_at: str
    seed: int
    device: str
    epochs: int
    validation_auc: float | None
    config: dict[str, Any]
    format: int = FORMAT

    @property
    def until(self) -> float:
        """`trained_until`, in seconds."""
        return datetime.fromisoformat(self.trained_until).timestamp()


def check_name(name: str, model: str) -> None:
    if not NAME.fullmatch(name):
        raise NewskgError(
            f"'{name}' cannot name a model. Use up to 64 letters, digits, dots, dashes and "
            "underscores, with no dot or dash at either end."
        )
    if name.lower() in MODELS and name.lower() != model:
        raise NewskgError(f"'{name}' is the name of another kind of model. Choose another name.")


@contextmanager
def training(models: Path) -> Iterator[None]:
    """While the block runs, `forget` leaves word for `save` of what the new model must not hold."""
    with _lock(models, "training"):
        try:
            yield
        finally:
            (models / REMOVED).unlink(missing_ok=True)


def save(models: Path, card: Card, model: "Model") -> None:
    with _lock(models, "saving"):
        readers, articles = _removed(models)
        _write(models, card, model.without(readers, articles) or model)


def forget(models: Path, readers: set[str], articles: set[str]) -> None:
    """Write the saved models again without these, and keep them out of one that is in training."""
    if not models.is_dir() or not (readers or articles):
        return
    with _lock(models, "saving"):
        try:
            with _lock(models, "training").acquire(blocking=False):
                # A killed training's data has changed, so it can never be resumed.
                shutil.rmtree(models / CHECKPOINTS, ignore_errors=True)
                (models / REMOVED).unlink(missing_ok=True)
        except Timeout:
            earlier = _removed(models)
            with replacing(models / REMOVED) as draft:
                lists = sorted(earlier[0] | readers), sorted(earlier[1] | articles)
                draft.write_text(json.dumps(lists), encoding="utf-8")
        for folder in _folders(models):
            drop_old_versions(folder)
            try:
                card = _card(folder)
                if card and (rest := load(models, card.name, "cpu").without(readers, articles)):
                    _write(models, card, rest)
            except NewskgError as error:
                logger.warning("%s Until then it may hold what was just removed.", error)


def version(models: Path, name: str) -> str | None:
    """Changes whenever the model is written again. None if it has not been trained."""
    folder = current_version(models / name) if NAME.fullmatch(name) else None
    return folder.name if folder else None


def _lock(models: Path, work: str) -> FileLock:
    return FileLock(models / f".{work}.lock")


def _removed(models: Path) -> tuple[set[str], set[str]]:
    path = models / REMOVED
    readers, articles = json.loads(path.read_text(encoding="utf-8")) if path.exists() else ([], [])
    return set(readers), set(articles)


def _folders(models: Path) -> list[Path]:
    return sorted(path for path in models.iterdir() if path.is_dir()) if models.is_dir() else []


def _write(models: Path, card: Card, model: "Model") -> None:
    with new_version(models / card.name) as folder:
        model.save(folder)
        (folder / CARD).write_text(json.dumps(asdict(card), indent=2), encoding="utf-8")


def saved_models(models: Path) -> list[Card]:
    """The finished ones, by name."""
    return [card for folder in _folders(models) if (card := _card(folder))]


def is_ready(models: Path, name: str) -> bool:
    return name in UNTRAINED or current_version(models / name) is not None


def find(models: Path, name: str) -> Card | None:
    """A trained model's card, or None for a model that needs no training."""
    if name in UNTRAINED:
        return None
    if NAME.fullmatch(name) and (card := _card(models / name)):
        return card
    if name in MODELS:
        raise NewskgError(f"'{name}' has not been trained yet. Run `newskg train {name}`.")
    raise unknown("model", name, {*MODELS, *(card.name for card in saved_models(models))})


def load(models: Path, name: str, device: str) -> "Model":
    from safetensors import SafetensorError

    from recommend.config import make_config

    card = find(models, name)
    if card is None:
        kind = MODELS[name]()
        return kind.load(models / name, kind.Config(), device)
    again = f"Train it again: `newskg train {card.model} --name {name}`."
    if card.format != FORMAT or card.model not in MODELS:
        raise NewskgError(f"The model '{name}' was saved by another version of newskg. {again}")
    kind, folder = MODELS[card.model](), current_version(models / name)
    assert folder is not None
    try:
        return kind.load(folder, make_config(kind.Config, card.model, card.config), device)
    except (OSError, ValueError, SafetensorError) as error:
        raise NewskgError(f"The model '{name}' cannot be read: {error}. {again}") from None


def _card(folder: Path) -> Card | None:
    if (current := current_version(folder)) is None:
        return None
    try:
        values = json.loads((current / CARD).read_text(encoding="utf-8"))
        return Card(**values | {"name": folder.name})
    except (OSError, ValueError, TypeError) as error:
        raise NewskgError(
            f"The model in {folder} cannot be read: {error}. Delete the folder and train again."
        ) from None
