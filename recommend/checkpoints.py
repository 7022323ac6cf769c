"""Where a training keeps its state, so that the same command goes on after a kill."""

import json
import logging
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from newsdata.files import replacing
from recommend.fit_cache import Arrays, fingerprint

logger = logging.getLogger(__name__)

SECONDS_APART = 30.0


@dataclass
class Stage:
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

    def stage(self, *inputs: object) -> Stage | None:
        """The next one. Its key covers these inputs, and those of every stage before it."""
        if self.folder is None:
            return None
        self.stages, self._key = self.stages + 1, fingerprint(self._key, *inputs)
        return Stage(self.folder / f"{self.stages}.safetensors", self._key)

    def clear(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
