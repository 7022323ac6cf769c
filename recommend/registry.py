"""The model registry: saving, finding, loading and promoting models, and erasing data from them.

A model's name means its live version, and `fusion@2` means version 2. Functions take `models`, the
folder of all models. `versions` describes the folder of one model.
"""

import json
import logging
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from newsdata.errors import Conflict, NewskgError, unknown
from newsdata.files import current_version, new_folder, replacing
from recommend.devices import check_device, is_gpu_error, require_device
from recommend.models import MODELS, UNTRAINED
from recommend.versions import CARD, FORMAT, Card, ModelVersion, ModelVersions, cause_of

if TYPE_CHECKING:
    from recommend.models.base import Model
    from recommend.text.erasure import VocabularyEraser

logger = logging.getLogger(__name__)

CHECKPOINTS = ".checkpoints"
# Holds the ids that were removed while a training was running.
REMOVED = ".removed.json"
NAME = re.compile(r"\w([\w.-]{0,62}\w)?")
REFERENCE = re.compile(r"(.+)@([0-9]{1,9})")


def check_name(name: str, model: str) -> None:
    if not NAME.fullmatch(name):
        raise NewskgError(
            f"'{name}' cannot name a model. Use up to 64 letters, digits, dots, dashes and "
            "underscores, with no dot or dash at either end."
        )
    if name.lower() in MODELS and name.lower() != model:
        raise NewskgError(f"'{name}' is the name of another kind of model. Choose another name.")


@contextmanager
def training_lock(models: Path) -> Iterator[None]:
    """Hold this during a training. Meanwhile `forget` records removed ids, for `save` to erase."""
    with _lock(models, "training"):
        try:
            yield
        finally:
            (models / REMOVED).unlink(missing_ok=True)


def save(models: Path, card: Card, model: "Model", *, experiment: bool = False) -> Card:
    """Save a model as the next version of its name, and put it live if its card says so.

    `evaluate` and `predict` use an `experiment` for the model's name, even though it is not live.
    """
    with _lock(models, "saving"):
        versions = ModelVersions(models / card.name)
        number = 1 + max((kept.card.version for kept in versions.all()), default=0)
        card = replace(card, version=number, went_live=card.live)
        try:
            with new_folder(versions.folder) as folder:
                (model.without(*_removed_ids(models)) or model).save(folder)
                _write_card(folder, card)
            if card.live:
                versions.promote(versions.get(card.version))
            else:
                versions.set_experiment(card.version if experiment else None)
        finally:
            versions.prune()
    return card


def promote(models: Path, name: str, number: int) -> Card:
    """Put a kept version live."""
    versions = _versions(models, name)
    with _lock(models, "saving"):
        _read(chosen := versions.get(number), "cpu")
        versions.promote(chosen)
    return replace(chosen.card, live=True)


def previous_version(models: Path, name: str) -> Card | None:
    previous = ModelVersions(models / name).previous() if NAME.fullmatch(name) else None
    return previous.card if previous else None


def roll_back(models: Path, name: str, expected: int | None = None) -> Card:
    """Go back to the version that was live before the live one."""
    versions = _versions(models, name)
    with _lock(models, "saving"):
        if (previous := versions.previous()) is None:
            raise NewskgError(
                f"No kept version of '{name}' was live before this one.",
                terminal=f"`newskg list-models {name}` lists them, and `newskg promote` puts one "
                "live.",
            )
        if expected not in (None, previous.card.version):
            raise Conflict(f"The live version of '{name}' has changed, so nothing was rolled back.")
        _read(previous, "cpu")
        versions.go_back_to(previous)
    return replace(previous.card, live=True)


def pin(models: Path, references: Sequence[str]) -> None:
    """Keep the versions that are named as `NAME@N`, however old they get. Unpin all others."""
    named = [found for found in map(REFERENCE.fullmatch, references) if found]
    if models.is_dir():
        with _lock(models, "saving"):
            for folder in _folders(models):
                ModelVersions(folder).pin(int(one[2]) for one in named if one[1] == folder.name)


def folder_of(models: Path, name: str) -> Path | None:
    """Where a trained version is now. It moves when `forget` rewrites the version."""
    return None if name in UNTRAINED else _find(models, name).folder


