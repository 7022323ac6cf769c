"""A table that is too large for memory, kept on disk in partitions that each fit in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from newsdata.files import room_for
from newsdata.spool import Spool

ROW_GROUP = 100_000


class PartitionedTable:
    """Rows in numbered partitions ("parts"). Each keeps the order in which its rows were added."""

    def __init__(self, folder: Path, count: int = 1) -> None:
        self.folder, self.count = folder, count
        self._spool = Spool(folder)
        self._pieces: dict[int, list[int]] = defaultdict(list)
        self._empty = pl.DataFrame()
        self._base: PartitionedTable | None = None

    @property
    def columns(self) -> list[str]:
        base = self._base.columns if self._base else []
        return list(dict.fromkeys([*base, *self._empty.columns]))

    def another(self) -> "PartitionedTable":
        """An empty table with as many parts."""
        return PartitionedTable(self.folder, self.count)

    def add(self, number: int, rows: pl.DataFrame) -> None:
        self._empty, self.count = pl.DataFrame(schema=rows.schema), max(self.count, number + 1)
        if rows.height:
            # In Arrow's newer string layout, a slice can carry the buffers of the whole column.
            with room_for(self.folder):
                self._pieces[number].append(self._spool.add(rows, pl.CompatLevel.oldest()))

    def scatter(self, rows: pl.DataFrame) -> None:
        """Add each row to the part that its column `part` names."""
        self.add(0, rows.drop("part").clear())
        for (number,), piece in rows.partition_by("part", as_dict=True, include_key=False).items():
            self.add(number, piece)

    def with_columns(self, parts: Iterable[pl.DataFrame]) -> "PartitionedTable":
        """The table with more columns, given part by part. Its own are shared, not copied."""
        wider = self.another()
        wider._base = self
        for number, columns in enumerate(parts):
            wider.add(number, columns)
        return wider

    def read(self, number: int, columns: Sequence[str] = ()) -> pl.DataFrame:
        """One part, with these columns or all."""
        columns = columns or self.columns
        found: dict[str, pl.Series] = {}
        if own := [name for name in self._empty.columns if name in columns]:
            pieces = [self._spool.read(piece, own) for piece in self._pieces[number]]
            found = pl.concat(pieces or [self._empty], rechunk=True).to_dict()
        if self._base and (others := [name for name in columns if name not in own]):
            found |= self._base.read(number, others).to_dict()
        return pl.DataFrame([found[name] for name in columns])

    def each(self, *columns: str) -> Iterator[pl.DataFrame]:
        return (self.read(number, columns) for number in range(self.count))

    def whole(self, *columns: str) -> pl.DataFrame:
        return pl.concat(self.each(*columns))

    def by_digest(self, digest: pl.Expr) -> pl.Expr:
        """The `part` for a hexadecimal digest, by range: lower digests go to earlier parts."""
        return (digest.str.head(4).str.to_integer(base=16) * self.count // 16**4).alias("part")


@contextmanager
def writing_parquet(path: Path) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield the function that adds rows to a Parquet file. Call it at least once."""
    with TemporaryDirectory(dir=path.parent) as folder:
        pieces: list[Path] = []

        def add(rows: pl.DataFrame) -> None:
            pieces.append(Path(folder, str(len(pieces))))
            rows.write_parquet(pieces[-1], compression="lz4", row_group_size=ROW_GROUP)

        yield add
        pl.scan_parquet(pieces, glob=False).sink_parquet(path, row_group_size=ROW_GROUP)
