"""Trained models on disk. Each has a folder, with a card that says how it was made."""

import json
import logging
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from newsdata.errors import NewskgError, unknown
from newsdata.files import current_version, drop_old_versions, new_version, replacing
from recommend.devices import check_device, choose_device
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
    with suppress(OSError, ValueError):
        if NAME.fullmatch(name) and (folder := current_version(models / name)):
            return folder.name
    return None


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
        values = asdict(card) | {"checksums": _checksums(folder)}
        (folder / CARD).write_text(json.dumps(values, indent=2), encoding="utf-8")


def _checksums(folder: Path) -> dict[str, int]:
    files = sorted(path for path in folder.iterdir() if path.name != CARD)
    return {path.name: zlib.crc32(path.read_bytes()) for path in files}


def saved_models(models: Path) -> list[Card]:
    """The finished ones, by name. A damaged one does not hide the others."""
    cards = []
    for folder in _folders(models):
        try:
            cards.append(_card(folder))
        except NewskgError as error:
            logger.warning("%s", error)
    return [card for card in cards if card]


def is_ready(models: Path, name: str) -> bool:
    return name in UNTRAINED or version(models, name) is not None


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
    """Only JSON and safetensors are read, so nothing in a model's folder is ever run."""
    check_device(device)
    if name in UNTRAINED:
        kind = MODELS[name]()
        return kind.load(models / name, kind.Config(), device)
    while True:
        read = version(models, name)
        try:
            return _load(models, name, device)
        except NewskgError:
            # Saving a model again deletes the version that was being read.
            if version(models, name) == read:
                raise


def _load(models: Path, name: str, device: str) -> "Model":
    from recommend.config import make_config

    card = find(models, name)
    assert card is not None
    again = f"Train it again: `newskg train {card.model} --name {name}`."
    if card.format != FORMAT or card.model not in MODELS:
        raise NewskgError(f"The model '{name}' was saved by another version of newskg. {again}")
    kind = MODELS[card.model]()
    if device not in ("auto", "cpu"):
        choose_device(device)
    try:
        folder = current_version(models / name)
        assert folder is not None
        written = json.loads((folder / CARD).read_bytes()).get("checksums", {})
        if changed := sorted(dict(written.items() - _checksums(folder).items())):
            raise ValueError(f"{changed[0]} is missing or has changed since it was saved")
        return kind.load(folder, make_config(kind.Config, card.model, card.config), device)
    # Each library that reads a part of it has its own errors for contents that it did not expect.
    except Exception as error:
        raise NewskgError(f"The model '{name}' cannot be read: {_cause(error)}. {again}") from None


def _card(folder: Path) -> Card | None:
    from pydantic import TypeAdapter

    try:
        if (current := current_version(folder)) is None:
            return None
        if current.parent != folder or not all(map(_is_plain, current.iterdir())):
            raise ValueError("it refers to something outside itself")
        card = TypeAdapter(Card).validate_json((current / CARD).read_bytes(), strict=True)
        datetime.fromisoformat(card.trained_until), datetime.fromisoformat(card.trained_at)
        return replace(card, name=folder.name)
    except (OSError, ValueError) as error:
        raise NewskgError(
            f"The model in {folder} cannot be read: {_cause(error)}. Delete the folder and train "
            "again."
        ) from None


def _is_plain(path: Path) -> bool:
    """A link could lead to any file, and a pipe or a device might never end."""
    return path.is_file() and not path.is_symlink()


def _cause(error: Exception) -> str:
    text = " ".join(str(error).split()).rstrip(".")
    return shorten(f"it lacks {text}" if isinstance(error, KeyError) else text, 200)
