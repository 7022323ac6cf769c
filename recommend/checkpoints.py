"""Keeping slow training work on disk, under a fingerprint of its inputs.

`Checkpoints` lets a killed training resume when the same command runs again. `cached_fit` keeps
finished results that models share, such as word embeddings.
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

logger = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]

# Every new article changes the fingerprint, so without a limit old entries would pile up.
CACHED_FITS_KEPT = 12

# The time between two checkpoints.
SECONDS_APART = 30.0


@dataclass
class StageCheckpoint:
    """The checkpoint file of one stage of a training."""

    path: Path
    key: str
    """The fingerprint of the stage's inputs. A file with another key is ignored."""
    _saved: float = field(default_factory=time.monotonic)

    def due(self) -> bool:
        return time.monotonic() - self._saved >= SECONDS_APART

    def load(self) -> tuple[Arrays, dict[str, Any]] | None:
        """The saved arrays and notes, or None if the file is missing, damaged or out of date."""
        try:
            with safe_open(self.path, "np") as file:
                if (metadata := file.metadata())["key"] != self.key:
                    return None
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError, KeyError, TypeError):
            return None
        notes = json.loads(metadata["notes"])
        if not notes["finished"]:
            logger.info("Going on from where an earlier training stopped.")
        return arrays, notes

    def save(self, arrays: Arrays, notes: dict[str, Any]) -> None:
        with replacing(self.path) as draft:
            save_file(arrays, draft, {"key": self.key, "notes": json.dumps(notes)})
        self._saved = time.monotonic()


@dataclass
class Checkpoints:
    """The checkpoints of one training. A rerun has the same stages, so each finds its file."""

    folder: Path | None = None
    """None turns checkpoints off."""
    stages: int = 0
    _key: str = ""

    def stage(self, *inputs: object) -> StageCheckpoint | None:
        """The next stage's checkpoint. Its key covers `inputs` and those of all earlier stages."""
        if self.folder is None:
            return None
        self.stages, self._key = self.stages + 1, fingerprint(self._key, *inputs)
        return StageCheckpoint(self.folder / f"{self.stages}.safetensors", self._key)

    def clear(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)


def cached_fit(
    folder: Path, key: str, fit: Callable[[], Arrays], kept: int = CACHED_FITS_KEPT
) -> Arrays:
    """The cached result for `key`, or else that of `fit`. The `kept` last used entries stay."""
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


def fingerprint(*inputs: object) -> str:
    """A digest of arrays, of values that their `repr` fully describes, and of dataclasses."""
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
