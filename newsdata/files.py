"""Writing so that a killed command leaves the last good state, and where downloads are kept."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

POINTER = "CURRENT"


def user_cache(name: str) -> Path:
    """A folder for downloads that all of a user's workspaces share."""
    folder = Path(os.environ.get("NEWSKG_CACHE") or user_cache_path("newskg")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.draft")
    try:
        yield draft
        _flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def current_version(folder: Path) -> Path | None:
    """The last finished version that `new_version` wrote in a folder."""
    try:
        return folder / (folder / POINTER).read_text(encoding="utf-8")
    except FileNotFoundError:
        return None


@contextmanager
def new_version(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which becomes the current version if the block succeeds.

    Older versions, and those of killed writers, are then deleted. One writer at a time: the
    caller holds the workspace's lock.
    """
    version = folder / uuid.uuid4().hex[:12]
    version.mkdir(parents=True)
    try:
        yield version
        for path in version.rglob("*"):
            if path.is_file():
                _flush(path)
    except BaseException:
        shutil.rmtree(version, ignore_errors=True)
        raise
    with replacing(folder / POINTER) as pointer:
        pointer.write_text(version.name, encoding="utf-8")
    for old in folder.iterdir():
        if old.is_dir() and old != version:
            shutil.rmtree(old, ignore_errors=True)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
