"""Backing up a workspace to one zip file while it is in use, and restoring it.

A backup first makes a snapshot: a second workspace, of hard links and copies of the SQLite files.
newskg replaces its other files and never rewrites them, so a hard link keeps a file as it is. The
slow work of compressing then needs no lock.
"""

import errno
import logging
import os
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from kg_build.record import is_unfinished, last_record, mark_unfinished
from newsdata.errors import NewskgError, Unavailable
from newsdata.files import DRAFTS, current_version, draft_folder, make_current, replacing, room_for
from newsdata.progress import task
from newsdata.settings import FILE_NAME as SETTINGS
from newsdata.sql.database import URL_VARIABLE
from newsdata.storage import WorkspaceStorage
from newskg.web.storage import accounts_file

# The zip's comment is this, and then the time of the snapshot.
COMMENT = "newskg backup of "
# Commands make these again.
LEFT_OUT = ("cache", "locks", "neo4j")
# Of these, only the current and the pinned versions are taken.
VERSIONED = ("graph", "models")
# Hidden files are drafts, locks and checkpoints. SQLite's files cannot be copied as plain files.
NOT_LINKED = (".*", "*.sqlite", "*.sqlite-wal", "*.sqlite-shm", "*.sqlite-journal")
ALREADY_DENSE = (".parquet", ".safetensors")
# A changed byte may also make a zip look encrypted, or give it an unknown version or an empty name.
DAMAGED_ZIP = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, IndexError)
# What wrong offsets and names give, unlike a fault of the disk.
DAMAGED_ZIP_ERRNOS = (errno.EINVAL, errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR)

log = logging.getLogger(__name__)


def back_up(storage: WorkspaceStorage, file: Path) -> None:
    catalogue = storage.catalogue
    _check_destination(storage, file)
    catalogue.events.flush()
    with draft_folder(storage.root) as snapshot:
        # Otherwise an erasure could finish between the copy of a log and that of the catalogue.
        # The backup would then hold the reader's clicks, and no record that they must go.
        with storage.lock("removal"), task("Taking a snapshot"), room_for(snapshot):
            time = datetime.now(UTC)
            _take_snapshot(storage, WorkspaceStorage(snapshot))
        with task("Writing the backup"), replacing(file) as draft:
            _write_zip(snapshot, draft, time)
    if not catalogue.database.is_sqlite:
        log.warning(
            "Articles, live clicks and accounts are in PostgreSQL, and NOT in this backup. Dump "
            'them now: pg_dump --format custom --file newskg.dump "$%s"',
            URL_VARIABLE,
        )
    if not storage.rules.resolve().is_relative_to(storage.root.resolve()):
        log.warning("%s is outside the workspace, so back it up yourself.", storage.rules)


def restore(file: Path, root: Path) -> datetime:
    """Unpack a backup in a new or empty folder. Returns the time of the backup."""
    if (time := _time_of(file)) is None:
        raise NewskgError(f"{file} is not a file that `newskg backup` wrote, or it is cut off.")
    # A killed restore leaves a draft, and the root of an empty disk has `lost+found`.
    if any(not _matches(path, DRAFTS, "lost+found") for path in root.glob("*")):
        raise NewskgError(
            f"{root} is not empty, and a restore overwrites nothing. Move it away, or name a new "
            "folder with --workspace."
        )
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    with draft_folder(root) as draft, room_for(root), task("Unpacking the backup"):
        _unpack(file, draft)
        for path in draft.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        # The settings make a folder a workspace, so they come last.
        for path in sorted(draft.iterdir(), key=lambda path: path.name == SETTINGS):
            path.rename(root / path.name)
    return time


def _unpack(file: Path, folder: Path) -> None:
    try:
        with ZipFile(file) as archive:
            if {item.compress_type for item in archive.infolist()} - {ZIP_STORED, ZIP_DEFLATED}:
                raise BadZipFile("Unknown compression")
            archive.extractall(folder)
    except (*DAMAGED_ZIP, OSError) as error:
        if isinstance(error, OSError) and error.errno not in DAMAGED_ZIP_ERRNOS:
            raise
        cause = f": {error}" if isinstance(error, BadZipFile) else ""
        raise NewskgError(f"{file} is damaged{cause}. Use another backup.") from None


