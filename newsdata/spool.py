"""Batches of rows spilled to a temporary file, so that a table of any length fits in memory."""

import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import polars as pl

# A batch ends at whichever limit it reaches first. Clicks are short, and articles are long.
BATCH_ROWS = 50_000
BATCH_CHARACTERS = 16_000_000
IN_MEMORY_BYTES = 16 * 2**20


class Spool:
    """A list of batches. The file has no name, so a killed command leaves nothing behind."""

    def __init__(self, folder: Path | None = None) -> None:
        """`folder` is where to put the file. The default is the system's temporary folder."""
        place = str(folder) if folder else None
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=place)  # noqa: SIM115
        self._ends = [0]
        weakref.finalize(self, _discard, self._file)

    def add(self, batch: pl.DataFrame, compat_level: pl.CompatLevel | None = None) -> int:
        """Returns the batch's number."""
        self._file.seek(self._ends[-1])
        self._file.write(
            batch.write_ipc(None, compression="lz4", compat_level=compat_level).getbuffer()
        )
        self._file.flush()
        self._ends.append(self._file.tell())
        return len(self) - 1

    def read(self, number: int, columns: list[str] | None = None) -> pl.DataFrame:
        start, end = self._ends[number : number + 2]
        self._file.seek(start)
        return pl.read_ipc(self._file.read(end - start), columns=columns)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(self.read, range(len(self)))


def _discard(file: IO[bytes]) -> None:
    # On a full disk, closing fails just as the last write did. That error was already reported.
    with suppress(OSError):
        file.close()
