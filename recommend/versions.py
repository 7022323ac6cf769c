"""The versions of one model on disk, and which of them is live.

`models/NAME/` holds a folder for each version. `CURRENT` names the live version's folder, and
`history.json` lists the versions that were live before. `registry` locks every change.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from textwrap import shorten
from typing import Any

from newsdata.errors import NewskgError
from newsdata.files import ID, current_version, drop_drafts, make_current, new_folder, replacing

CARD = "card.json"
HISTORY = "history.json"
# An empty file such as `pinned-2` keeps that version from being pruned.
PIN = "pinned-"
# Raise this whenever older weights would load wrongly, as after a change to the features.
FORMAT = 1
# How many of the newest versions are kept. The live one and the one before it are always kept.
KEPT = 5


@dataclass(frozen=True)
class Card:
    """A model card: how one version of a model was trained."""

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
    version: int = 1
    live: bool = True
    """Whether it was the live version when the card was read. See also `refusal`."""
    went_live: bool | None = None
    """Whether it went live when it was trained. None on a card that does not record this."""
    decision: str = ""
    """Why it went live when it was trained, or why it did not."""
    spread: dict[str, float] = field(default_factory=dict)
    """The effective number of readers, articles and hours in its clicks (`promotion.spread_of`)."""
    variant_of: str | None = None
    """For an ablation or another seed that `evaluate` trained: the version that it varies."""
    loses_to_most_read: bool | None = None
    """None if it was not compared with most read, or on too few clicks to tell."""
    replay_mrr: float | None = None
    most_read_mrr: float | None = None
    """These two are the MRR@10 of that comparison, in percent."""
    against_most_read: str = ""
    """That comparison, in words."""

    @property
    def refusal(self) -> str | None:
        """Why feeds do not run this version even while it is live, if they do not."""
        if not self.loses_to_most_read:
            return None
        return (
            f"Version {self.version} of '{self.name}' loses to most read, so the untrained "
            f"ranking runs in its place. {self.against_most_read}"
        )

    @property
    def until(self) -> float:
        """`trained_until`, in seconds."""
        return datetime.fromisoformat(self.trained_until).timestamp()

    @property
    def reference(self) -> str:
        """`NAME@VERSION`, which is accepted wherever a model's name is."""
        return f"{self.name}@{self.version}"


@dataclass(frozen=True)
class ModelVersion:
    folder: Path
    card: Card


@dataclass(frozen=True)
class History:
    earlier: list[int] = field(default_factory=list)
    """The versions that were live before the live one, the latest last."""
    experiment: int | None = None
    """A version that is not live, but that `evaluate` and `predict` use for the model's name."""


class ModelVersions:
    """The folder of one model."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def live(self) -> ModelVersion | None:
        """The live version, or None if there is none. Raises if that version is damaged."""
        try:
            current = current_version(self.folder)
            return self._read(current, live=True) if current else None
        except (OSError, ValueError) as error:
            raise NewskgError(
                f"The model in {self.folder} cannot be read: {cause_of(error)}. Delete the folder "
                "and train again."
            ) from None

    def all(self) -> list[ModelVersion]:
        """The versions whose cards can be read, oldest first."""
        found, current = {}, self._current()
        # A killed `rewriting` leaves a version in two folders. The live one sorts last and wins.
        for folder in sorted(self.folder.glob(ID), key=lambda path: (path == current, path)):
            with suppress(OSError, ValueError):
                version = self._read(folder, live=folder == current)
                found[version.card.version] = version
        return [found[number] for number in sorted(found)]

    def get(self, number: int) -> ModelVersion:
        kept = {version.card.version: version for version in self.all()}
        if number not in kept:
            raise NewskgError(
                f"'{self.folder.name}' has no version {number}. Kept versions: "
                f"{', '.join(map(str, kept)) or 'none'}."
            )
        return kept[number]

    def previous(self) -> ModelVersion | None:
        """The version that was live before the live one."""
        kept = {v.card.version: v for v in self.all() if not v.card.live}
        return next((kept[n] for n in reversed(self.history.earlier) if n in kept), None)

    @property
    def history(self) -> History:
        from pydantic import TypeAdapter

        path = self.folder / HISTORY
        with suppress(OSError, ValueError):
            if _is_regular_file(path):
                return TypeAdapter(History).validate_json(path.read_bytes())
        return History()

    def promote(self, version: ModelVersion) -> None:
        earlier = self.history.earlier
        earlier += [v.card.version for v in self.all() if v.card.live and not version.card.live]
        self._write_history(History(earlier[-KEPT:]))
        make_current(version.folder)

    def go_back_to(self, version: ModelVersion) -> None:
        """Roll back to `previous()`. Another rollback then goes one version further back."""
        earlier = self.history.earlier
        make_current(version.folder)
        last = len(earlier) - 1 - earlier[::-1].index(version.card.version)
        self._write_history(History(earlier[:last]))

    def set_experiment(self, number: int | None) -> None:
        self._write_history(replace(self.history, experiment=number))

    def pinned(self) -> list[ModelVersion]:
        return [v for v in self.all() if (self.folder / f"{PIN}{v.card.version}").exists()]

    def pin(self, numbers: Iterable[int]) -> None:
        """Pin these versions, and no others."""
        pins = {self.folder / f"{PIN}{number}" for number in numbers}
        present = set(self.folder.glob(f"{PIN}*"))
        for path in present - pins:
            path.unlink()
        for path in pins - present:
            path.touch()

    @contextmanager
    def rewriting(self, version: ModelVersion) -> Iterator[Path]:
        """Yield an empty folder, which takes the version's place if the block succeeds."""
        with new_folder(self.folder) as folder:
            yield folder
        if version.card.live:
            make_current(folder)
        shutil.rmtree(version.folder)

    def prune(self) -> None:
        """Delete old versions, and the unfinished files of killed processes."""
        previous = self.previous()
        kept = {version.folder for version in (*self.all()[-KEPT:], *self.pinned())}
        kept |= {path for path in (self._current(), previous and previous.folder) if path}
        for folder in set(self.folder.glob(ID)) - kept:
            shutil.rmtree(folder, ignore_errors=True)
        drop_drafts(self.folder)

    def _current(self) -> Path | None:
        with suppress(OSError, ValueError):
            return current_version(self.folder)
        return None

    def _write_history(self, history: History) -> None:
        from pydantic import TypeAdapter

        with replacing(self.folder / HISTORY) as draft:
            draft.write_bytes(TypeAdapter(History).dump_json(history))

    def _read(self, folder: Path, live: bool) -> ModelVersion:
        from pydantic import TypeAdapter

        inside = folder.parent == self.folder and not folder.is_symlink()
        if not inside or not all(map(_is_regular_file, folder.iterdir())):
            raise ValueError("it refers to something outside itself")
        card = TypeAdapter(Card).validate_json((folder / CARD).read_bytes(), strict=True)
        datetime.fromisoformat(card.trained_until), datetime.fromisoformat(card.trained_at)
        return ModelVersion(folder, replace(card, name=self.folder.name, live=live))


def cause_of(error: Exception) -> str:
    """An error as a short phrase, for use within a message."""
    text = " ".join(str(error).split()).rstrip(".")
    return shorten(f"it lacks {text}" if isinstance(error, KeyError) else text, 200)


def _is_regular_file(path: Path) -> bool:
    """A symbolic link could lead to any file, and reading a pipe or a device might never end."""
    return path.is_file() and not path.is_symlink()
