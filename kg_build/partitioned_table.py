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
    """Rows in numbered partitions ("parts"). Each keeps the order in which its rows were added.

    The first stays in memory, so a small table never goes to the disk.
    """

    def __init__(self, folder: Path, count: int = 1) -> None:
        self.folder, self.count = folder, count
        self._spool = Spool(folder)
        self._pieces: dict[int, list[int]] = defaultdict(list)
        self._first: list[pl.DataFrame] = []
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
        if number == 0:
            self._first += [rows] if rows.height else []
        elif rows.height:
            # In Arrow's newer string layout, a slice can carry the buffers of the whole column.
            with room_for(self.folder):
                self._pieces[number].append(self._spool.add(rows, pl.CompatLevel.oldest()))

    def scatter(self, rows: pl.DataFrame) -> None:
        """Add each row to the part that its column `part` names."""
        if self.count == 1 and not rows["part"].max():
            self.add(0, rows.drop("part"))
            return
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
            pieces += [piece.select(own) for piece in self._first if number == 0]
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
def writing_parquet(
    path: Path, kept: pl.LazyFrame | None = None, order: pl.Expr | None = None
) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield the function that adds rows to a Parquet file. Call it at least once.

    If there are `kept` rows, sorted by `order`, the added ones are merged into them.
    """
    with TemporaryDirectory(dir=path.parent) as folder:
        pieces: list[pl.LazyFrame] = []

        def add(rows: pl.DataFrame) -> None:
            if pieces:
                piece = Path(folder, str(len(pieces)))
                rows.write_parquet(piece, compression="lz4", row_group_size=ROW_GROUP)
                pieces.append(pl.scan_parquet(piece, glob=False))
            else:
                pieces.append(rows.lazy())

        yield add
        rows = pl.concat(pieces)
        if kept is not None:
            added = rows.with_columns(_order=order).sort("_order", maintain_order=True)
            rows = kept.with_columns(_order=order).merge_sorted(added, "_order").drop("_order")
        write_table(rows, path)


def write_table(rows: pl.LazyFrame, path: Path) -> None:
    # Every build writes all tables again, so speed counts for more than size.
    rows.sink_parquet(path, compression="lz4", row_group_size=ROW_GROUP)
