"""Writing so that a killed command leaves the last good state, and where downloads are kept."""

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from newsdata.errors import NewskgError, Unavailable

T = TypeVar("T")

POINTER = "CURRENT"
ID = "[0-9a-f]" * 12
DRAFTS = f".{ID}.draft"
# The system's words for a full disk, and those of polars when it cannot write a page's header.
NO_ROOM = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "transport error")


def user_cache(name: str) -> Path:
    """A folder for downloads that all of a user's workspaces share."""
    folder = Path(os.environ.get("NEWSKG_CACHE") or user_cache_path("newskg")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    drop_drafts(path.parent)
    # A folder, since some libraries write a temporary file of their own beside the one asked for.
    folder = path.with_name(f".{uuid.uuid4().hex[:12]}.draft")
    with room_for(path), _holding(path.parent, alone=False):
        folder.mkdir()
        try:
            yield (draft := folder / path.name)
            _flush(draft)
            draft.replace(path)
            _flush_folder(path.parent)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def drop_drafts(folder: Path) -> None:
    """Delete what killed writers left in a folder, unless a live one is at work there."""
    if drafts := list(folder.glob(DRAFTS)):
        with _holding(folder, alone=True) as held:
            for draft in drafts if held else []:
                shutil.rmtree(draft, ignore_errors=True)


def current_version(folder: Path) -> Path | None:
    """The last finished version that `new_version` wrote in a folder."""
    try:
        return folder / (folder / POINTER).read_text(encoding="utf-8")
    except FileNotFoundError:
        return None


def read_current(folder: Path, read: Callable[[Path], T]) -> T | None:
    """Read the current version, or the one that replaces it meanwhile. None if there is none."""
    while version := current_version(folder):
        try:
            return read(version)
        except FileNotFoundError:
            if current_version(folder) == version:
                break
    return None


@contextmanager
def new_version(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which becomes the current version if the block succeeds.

    Older versions, and those of killed writers, are then deleted. One writer at a time: the
    caller holds the workspace's lock.
    """
    drop_old_versions(folder)
    try:
        with new_folder(folder) as version:
            yield version
        make_current(version)
    finally:
        drop_old_versions(folder)


@contextmanager
def new_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty folder for a version. It is flushed if the block succeeds, or else deleted."""
    version = parent / uuid.uuid4().hex[:12]
    try:
        with room_for(parent):
            version.mkdir(parents=True)
            yield version
            for path in [*version.rglob("*"), version]:
                (_flush if path.is_file() else _flush_folder)(path)
    except BaseException:
        shutil.rmtree(version, ignore_errors=True)
        raise


def make_current(version: Path) -> None:
    with replacing(version.parent / POINTER) as pointer:
        pointer.write_text(version.name, encoding="utf-8")


def drop_old_versions(folder: Path) -> None:
    """Leave only the current version. The caller holds the lock of those who write there."""
    current = current_version(folder)
    for old in folder.glob(ID):
        if old != current:
            shutil.rmtree(old, ignore_errors=True)
    drop_drafts(folder)


@contextmanager
def room_for(path: Path) -> Iterator[None]:
    """Each library has its own kind of error for a full disk."""
    try:
        yield
    except Exception as error:
        causes = [cause for cause in NO_ROOM if cause in str(error)]
        if not causes or isinstance(error, NewskgError):
            raise
        raise Unavailable(
            f"Cannot write {path} ({causes[0]}). Free some disk space and run the command again."
        ) from None


@contextmanager
def _holding(folder: Path, alone: bool) -> Iterator[bool]:
    """Lock a folder, where the system can. Writers share the lock, and lose it when killed."""
    with ExitStack() as stack:
        held = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
                held = True
        yield held


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    """So that a name outlasts a power cut. Windows and some network disks cannot."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
