"""Zips, of which a workbook is one."""

import re
import zipfile
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from newsdata.readers import limits
from newsdata.readers.results import UnreadableError
from newsdata.readers.source import Files, Source

WORKBOOK = "xl/workbook.xml"
# Python unpacks bzip2 and LZMA with no bound on what one read gives, and Deflate64 not at all.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX(/|$))")
ENCRYPTED = 0b100_0001
BROKEN = (zipfile.BadZipFile, NotImplementedError, ValueError, OSError, OverflowError)


def open_zip(file: IO[bytes], size: int, limit: int, kind: str = "a zip") -> zipfile.ZipFile:
    """A zip whose members can be read, and are within the limits."""
    try:
        archive = zipfile.ZipFile(file)
    except BROKEN:
        raise UnreadableError(f"is not {kind}, or is cut off. Get it again.") from None
    members = archive.infolist()
    # zipfile reads no further than the size that a member declares.
    limits.check_size(sum(member.file_size for member in members), size, limit)
    if any(member.flag_bits & ENCRYPTED for member in members):
        raise UnreadableError("needs a password. Unpack it, and ingest the folder.")
    if any(member.compress_type not in METHODS for member in members):
        raise UnreadableError("is not packed with Deflate. Unpack it, and ingest the folder.")
    return archive


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except BROKEN:
        raise UnreadableError("cannot be read: the zip is damaged. Get it again.") from None


def in_zip(archive: zipfile.ZipFile, outer: Source) -> Files:
    files = (member for member in archive.infolist() if not member.is_dir())
    members = {str(PurePosixPath(member.filename.lstrip("/"))): member for member in files}
    members = {name: members[name] for name in wanted(list(members))}
    # A zip of one folder reads as that folder does.
    tops = {name.partition("/")[0] if "/" in name else "" for name in members}
    top = tops.pop() if len(tops) == 1 else ""
    root = outer.path.parent / outer.path.stem

    def source(name: str) -> Source:
        member = members[name]
        return Source(
            f"{outer.name}/{name}",
            root / name,
            PurePosixPath(name).relative_to(top),
            partial(open_member, archive, member),
            member.file_size,
            member.compress_size,
            find,
        )

    def find(path: PurePosixPath) -> Source | None:
        name = str(path.relative_to(root)) if path.is_relative_to(root) else ""
        return source(name) if name in members else None

    return Files(list(members), source)


def wanted(paths: list[str]) -> list[str]:
    """Those that are not hidden, Excel's lock files, or what a browser saved beside a page.

    They come in the order of their names, folder by folder.
    """
    pages = (path.rpartition(".") for path in paths)
    beside = {f"{stem}_files" for stem, _, suffix in pages if suffix.lower() in ("html", "htm")}
    kept = [
        path
        for path in paths
        if not HIDDEN.search(path)
        and not any(path[: slash.start()] in beside for slash in re.finditer("/", path))
    ]
    return sorted(kept, key=lambda path: path.replace("/", "\0"))
