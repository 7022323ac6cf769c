"""Listing the files at a location: a file, a folder, a zip, a URL or standard input."""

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
from newsdata.fetching.urls import FetchError, is_url, mask_path_secrets, without_credentials
from newsdata.readers import limits
from newsdata.readers.formats import SUFFIXES
from newsdata.readers.results import UnreadableError
from newsdata.readers.source import Files, Source, find_nothing, on_disk
from newsdata.readers.tabular.articles import digest

STANDARD_INPUT = "-"

WORKBOOK = "xl/workbook.xml"
# Python cannot limit how much one read of bzip2 or LZMA unpacks, and cannot read Deflate64.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX(/|$))")
# The bits of a zip member's flags that mean encryption.
ENCRYPTED = 0b100_0001
ZIP_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError, OSError, OverflowError)


@contextmanager
def sources_at(location: str | Path) -> Iterator[Files]:
    """The files at a location. Temporary copies are deleted when the block ends."""
    with ExitStack() as stack:
        if is_url(location):
            source = _download(str(location), _temporary_file(stack))
        elif location == STANDARD_INPUT:
            if sys.stdin.isatty():
                raise UnreadableError("is a terminal. Pipe a file into it.")
            source = _copy_pipe(
                sys.stdin.buffer, _temporary_file(stack), display_name(location), "stdin"
            )
        elif not _exists(Path(location)):
            raise UnreadableError("no such file or folder.")
        elif (path := Path(location).expanduser()).is_dir():
            yield _files_in_folder(path)
            return
        elif path.is_file():
            source = on_disk(path.absolute().parent.resolve() / path.name, str(path))
        else:
            pipe = stack.enter_context(path.open("rb"))
            source = _copy_pipe(pipe, _temporary_file(stack), str(path), path.name)
        if source.suffix == ".zip" or (source.suffix not in SUFFIXES and _is_zip(source)):
            source.refuse_error_page("a zip")
            archive = open_zip(stack.enter_context(source.opener()), source.size, limits.ZIP_BYTES)
            if WORKBOOK not in archive.namelist():
                yield _files_in_zip(archive, source)
                return
        yield Files([source.path.name], lambda _: source, named=True)


def display_name(location: str | Path) -> str:
    """A location's name in messages. A mistyped URL is a path here, but may hold a password."""
    if location == STANDARD_INPUT:
        return "standard input"
    if is_url(location):
        return redact_url(str(location))
    if re.search(r":.*@|\?.*=", str(location)) and not _exists(Path(location)):
        return redact_url(str(location).rpartition("@")[2])
    return str(location)


def downloaded_source(file: Path, user_url: str, final_url: str, charset: str | None) -> Source:
    """A downloaded file, named after the user's URL. `final_url` is where redirects ended."""
    parts = urlsplit(without_credentials(user_url, user_url))
    # The path becomes a log's name or a text file's article id. Secrets in it are replaced by
    # digests, so that two URLs that differ only in a secret keep different names.
    segments = unquote(mask_path_secrets(parts.path, lambda secret: digest(secret)[:8])).strip("/")
    path = PurePosixPath("/", parts.hostname or "_", segments or "index")
    source = _temporary_source(file, redact_url(user_url), path)
    return replace(source, url=final_url, user_url=user_url, charset=charset)


def open_zip(file: IO[bytes], size: int, limit: int, kind: str = "a zip") -> zipfile.ZipFile:
    """Open a zip or a workbook, and check that its members are readable and within the limits."""
    try:
        archive = zipfile.ZipFile(file)
    except ZIP_ERRORS:
        raise UnreadableError(f"is not {kind}, or is cut off. Get it again.") from None
    members = archive.infolist()
    # zipfile reads no further than the size that a member declares.
    limits.check_size(sum(member.file_size for member in members), size, limit)
    if any(member.flag_bits & ENCRYPTED for member in members):
        raise UnreadableError("needs a password. Unpack it, and ingest the folder.")
    if any(member.compress_type not in ZIP_METHODS for member in members):
        raise UnreadableError("is not packed with Deflate. Unpack it, and ingest the folder.")
    return archive


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except ZIP_ERRORS:
        raise UnreadableError("cannot be read: the zip is damaged. Get it again.") from None


def _files_in_folder(folder: Path) -> Files:
    root = PurePosixPath(folder.resolve().as_posix())

    def source(name: str) -> Source:
        path, relative = folder / name, PurePosixPath(name)
        return replace(on_disk(path, str(path)), path=root / relative, relative=relative)

    # `Path.rglob` would keep every path in memory.
    paths = (Path(inner, name) for inner, _, names in os.walk(folder) for name in names)
    relative = [path.relative_to(folder).as_posix() for path in paths if path.is_file()]
    return Files(_paths_to_read(relative), source)


def _files_in_zip(archive: zipfile.ZipFile, outer: Source) -> Files:
    files = (member for member in archive.infolist() if not member.is_dir())
    members = {str(PurePosixPath(member.filename.lstrip("/"))): member for member in files}
    members = {name: members[name] for name in _paths_to_read(list(members))}
    # A zip that holds just one folder is read like that folder.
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


def _paths_to_read(paths: list[str]) -> list[str]:
    """The paths in order, without hidden files, Excel's lock files and saved pages' resources."""
    pages = (path.rpartition(".") for path in paths)
    beside = {f"{stem}_files" for stem, _, suffix in pages if suffix.lower() in ("html", "htm")}
    kept = [
        path
        for path in paths
        if not HIDDEN.search(path)
        and not any(path[: slash.start()] in beside for slash in re.finditer("/", path))
    ]
    return sorted(kept, key=lambda path: path.replace("/", "\0"))


def _download(url: str, file: Path) -> Source:
    from newsdata.fetching.client import Client

    try:
        with file.open("wb") as into:
            response = Client(robot=False).get(url, into, limits.FILE_BYTES)
    except FetchError as error:
        raise UnreadableError(str(error)) from None
    return downloaded_source(file, url, response.url, response.headers.get_content_charset())


def _copy_pipe(stream: IO[bytes], file: Path, name: str, stem: str) -> Source:
    """Copy a pipe to a file, since readers go through their input more than once."""
    with file.open("wb") as copy:
        while chunk := stream.read(limits.MIB):
            copy.write(chunk)
            limits.check_size(copy.tell(), copy.tell(), limits.FILE_BYTES)
    return _temporary_source(file, name, PurePosixPath("/", stem, stem))


def _temporary_source(file: Path, name: str, path: PurePosixPath) -> Source:
    """A temporary copy that has the path of its original, and no files beside it."""
    return replace(
        on_disk(file, name), path=path, relative=PurePosixPath(path.name), find=find_nothing
    )


def _is_zip(source: Source) -> bool:
    with source.opener() as file:
        return file.read(4) == b"PK\x03\x04"


def _temporary_file(stack: ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="newskg-"))) / "input"


def _exists(path: Path) -> bool:
    try:
        return path.expanduser().exists()
    except (OSError, RuntimeError):
        return False
