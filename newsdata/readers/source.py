"""One input file, and the ways to open it: as bytes, text, lines or Parquet.

The file may be on disk, in a zip or downloaded, and may be gzipped. Readers need not know which.
"""

import codecs
import gzip
import io
import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO

import polars as pl

from newsdata.fetching.secrets import Secrets
from newsdata.readers import limits
from newsdata.readers.results import Part, ReadOptions, UnreadableError

GZIP = b"\x1f\x8b"
OPENING_BYTES = 2**16
MARKUP = re.compile(r"<(?:\?xml|!doctype|!--|html|head|body|error)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    name: str
    """The file's name in messages."""
    path: PurePosixPath
    """Its absolute path, in which a zip counts as a folder."""
    relative: PurePosixPath
    """Its path below the folder or zip that the user named."""
    opener: Callable[[], IO[bytes]]
    size: int
    packed_size: int | None = None
    """Its compressed size, if it is in a zip."""
    find: Callable[[PurePosixPath], "Source | None"] | None = field(default=None, repr=False)
    """Finds another file in the same zip by its path. None means: look on disk."""
    url: str | None = field(default=None, repr=False)
    """The URL that it was downloaded from, after redirects. This may hold a password."""
    user_url: str = field(default="", repr=False)
    """The URL as the user gave it. The document's links may repeat secrets from this URL."""
    charset: str | None = None
    """The encoding that its server declared."""

    def sibling(self, name: str) -> "Source | None":
        """The file at a path relative to this file's folder, if there is one."""
        path = PurePosixPath(posixpath.normpath(self.path.parent / name))
        if self.find:
            return self.find(path)
        shown = Path(os.path.normpath(Path(self.name).parent / name))
        return on_disk(Path(path), str(shown)) if Path(path).is_file() else None

    @cached_property
    def plain_name(self) -> PurePosixPath:
        """The file's name without `.gz`."""
        packed = self.path.suffix.lower() == ".gz"
        return PurePosixPath(self.path.stem if packed else self.path.name)

    @property
    def suffix(self) -> str:
        return self.plain_name.suffix.lower()

    @cached_property
    def opening(self) -> str:
        """The start of the file, decoded just well enough to detect its format in any encoding."""
        with self.open() as file:
            start = file.read(OPENING_BYTES)
        return start.replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff \t\r\n")

    @contextmanager
    def open(self) -> Iterator[IO[bytes] | gzip.GzipFile]:
        # Detect gzip by content, since browsers and servers may unpack a file and keep its name.
        with self._raw() as (file, packed):
            yield gzip.GzipFile(fileobj=file) if packed else file

    def check_size(self, limit: int) -> None:
        """Refuse a file that is too large, before parsing. Gzip is unpacked to measure it."""
        with self._raw() as (file, packed):
            if not packed:
                limits.check_size(self.size, self.packed_size or self.size, limit)
                return
            size, unpacked = 0, gzip.GzipFile(fileobj=file)
            while chunk := unpacked.read(limits.MIB):
                size += len(chunk)
                limits.check_size(size, min(file.tell(), self.packed_size or self.size), limit)

    def whole(self, limit: int) -> bytes:
        self.check_size(limit)
        with self.open() as file:
            return file.read()

    def with_content(self, data: bytes) -> "Source":
        """A copy that holds these bytes in memory, so that it can be sent to another process."""
        opener = partial(io.BytesIO, data)
        return replace(self, opener=opener, size=len(data), packed_size=None, find=find_nothing)

    def charset_override(self, encoding: str) -> str | None:
        """The encoding that overrules a document's own: the user's, or else the server's."""
        return self.charset if codecs.lookup(encoding).name == "utf-8" else encoding

    def refuse_error_page(self, expected: str) -> None:
        """Refuse an error page that a server sent in place of the file."""
        if MARKUP.match(self.opening):
            start = " ".join(Secrets(self.user_url, self.url).quoted(self.opening)[:150].split())
            raise UnreadableError(
                f"is an XML or HTML page, not {expected}: it begins {start!r}. "
                "Check that its address needs no log-in, and download it again."
            )

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        try:
            with self.open() as file, io.TextIOWrapper(file, encoding=codec) as text:
                yield text
        except UnicodeError:
            raise encoding_error(encoding) from None

    def lines(self, encoding: str) -> Iterator[str]:
        """The decoded lines. Every kind of line ending becomes a plain newline."""
        with self.text(encoding) as text:
            while line := text.readline(limits.LINE_CHARACTERS):
                if len(line) == limits.LINE_CHARACTERS:
                    limit = f"{limits.LINE_CHARACTERS:,}"
                    raise UnreadableError(f"has a line past the limit of {limit} characters.")
                yield line

    def parquet_columns(self) -> dict[str, pl.DataType]:
        with self._parquet() as table:
            return dict(table.collect_schema())

    @contextmanager
    def scan_parquet(self) -> Iterator[pl.LazyFrame]:
        with self._parquet() as table:
            # A few bytes of Parquet can declare a billion equal rows. Each takes 8 bytes or more.
            rows = table.select(pl.len()).collect().item()
            limits.check_size(8 * rows, self.size, limits.FILE_BYTES)
            yield table

    @contextmanager
    def _parquet(self) -> Iterator[pl.LazyFrame]:
        """polars reads a plain file in place. A compressed one is read into memory first."""
        self.check_size(limits.FILE_BYTES)
        try:
            with self.open() as file:
                yield pl.scan_parquet(file if isinstance(file, io.BufferedReader) else file.read())
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise UnreadableError("is not a Parquet file, or is cut off.") from None

    @contextmanager
    def _raw(self) -> Iterator[tuple[IO[bytes], bool]]:
        try:
            with self.opener() as file:
                packed = file.read(len(GZIP)) == GZIP
                file.seek(0)
                yield file, packed
        except EOFError:
            raise UnreadableError("cannot be read: it is cut off. Get it again.") from None
        except (OSError, zlib.error, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or error
            raise UnreadableError(f"cannot be read: {cause}.") from None


# What each format implements.
Reader = Callable[[Source, ReadOptions], Iterator[Part]]


@dataclass(frozen=True)
class Files:
    """The files at one location. There may be millions, so each `Source` is made on demand."""

    names: list[str]
    source: Callable[[str], Source]
    named: bool = False
    """Whether the user named this single file, and not a folder or a zip."""


def on_disk(path: Path, name: str) -> Source:
    absolute, opener = PurePosixPath(path.as_posix()), partial(_open_file, path)
    return Source(name, absolute, PurePosixPath(path.name), opener, path.stat().st_size)


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def find_nothing(path: PurePosixPath) -> None:
    """The `find` of a temporary copy, which has no files beside it."""


def encoding_error(encoding: str) -> UnreadableError:
    return UnreadableError(
        f"is not {encoding} text. Name its encoding with --encoding, such as cp1252 or utf-16."
    )


def is_valid_unicode(text: str) -> bool:
    """False for lone surrogates. JSON and file names may hold them, but they cannot be stored."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
