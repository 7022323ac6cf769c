"""MERGED: write one docstring.

Vectors that are slow to fit and the same for every model, kept in the workspace's cache.

Where a training keeps its state, so that the same command goes on after a kill.
"""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from newsdata.files import replacing

Arrays = dict[str, np.ndarray]

# Every new article changes the inputs, so older entries would pile up unused.
KEPT = 12


def fingerprint(*inputs: object) -> str:
    """Of arrays, of plain values whose `repr` says all about them, and of dataclasses of both."""
    digest = hashlib.blake2b(digest_size=12)
    for value in inputs:
        if isinstance(value, np.ndarray):
            digest.update(f"{value.dtype}{value.shape}".encode())
            digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif is_dataclass(value):
            digest.update(fingerprint(*(getattr(value, f.name) for f in fields(value))).encode())
        else:
            digest.update(f"{value!r}\n".encode())
    return digest.hexdigest()


def cached_fit(folder: Path, key: str, fit: Callable[[], Arrays], kept: int = KEPT) -> Arrays:
    """What `fit` gave for this key before, or gives now."""
    path = folder / f"{key}.safetensors"
    with suppress(OSError, SafetensorError):
        arrays = load_file(path)
        path.touch()
        return arrays
    arrays = {name: np.ascontiguousarray(array) for name, array in fit().items()}
    with replacing(path) as draft:
        save_file(arrays, draft)
    for unused in sorted(folder.glob("*.safetensors"), key=lambda p: -p.stat().st_mtime)[kept:]:
        unused.unlink()
    return arrays


logger = logging.getLogger(__name__)

SECONDS_APART = 30.0


@dataclass
class StageCheckpoint:
    """The file of one stage of a training."""

    path: Path
    key: str
    """Of all that decides how the stage goes. A file with another key is not read."""
    _saved: float = field(default_factory=time.monotonic)

    def due(self) -> bool:
        return time.monotonic() - self._saved >= SECONDS_APART

    def load(self) -> tuple[Arrays, dict[str, Any]] | None:
        try:
            with safe_open(self.path, "np") as file:
                if (about := file.metadata())["key"] != self.key:
                    return None
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError, KeyError, TypeError):
            return None
        notes = json.loads(about["notes"])
        if not notes["finished"]:
            logger.info("Going on from where an earlier training stopped.")
        return arrays, notes

    def save(self, arrays: Arrays, notes: dict[str, Any]) -> None:
        with replacing(self.path) as draft:
            save_file(arrays, draft, {"key": self.key, "notes": json.dumps(notes)})
        self._saved = time.monotonic()


@dataclass
class Checkpoints:
    """A training that is run again goes through the same stages, and each finds its own file."""

    folder: Path | None = None
    """With none, nothing is kept."""
    stages: int = 0
    _key: str = ""

    def stage(self, *inputs: object) -> StageCheckpoint | None:
        """The next one. Its key covers these inputs, and those of every stage before it."""
        if self.folder is None:
            return None
        self.stages, self._key = self.stages + 1, fingerprint(self._key, *inputs)
        return StageCheckpoint(self.folder / f"{self.stages}.safetensors", self._key)

    def clear(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
