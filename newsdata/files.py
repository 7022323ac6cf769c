"""Atomic writes, so that a killed command always leaves the last good state.

`replacing` writes one file as a draft and then renames it. `new_version` does the same for a
folder: it writes a new subfolder, and then names that subfolder in the pointer file `CURRENT`.
"""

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
# What error messages say when the disk is full. Polars says "transport error" when it cannot write
# the header of a Parquet page.
DISK_FULL_MESSAGES = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    "transport error",
)


def user_cache(name: str) -> Path:
    """A folder for downloads and caches that all of a user's workspaces share."""
    folder = Path(os.environ.get("NEWSKG_CACHE") or user_cache_path("newskg")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The draft gets its own folder, because some libraries write temporary files next to it.
    with room_for(path), draft_folder(path.parent) as folder:
        yield (draft := folder / path.name)
        _flush(draft)
        draft.replace(path)
        _flush_folder(path.parent)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a private temporary folder. If the process is killed, `drop_drafts` deletes it."""
    drop_drafts(parent)
    folder = parent / f".{uuid.uuid4().hex[:12]}.draft"
    with lock_folder(parent, exclusive=False):
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def drop_drafts(folder: Path) -> None:
    """Delete the drafts that killed writers left in a folder, unless a writer is working there."""
    if drafts := list(folder.glob(DRAFTS)):
        with lock_folder(folder, exclusive=True) as locked:
            for draft in drafts if locked else []:
                shutil.rmtree(draft, ignore_errors=True)


def current_version(folder: Path) -> Path | None:
    """The last finished version that `new_version` wrote in a folder."""
    try:
        return folder / (folder / POINTER).read_text(encoding="utf-8")
    except FileNotFoundError:
        return None


def read_current(folder: Path, read: Callable[[Path], T]) -> T | None:
    """Call `read` on the current version. Returns None if there is no version.

    If a writer replaces the version during the call, `read` is called again on the new version.
    """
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

    Older versions are then deleted, and so are the unfinished versions of killed writers. The
    caller must hold a lock that keeps out other writers.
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
    """Yield an empty folder for a version. It is flushed on success, and deleted on failure."""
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
    """Delete all versions but the current one. The caller must hold the writers' lock."""
    current = current_version(folder)
    for old in folder.glob(ID):
        if old != current:
            shutil.rmtree(old, ignore_errors=True)
    drop_drafts(folder)


@contextmanager
def room_for(path: Path) -> Iterator[None]:
    """Turn any library's error for a full disk into `Unavailable`."""
    try:
        yield
    except Exception as error:
        causes = [cause for cause in DISK_FULL_MESSAGES if cause in str(error)]
        if not causes or isinstance(error, NewskgError):
            raise
        raise Unavailable(
            f"Cannot write {path} ({causes[0]}). Free some disk space and run the command again."
        ) from None


@contextmanager
def lock_folder(folder: Path, exclusive: bool) -> Iterator[bool]:
    """Lock a folder if the system can, and yield whether it is locked.

    Writers take a shared lock, which they lose when killed. An exclusive lock does not wait.
    """
    with ExitStack() as stack:
        locked = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
                locked = True
        yield locked


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    """Make the folder's entries survive a power cut. Windows and some network disks cannot."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
