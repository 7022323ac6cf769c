"""Batches of rows that wait on disk, so that a file of any length is checked in bounded memory."""

import weakref
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import polars as pl

# A batch ends at whichever comes first: clicks are short, and articles long.
BATCH_ROWS = 50_000
BATCH_CHARACTERS = 16_000_000
IN_MEMORY_BYTES = 16 * 2**20


class Spool:
    """Its file has no name, so a killed command leaves nothing behind."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._ends = [0]
        weakref.finalize(self, self._file.close)

    def add(self, batch: pl.DataFrame) -> None:
        self._file.seek(self._ends[-1])
        self._file.write(batch.write_ipc(None, compression="lz4").getvalue())
        self._ends.append(self._file.tell())

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for start, end in zip(self._ends, self._ends[1:], strict=False):
            self._file.seek(start)
            yield pl.read_ipc(self._file.read(end - start))
