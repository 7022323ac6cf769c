"""The files behind a path: itself, or what a folder or a zip holds."""

import codecs
import gzip
import io
import os
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from newsdata.readers.results import UnreadableError

MAX_ZIP_BYTES = 32 * 2**30
MAX_LINE_CHARACTERS = 20_000_000


@dataclass(frozen=True)
class Source:
    """One file, wherever it lies."""

    name: str
    """What messages call it."""
    path: PurePosixPath
    """Its absolute path, in which a zip counts as a folder."""
    relative: PurePosixPath
    """Its path below the folder or zip that the user named."""
    opener: Callable[[], IO[bytes]]
    archive: Mapping[PurePosixPath, "Source"] | None = field(default=None, repr=False)
    """The files of the zip that holds it."""

    def near(self, name: str) -> "Source | None":
        """The file at a path from this one's folder, if there is one."""
        path = PurePosixPath(posixpath.normpath(self.path.parent / name))
        if self.archive is not None:
            return self.archive.get(path)
        shown = Path(os.path.normpath(Path(self.name).parent / name))
        return _on_disk(Path(path), str(shown)) if Path(path).is_file() else None

    @property
    def plain_name(self) -> PurePosixPath:
        """The file's name without `.gz`."""
        return PurePosixPath(self.path.stem if self._gzipped else self.path.name)

    @property
    def suffix(self) -> str:
        return self.plain_name.suffix.lower()

    @property
    def _gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @contextmanager
    def open(self) -> Iterator[IO[bytes] | gzip.GzipFile]:
        try:
            with self.opener() as file:
                yield gzip.GzipFile(fileobj=file) if self._gzipped else file
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            raise UnreadableError(f"cannot be read: {error}.") from None

    def lines(self, encoding: str) -> Iterator[str]:
        """The decoded lines, each ending in a plain newline if in any."""
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        try:
            with self.open() as file, io.TextIOWrapper(file, encoding=codec) as text:
                while line := text.readline(MAX_LINE_CHARACTERS):
                    if len(line) == MAX_LINE_CHARACTERS:
                        limit = f"{MAX_LINE_CHARACTERS:,}"
                        raise UnreadableError(f"has a line past the limit of {limit} characters.")
                    yield line
        except UnicodeError:
            raise UnreadableError(
                f"is not {encoding} text. Name its encoding with --encoding, "
                "such as cp1252 or utf-16."
            ) from None


@contextmanager
def sources_at(path: Path) -> Iterator[list[Source]]:
    """The files at a path, in order. Hidden ones inside a folder or zip are left out."""
    absolute = PurePosixPath(path.absolute().parent.resolve().as_posix()) / path.name
    if path.is_dir():
        yield _in_folder(path)
    elif not path.exists():
        if path.parts[:1] in (("http:",), ("https:",)):
            raise UnreadableError("is a URL. Download it, and ingest the file.")
        raise UnreadableError("no such file or folder.")
    elif path.suffix.lower() == ".zip":
        with _open_zip(path) as archive:
            yield _in_zip(archive, path, absolute.with_suffix(""))
    else:
        yield [_on_disk(Path(absolute), str(path))]


def _on_disk(path: Path, name: str) -> Source:
    absolute = PurePosixPath(path.as_posix())
    return Source(name, absolute, PurePosixPath(path.name), partial(_open_file, path))


def _in_folder(folder: Path) -> list[Source]:
    root = PurePosixPath(folder.resolve().as_posix())
    found = []
    for path in sorted(folder.rglob("*")):
        relative = PurePosixPath(path.relative_to(folder).as_posix())
        if path.is_file() and not _hidden(relative):
            found.append(Source(str(path), root / relative, relative, partial(_open_file, path)))
    return found


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        with path.open("rb") as file:
            start = file.read(200).lstrip()
        if start.startswith(b"<"):
            cause = f"is an XML or HTML page, not a zip: it begins {repr(start[:100])[1:]}"
        else:
            cause = "is not a zip, or is cut off"
        raise UnreadableError(f"{cause}. Download it again.") from None


def _in_zip(archive: zipfile.ZipFile, path: Path, root: PurePosixPath) -> list[Source]:
    members = [(PurePosixPath(m.filename.lstrip("/")), m) for m in archive.infolist()]
    members = [(name, m) for name, m in members if not m.is_dir() and not _hidden(name)]
    if sum(member.file_size for _, member in members) > MAX_ZIP_BYTES:
        raise UnreadableError(f"unpacks to more than the limit of {MAX_ZIP_BYTES >> 30} GiB.")
    if any(member.flag_bits & 1 for _, member in members):
        raise UnreadableError("needs a password. Unpack it, and ingest the folder.")
    # A zip of one folder reads as that folder does.
    tops = {name.parts[0] if len(name.parts) > 1 else "" for name, _ in members}
    top = tops.pop() if len(tops) == 1 else ""
    files: dict[PurePosixPath, Source] = {}
    for name, member in sorted(members, key=lambda pair: pair[0].parts):
        opener = partial(archive.open, member)
        files[root / name] = Source(
            f"{path}/{name}", root / name, name.relative_to(top), opener, files
        )
    return list(files.values())


def _hidden(path: PurePosixPath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
