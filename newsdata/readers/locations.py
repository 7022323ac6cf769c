"""MERGED: write one docstring.

The files behind what a user names: a file, a folder, a zip, a URL or standard input.

Zips, of which a workbook is one.
"""

import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote, urlsplit

from newsdata.fetching.secrets import redact_url
from newsdata.fetching.urls import FetchError, is_url, without_credentials, without_secret
from newsdata.readers import limits
from newsdata.readers.formats import SUFFIXES
from newsdata.readers.results import UnreadableError
from newsdata.readers.source import Files, Source, alone, on_disk
from newsdata.readers.tabular.articles import digest

STANDARD_INPUT = "-"


def display_name(place: str | Path) -> str:
    """What messages call a place. A mistyped URL counts as a path, and still holds its password."""
    if place == STANDARD_INPUT:
        return "standard input"
    if is_url(place):
        return redact_url(str(place))
    if re.search(r":.*@|\?.*=", str(place)) and not _exists(Path(place)):
        return redact_url(str(place).rpartition("@")[2])
    return str(place)


@contextmanager
def sources_at(place: str | Path) -> Iterator[Files]:
    with ExitStack() as stack:
        if is_url(place):
            source = _downloaded(str(place), _scratch(stack))
        elif place == STANDARD_INPUT:
            if sys.stdin.isatty():
                raise UnreadableError("is a terminal. Pipe a file into it.")
            source = _copied(sys.stdin.buffer, _scratch(stack), display_name(place), "stdin")
        elif not _exists(Path(place)):
            raise UnreadableError("no such file or folder.")
        elif (path := Path(place).expanduser()).is_dir():
            yield _in_folder(path)
            return
        elif path.is_file():
            source = on_disk(path.absolute().parent.resolve() / path.name, str(path))
        else:
            pipe = stack.enter_context(path.open("rb"))
            source = _copied(pipe, _scratch(stack), str(path), path.name)
        if source.suffix == ".zip" or (source.suffix not in SUFFIXES and _is_zip(source)):
            source.refuse_error_page("a zip")
            archive = open_zip(stack.enter_context(source.opener()), source.size, limits.ZIP_BYTES)
            if WORKBOOK not in archive.namelist():
                yield in_zip(archive, source)
                return
        yield Files([source.path.name], lambda _: source, named=True)


def fetched(file: Path, typed: str, final: str, charset: str | None) -> Source:
    """A download, named after the URL that the user typed. `final` is where redirects ended."""
    parts = urlsplit(without_credentials(typed, typed))
    # The path names a log or a text's article, and a digest keeps two of them apart.
    steps = unquote(without_secret(parts.path, lambda secret: digest(secret)[:8])).strip("/")
    path = PurePosixPath("/", parts.hostname or "_", steps or "index")
    return replace(
        _detached(file, redact_url(typed), path), url=final, typed=typed, charset=charset
    )


def _downloaded(url: str, file: Path) -> Source:
    from newsdata.fetching.client import Client

    try:
        with file.open("wb") as into:
            answer = Client(robot=False).get(url, into, limits.FILE_BYTES)
    except FetchError as error:
        raise UnreadableError(str(error)) from None
    return fetched(file, url, answer.url, answer.headers.get_content_charset())


def _copied(stream: IO[bytes], file: Path, name: str, stem: str) -> Source:
    """Readers go through a file more than once, and a pipe can be read only once."""
    with file.open("wb") as copy:
        while chunk := stream.read(limits.MIB):
            copy.write(chunk)
            limits.check_size(copy.tell(), copy.tell(), limits.FILE_BYTES)
    return _detached(file, name, PurePosixPath("/", stem, stem))


def _detached(file: Path, name: str, path: PurePosixPath) -> Source:
    """A temporary copy, under the path of its original and with no neighbours."""
    return replace(on_disk(file, name), path=path, relative=PurePosixPath(path.name), find=alone)


def _is_zip(source: Source) -> bool:
    with source.opener() as file:
        return file.read(4) == b"PK\x03\x04"


def _scratch(stack: ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="newskg-"))) / "input"


def _exists(path: Path) -> bool:
    try:
        return path.expanduser().exists()
    except (OSError, RuntimeError):
        return False


def _in_folder(folder: Path) -> Files:
    root = PurePosixPath(folder.resolve().as_posix())

    def source(name: str) -> Source:
        path, relative = folder / name, PurePosixPath(name)
        return replace(on_disk(path, str(path)), path=root / relative, relative=relative)

    # Not `rglob`, which keeps every path that it has given.
    paths = (Path(inner, name) for inner, _, names in os.walk(folder) for name in names)
    return Files(wanted([p.relative_to(folder).as_posix() for p in paths if p.is_file()]), source)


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
