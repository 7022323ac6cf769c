"""Zips, of which a workbook is one."""

import zipfile
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from newsdata.readers import limits
from newsdata.readers.results import UnreadableError
from newsdata.readers.source import Source

WORKBOOK = "xl/workbook.xml"
# Python unpacks bzip2 and LZMA with no bound on what one read gives, and Deflate64 not at all.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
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


def in_zip(archive: zipfile.ZipFile, outer: Source) -> list[Source]:
    named = [(PurePosixPath(m.filename.lstrip("/")), m) for m in archive.infolist()]
    named = [(name, member) for name, member in named if name.name and not member.is_dir()]
    kept = wanted([name for name, _ in named])
    # A zip of one folder reads as that folder does.
    tops = {name.parts[0] if len(name.parts) > 1 else "" for name in kept}
    top = tops.pop() if len(tops) == 1 else ""
    root = outer.path.parent / outer.path.stem
    files: dict[PurePosixPath, Source] = {}
    for name, member in sorted(named, key=lambda pair: pair[0].parts):
        if name in kept:
            files[root / name] = Source(
                f"{outer.name}/{name}",
                root / name,
                name.relative_to(top),
                partial(open_member, archive, member),
                member.file_size,
                member.compress_size,
                files,
            )
    return list(files.values())


def wanted(paths: list[PurePosixPath]) -> set[PurePosixPath]:
    """Those that are not hidden, Excel's lock files, or what a browser saved beside a page."""
    beside = {p.parent / f"{p.stem}_files" for p in paths if p.suffix.lower() in (".html", ".htm")}
    return {
        path
        for path in paths
        if not any(part.startswith((".", "~$")) or part == "__MACOSX" for part in path.parts)
        and not (beside and beside.intersection(path.parents))
    }
