"""Trained models on disk. Each has a folder, with a card that says how it was made."""

import json
import re
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsdata.errors import NewskgError, unknown
from newsdata.files import current_version, new_version
from recommend.models import MODELS, UNTRAINED

if TYPE_CHECKING:
    from recommend.models.base import Model

CARD = "card.json"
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


def save(models: Path, card: Card, model: "Model") -> None:
    with new_version(models / card.name) as folder:
        model.save(folder)
        (folder / CARD).write_text(json.dumps(asdict(card), indent=2), encoding="utf-8")


def saved_models(models: Path) -> list[Card]:
    """The finished ones, by name."""
    folders = sorted(path for path in models.iterdir() if path.is_dir()) if models.is_dir() else []
    return [card for folder in folders if (card := _card(folder))]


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
    if (version := current_version(folder)) is None:
        return None
    try:
        values = json.loads((version / CARD).read_text(encoding="utf-8"))
        return Card(**values | {"name": folder.name})
    except (OSError, ValueError, TypeError) as error:
        raise NewskgError(
            f"The model in {folder} cannot be read: {error}. Delete the folder and train again."
        ) from None