def _check_destination(storage: WorkspaceStorage, file: Path) -> None:
    if file.suffix.lower() != ".zip":
        raise NewskgError(f"A backup is a zip file, so its name must end in .zip, unlike {file}.")
    if file.resolve().is_relative_to(storage.root.resolve()):
        raise NewskgError(f"{file} is inside the workspace, and would be lost with it.")
    if file.exists() and _time_of(file) is None:
        raise NewskgError(f"{file} exists, and is not an earlier backup. Choose another name.")


def _take_snapshot(storage: WorkspaceStorage, snapshot: WorkspaceStorage) -> None:
    """Derived parts come first, so that none is newer than the data that it was made from."""
    store = storage.root / "graph" / "store"
    for folder in (storage.graph_tables, store, store / "ledger", *storage.models.glob("[!.]*/")):
        _link_current_version(folder, snapshot.root / folder.relative_to(storage.root))
    for folder in storage.models.glob("[!.]*/"):
        _link_pinned_versions(folder, snapshot.models / folder.name)
    for path in storage.root.iterdir():
        if path.name not in (*LEFT_OUT, *VERSIONED):
            _link(path, snapshot.root / path.name)
    _copy_sqlite(storage.catalogue.path, snapshot.root / storage.catalogue.path.name)
    if (accounts := accounts_file(storage)).exists():
        _copy_sqlite(accounts, accounts_file(snapshot))
    # If a build ran meanwhile, the tables, the store and the entity ids may not agree. That is the
    # state that a killed build leaves, and the next build repairs it in the same way.
    if is_unfinished(storage) or last_record(storage) != last_record(snapshot):
        mark_unfinished(snapshot)


def _link_current_version(folder: Path, target: Path) -> None:
    # A writer moves the pointer before it deletes a version. So if the pointer has not moved
    # afterwards, no file was missed.
    while version := current_version(folder):
        _link(version, linked := target / version.name)
        if current_version(folder) == version:
            make_current(linked)
            return
        shutil.rmtree(linked, ignore_errors=True)


def _link_pinned_versions(folder: Path, target: Path) -> None:
    """The versions that the running experiment uses."""
    from recommend.versions import ModelVersions

    for version in (pinned := ModelVersions(folder).pinned()):
        if not (linked := target / version.folder.name).exists():
            _link(version.folder, linked)
    ModelVersions(target).pin(version.card.version for version in pinned)


def _link(source: Path, target: Path) -> None:
    """Hard-link a file, or a folder's files. A file that is deleted meanwhile is left out."""
    if _matches(source, *NOT_LINKED):
        return
    with suppress(FileNotFoundError):
        if source.is_dir():
            target.mkdir(parents=True)
            for path in source.iterdir():
                _link(path, target / path.name)
        elif source.is_file():
            try:
                os.link(source.resolve(), target)
            except OSError:  # It is on another disk, or the file system has no hard links.
                shutil.copy(source, target)


def _copy_sqlite(source: Path, target: Path) -> None:
    """SQLite's online backup: the state of one moment, with the writes in its write-ahead log."""
    target.parent.mkdir(exist_ok=True)
    target.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
            original.backup(copy)
    except sqlite3.Error as error:
        raise Unavailable(f"Cannot copy {source}: {error}.") from None


def _write_zip(snapshot: Path, file: Path, time: datetime) -> None:
    # It holds readers' data and the secret that signs sessions.
    file.touch(mode=0o600)
    with ZipFile(file, "w", compresslevel=1, strict_timestamps=False) as archive:
        archive.comment = f"{COMMENT}{time.isoformat(timespec='seconds')}".encode()
        for path in sorted(filter(Path.is_file, snapshot.rglob("*"))):
            method = ZIP_STORED if path.suffix in ALREADY_DENSE else ZIP_DEFLATED
            archive.write(path, path.relative_to(snapshot), method)


def _time_of(file: Path) -> datetime | None:
    """When a backup was made. None for any other file."""
    with suppress(*DAMAGED_ZIP), ZipFile(file) as archive:
        if (comment := archive.comment.decode()).startswith(COMMENT):
            return datetime.fromisoformat(comment.removeprefix(COMMENT))
    return None


def _matches(path: Path, *patterns: str) -> bool:
    return any(fnmatch(path.name, pattern) for pattern in patterns)
