"""The spare copy of a large embedded database, which saves each load from copying the database.

A load writes to the spare copy and makes it current. The database that was current becomes the
spare, and is brought up to date afterwards, by writing only the pages that differ.

A query holds a shared lock on its database, so a database that is still being read is never reused.
Callers hold the store's write lock.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cypher.embedded import DATABASE
from newsdata.files import current_version, drop_old_versions, lock_folder, make_current, new_folder

SPARE = "spare"
# This file in the spare's folder names the version that it equals.
EQUALS = "equals"
# A smaller database is copied in under a tenth of a second.
MIN_BYTES = 64 << 20
PAGE_BYTES = 64 << 10


@contextmanager
def next_version(store: Path, base: Path | None) -> Iterator[Path]:
    """Like `new_version`, but it starts with the database of the version `base`, if any."""
    drop_old_versions(store)
    try:
        with new_folder(store) as version:
            if base and _bring_up_to_date(store / SPARE, base):
                (store / SPARE / DATABASE).rename(version / DATABASE)
            elif base:
                shutil.copytree(base / DATABASE, version / DATABASE)
            drop_spare(store)
            yield version
        make_current(version)
        if base and _is_large(base):
            with suppress(OSError):
                (store / SPARE).mkdir()
                (base / DATABASE).rename(store / SPARE / DATABASE)
    finally:
        drop_old_versions(store)


def prepare_spare(store: Path) -> None:
    """Do now what the next load would have to do first."""
    if (version := current_version(store)) and _is_large(version):
        try:
            (store / SPARE / DATABASE).mkdir(parents=True, exist_ok=True)
            _bring_up_to_date(store / SPARE, version)
        except OSError:  # Most likely the disk is full.
            drop_spare(store)


def drop_spare(store: Path) -> None:
    with suppress(FileNotFoundError):
        (store / SPARE / EQUALS).unlink()
    shutil.rmtree(store / SPARE, ignore_errors=True)


def _is_large(version: Path) -> bool:
    return sum(file.stat().st_size for file in (version / DATABASE).iterdir()) >= MIN_BYTES


def _bring_up_to_date(spare: Path, version: Path) -> bool:
    """Make the spare equal to a version, whatever it holds. False if it is missing or in use."""
    source, target = version / DATABASE, spare / DATABASE
    # A workspace may be someone else's, and a link must not lead our writes out of it.
    if spare.is_symlink() or target.is_symlink():
        (spare if spare.is_symlink() else target).unlink()
    with lock_folder(target, exclusive=True) as locked:
        if not locked:
            return False
        names = {file.name for file in source.iterdir()}
        for file in target.iterdir():
            # A backup that is being written holds hard links to the files of what was current.
            if file.name not in names or file.is_symlink() or file.stat().st_nlink > 1:
                file.unlink()
        with suppress(FileNotFoundError):
            whole = names == {file.name for file in target.iterdir()}
            if whole and (spare / EQUALS).read_bytes() == version.name.encode():
                return True
        (spare / EQUALS).unlink(missing_ok=True)
        for name in names:
            _copy_changed_pages(source / name, target / name)
        (spare / EQUALS).write_bytes(version.name.encode())
        return True


def _copy_changed_pages(source: Path, target: Path) -> None:
    with ExitStack() as stack:
        new = stack.enter_context(source.open("rb", buffering=0))
        old = os.open(target, os.O_RDWR | os.O_CREAT, 0o666)
        stack.callback(os.close, old)
        place, changed = 0, False
        while page := new.read(PAGE_BYTES):
            if page != os.pread(old, len(page), place):
                changed = True
                if os.pwrite(old, page, place) < len(page):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            place += len(page)
        if os.fstat(old).st_size > place:
            os.ftruncate(old, place)
            changed = True
        if changed:
            os.fsync(old)