def forget(
    models: Path, readers: set[str], articles: set[str], eraser: "VocabularyEraser | None" = None
) -> None:
    """Erase these readers and articles from every kept version, and from a model in training.

    With `eraser`, vocabularies also lose the words and entities that the workspace no longer has.
    """
    if not models.is_dir() or not (readers or articles):
        return
    with _lock(models, "saving"):
        try:
            with _lock(models, "training").acquire(blocking=False):
                # No training is running. A killed one cannot resume, as its data has changed.
                shutil.rmtree(models / CHECKPOINTS, ignore_errors=True)
                (models / REMOVED).unlink(missing_ok=True)
        except Timeout:
            earlier = _removed_ids(models)
            with replacing(models / REMOVED) as draft:
                lists = sorted(earlier[0] | readers), sorted(earlier[1] | articles)
                draft.write_text(json.dumps(lists), encoding="utf-8")
        for versions in map(ModelVersions, _folders(models)):
            versions.prune()
            try:
                for kept in versions.all():
                    if not kept.card.live:
                        _erase(versions, kept, readers, articles, eraser)
                if live := versions.live():
                    _erase(versions, live, readers, articles, eraser)
            except NewskgError as error:
                logger.warning("%s Until then it may hold what was just removed.", error)


def live_version_id(models: Path, name: str) -> str | None:
    """A string that changes whenever the live model does. None if it has not been trained."""
    with suppress(OSError, ValueError):
        if NAME.fullmatch(name) and (folder := current_version(models / name)):
            return folder.name
    return None


def saved_models(models: Path) -> list[Card]:
    """The card of each model's live version, by name. A damaged model is skipped with a warning."""
    found = []
    for folder in _folders(models):
        try:
            found.append(ModelVersions(folder).live())
        except NewskgError as error:
            logger.warning("%s", error)
    return [live.card for live in found if live]


def kept_versions(models: Path, name: str | None) -> list[Card]:
    """The cards of all versions of one model, or of every model, oldest first."""
    chosen = map(ModelVersions, _folders(models)) if name is None else [_versions(models, name)]
    return [kept.card for versions in chosen for kept in versions.all()]


def is_ready(models: Path, name: str) -> bool:
    """Whether the model can be loaded: it is trained, or needs no training."""
    return name in UNTRAINED or live_version_id(models, name) is not None


def find(models: Path, name: str) -> Card | None:
    """A trained model's card, or None for a model that needs no training."""
    return None if name in UNTRAINED else _find(models, name).card


def refusal(models: Path, name: str) -> str | None:
    """Why feeds do not run this model unless it is named, if they do not."""
    # A model that cannot be read has another problem, which `load` reports.
    with suppress(NewskgError):
        if live_version_id(models, name) or REFERENCE.fullmatch(name):
            return _find(models, name).card.refusal
    return None


def find_to_evaluate(models: Path, name: str) -> Card | None:
    """Like `find`, but a plain name means the model's experiment, if it has one.

    If the newest version is not live, a log message says which version is used.
    """
    card = find(models, name)
    if card is None or REFERENCE.fullmatch(name):
        return card
    versions = ModelVersions(models / name)
    newest = max((kept.card for kept in versions.all()), key=lambda c: c.version, default=card)
    if newest.live:
        return card
    if newest.version == versions.history.experiment:
        logger.info("Using %s, the last trained. Feeds use %s.", newest.reference, card.reference)
        return newest
    logger.warning(
        "Using %s, which is live. The last trained is not: for that one, give the name %s.",
        *(card.reference, newest.reference),
    )
    return card


def load(models: Path, name: str, device: str) -> "Model":
    """Load a model. Only JSON and safetensors are read, so no file of a model can run code."""
    from recommend.models.cpu_fallback import CpuFallback

    check_device(device)
    if device == "cpu":
        return _load(models, name, device)
    return CpuFallback(partial(_load, models, name), device)


