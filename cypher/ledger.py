"""The keys and digests that a load left in a store, kept on disk so that the next need not ask.

The ledger is a cache. It names the load that it describes, and is ignored once another has written.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from newsdata.files import current_version, new_version

HELD_NODES = pl.Schema({"_key": pl.String(), "_digest": pl.Int64()})
HELD_EDGES = pl.Schema(
    {"source": pl.String(), "target": pl.String(), "predicate": pl.String(), "_digest": pl.Int64()}
)
WRITER = "writer"


def held_columns(kind: str | None) -> pl.Schema:
    """Here and below, `kind` is a type of edge, or None for the nodes."""
    return HELD_EDGES if kind else HELD_NODES


class Pages:
    """A folder of Parquet files with keys and digests, each file of one kind."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, kind: str | None, rows: pl.DataFrame) -> None:
        if len(rows):
            self.folder.mkdir(exist_ok=True)
            name = f"{kind or 'nodes'}.{len(self.files(kind)):05}.parquet"
            rows.select(*held_columns(kind)).write_parquet(self.folder / name, compression="lz4")

    def files(self, kind: str | None) -> list[Path]:
        return sorted(self.folder.glob(f"{kind or 'nodes'}.*.parquet"))


class Held:
    """What a store holds of one kind. It takes 30 bytes a row, since the keys stay on disk."""

    def __init__(self, kind: str | None, files: list[Path]) -> None:
        self._files, self._columns = files, held_columns(kind)
        pages = (page.select(self._identity(), "_digest") for page in self._pages())
        none = self._columns.to_frame().select(self._identity(), "_digest")
        self._rows = pl.concat([none, *pages]).with_row_index("place").sort("identity").rechunk()
        self._asked_for = np.zeros(len(self._rows), dtype=bool)
        # A user's copy of our edge has its digest, so deleting the copy would delete both.
        copies = self._rows.filter(pl.col("identity") == pl.col("identity").shift())
        self._asked_for[copies["place"].to_numpy()] = True

    def __len__(self) -> int:
        return len(self._rows)

    def digests_of(self, rows: pl.DataFrame) -> pl.Series:
        """For each row, the digest that the store has under its key, or null."""
        if not len(self):
            return pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
        identities = rows.select(self._identity()).to_series()
        places = self._rows["identity"].search_sorted(identities, "left")
        nearest = self._rows[places.clip(upper_bound=len(self) - 1)]
        found = nearest["identity"] == identities
        self._asked_for[nearest["place"].filter(found).to_numpy()] = True
        return nearest["_digest"].set(~found, None)

    def others(self) -> Iterator[pl.DataFrame]:
        """The rows that `digests_of` was never asked for."""
        if self._asked_for.all():
            return
        start = 0
        for page in self._pages():
            yield page.filter(~self._asked_for[start : start + len(page)])
            start += len(page)

    def _pages(self) -> Iterable[pl.DataFrame]:
        return (pl.read_parquet(file, glob=False) for file in self._files)

    def _identity(self) -> pl.Expr:
        # Two of a million articles' edges would share a 64-bit hash in one archive of 100,000.
        key = pl.struct(self._columns.names()[:-1])
        high, low = (key.hash(seed).cast(pl.UInt128) for seed in (1, 2))
        return (high * 2**64 + low).alias("identity")


class Ledger:
    """The pages of the last load, if they can be trusted, and those of this one."""

    def __init__(self, last: Pages | None, draft: Path) -> None:
        self.last = last
        self.next = Pages(draft)
        self.read_back = Pages(draft / "read back")

    def close(self, writer: str | None) -> None:
        shutil.rmtree(self.read_back.folder, ignore_errors=True)
        (self.next.folder / WRITER).write_text(str(writer), encoding="utf-8")


@contextmanager
def open_ledger(folder: Path, writer: str | None) -> Iterator[Ledger]:
    """The ledger of a store that `writer` changed last. The caller holds the store's lock."""
    last = current_version(folder)
    if last and not ((last / WRITER).is_file() and (last / WRITER).read_text("utf-8") == writer):
        last = None
    with new_version(folder) as draft:
        yield Ledger(Pages(last) if last else None, draft)