def _load(models: Path, name: str, device: str) -> "Model":
    if name in UNTRAINED:
        kind = MODELS[name]()
        return kind.load(models / name, kind.Config(), device)
    while True:
        found = _find(models, name)
        try:
            return _read(found, device)
        except NewskgError:
            # `forget` may have rewritten the version and deleted the folder that was being read. If
            # so, try again with the new folder.
            if _find(models, name).folder == found.folder:
                raise


def _read(found: ModelVersion, device: str) -> "Model":
    """Load one version, after checking its format and its files' checksums."""
    from recommend.config import make_config

    card, folder = found.card, found.folder
    name = card.name if card.live else card.reference
    again = f"Train it again: `newskg train {card.model} --name {card.name}`."
    if card.format != FORMAT or card.model not in MODELS:
        raise NewskgError(
            f"The model '{name}' was saved by another version of newskg.", terminal=again
        )
    kind = MODELS[card.model]()
    require_device(device)
    try:
        written = json.loads((folder / CARD).read_bytes()).get("checksums", {})
        if changed := sorted(dict(written.items() - _checksums(folder).items())):
            raise ValueError(f"{changed[0]} is missing or has changed since it was saved")
        return kind.load(folder, make_config(kind.Config, card.model, card.config), device)
    # Each library that reads one of the files raises its own errors for unexpected contents.
    except Exception as error:
        if is_gpu_error(error):
            raise
        cause = cause_of(error)
        raise NewskgError(f"The model '{name}' cannot be read: {cause}.", terminal=again) from None


def _find(models: Path, reference: str) -> ModelVersion:
    if numbered := REFERENCE.fullmatch(reference):
        return _versions(models, numbered[1]).get(int(numbered[2]))
    live = _versions(models, reference).live()
    assert live is not None
    return live


def _versions(models: Path, name: str) -> ModelVersions:
    """The versions of a trained model. Raises for any other name."""
    if live_version_id(models, name) is not None:
        return ModelVersions(models / name)
    if name in MODELS:
        raise NewskgError(f"'{name}' has not been trained yet. Run `newskg train {name}`.")
    raise unknown("model", name, {*MODELS, *(card.name for card in saved_models(models))})


def _erase(
    versions: ModelVersions,
    kept: ModelVersion,
    readers: set[str],
    articles: set[str],
    eraser: "VocabularyEraser | None",
) -> None:
    """Rewrite a version without these ids. One that cannot be read is deleted, unless live."""
    from recommend.text.erasure import VOCABULARY

    try:
        model = _read(kept, "cpu")
    except NewskgError:
        if kept.card.live:
            raise
        logger.warning("Deleted %s, which cannot be read to erase from it.", kept.card.reference)
        shutil.rmtree(kept.folder)
        return
    cleaned = model.without(readers, articles)
    vocabulary = eraser.vocabulary_for(kept.folder) if eraser else None
    if cleaned is None and vocabulary is None:
        return
    with versions.rewriting(kept) as folder:
        if cleaned:
            cleaned.save(folder)
        else:
            shutil.copytree(kept.folder, folder, ignore=lambda *_: [CARD], dirs_exist_ok=True)
        if vocabulary:
            (folder / VOCABULARY).write_text(json.dumps(vocabulary), encoding="utf-8")
        _write_card(folder, kept.card)


def _lock(models: Path, work: str) -> FileLock:
    return FileLock(models / f".{work}.lock")


def _removed_ids(models: Path) -> tuple[set[str], set[str]]:
    path = models / REMOVED
    readers, articles = json.loads(path.read_text(encoding="utf-8")) if path.exists() else ([], [])
    return set(readers), set(articles)


def _folders(models: Path) -> list[Path]:
    """The models' folders. This leaves out the hidden folder of checkpoints."""
    return sorted(path for path in models.glob("[!.]*") if path.is_dir())


def _write_card(folder: Path, card: Card) -> None:
    """Call this last: a folder counts as a version only once it has a card."""
    values = asdict(card) | {"checksums": _checksums(folder)}
    del values["live"]
    (folder / CARD).write_text(json.dumps(values, indent=2), encoding="utf-8")


def _checksums(folder: Path) -> dict[str, int]:
    files = sorted(path for path in folder.iterdir() if path.name != CARD)
    return {path.name: zlib.crc32(path.read_bytes()) for path in files}
