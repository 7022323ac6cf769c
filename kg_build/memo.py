"""Memoisation between builds: intermediate results, kept with the graph's tables.

A step names each unit of its work by a digest of the unit's inputs, and does only the units that
the last build did not. A whole build is the same code with an empty memo, so both give the same
tables. Each build writes a new memo with only what it used, so nothing of a removed article stays.
"""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kg_build.partitioned_table import writing_parquet

# The memo's folder inside a build's. Backups leave hidden files out.
FOLDER = ".memo"


def digest_of(*columns: str | pl.Expr) -> pl.Expr:
    """A 64-bit digest of each row. The sum of several is a digest of their rows in any order.

    Digests differ between versions of polars, so a memo is used only by the one that wrote it.
    """
    # The second hash mixes the bits, or else two rows that swap a value could keep their sum.
    return pl.struct(columns).hash().hash()


def map_distinct(rows: pl.DataFrame, function: Callable[..., Any], dtype: Any) -> pl.Series:
    """`function(*row)` for each row. It is called once for equal rows."""
    values = list(map(cache(function), *(column.to_list() for column in rows)))
    return pl.Series(values, dtype=dtype)


class Memo:
    """Reads the tables that the last build kept, and writes those for the next."""

    def __init__(self, old: Path | None = None, new: Path | None = None) -> None:
        """Without `old`, nothing is known. Without `new`, nothing is kept."""
        self.old, self.new = old, new

    def scan(self, name: str, empty: pl.DataFrame) -> pl.LazyFrame:
        """A table that the last build kept, or `empty` if it kept none."""
        return self.scan_together({name: empty})[0]

    def scan_together(self, empty: dict[str, pl.DataFrame]) -> list[pl.LazyFrame]:
        """The same for tables that make sense only together. Reading fails if only some exist."""
        paths = [self.old / f"{name}.parquet" for name in empty] if self.old else []
        if not any(map(Path.exists, paths)):
            return [table.lazy() for table in empty.values()]
        return [pl.scan_parquet(path, glob=False) for path in paths]

    def keep(self, name: str, table: pl.DataFrame) -> None:
        if self.new is not None:
            table.write_parquet(self.new / f"{name}.parquet", compression="lz4", statistics=False)

    def keep_parts(self, name: str, parts: Iterable[pl.DataFrame]) -> None:
        if self.new is not None:
            with writing_parquet(self.new / f"{name}.parquet") as add:
                for part in parts:
                    add(part)

    def values(
        self, name: str, digests: pl.Series, work: Callable[[pl.Series], pl.Series], dtype: Any
    ) -> pl.Series:
        """The value for each digest. `work` is given the positions of those that are not known."""
        if digests.is_empty():
            return pl.Series(dtype=dtype)
        asked = digests.to_frame("digest").with_row_index()
        empty = pl.DataFrame(schema={"digest": pl.UInt64, "value": dtype})
        known = self.scan(name, empty).collect()
        numbers = known.select("digest").with_row_index("number")
        asked = asked.join(numbers, on="digest", how="left", maintain_order="left")
        missing = asked.filter(pl.col("number").is_null())
        _, firsts, places = np.unique(missing["digest"], return_index=True, return_inverse=True)
        new = missing[firsts].select("digest", value=work(missing["index"][firsts]).cast(dtype))
        found = asked["number"].scatter(missing["index"], len(known) + places)
        every = pl.concat([known, new], rechunk=True)
        used = np.zeros(len(every), bool)
        used[found.to_numpy()] = True
        self.keep(name, every.filter(used))
        return every["value"].gather(found)

    def map(
        self, name: str, rows: pl.DataFrame, function: Callable[..., Any], dtype: Any
    ) -> pl.Series:
        """`function(*row)` for each row. It must depend on nothing else."""

        def work(positions: pl.Series) -> pl.Series:
            return pl.Series([function(*row) for row in rows[positions].iter_rows()], dtype=dtype)

        return self.values(name, rows.select(digest_of(pl.all())).to_series(), work, dtype)

    def by_group(
        self, name: str, rows: pl.DataFrame, key: str, work: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> pl.DataFrame:
        """`work(rows)`, in any order, run only on the groups of rows that have changed.

        Its result has the column `key` too, and depends only on the rows with the same value there.
        """
        digests = rows.select(key, digest=digest_of(pl.all())).group_by(key).sum()
        empty = {f"{name}_digests": digests.select("digest").clear(), name: pl.DataFrame()}
        before, results = pl.collect_all(self.scan_together(empty))
        changed = digests.join(before, on="digest", how="anti")
        new = work(rows.join(changed, on=key, how="semi", maintain_order="left"))
        same = digests.join(before, on="digest", how="semi")
        results = pl.concat([results.join(same, key, "semi"), new]) if same.height else new
        self.keep(f"{name}_digests", digests.select("digest"))
        self.keep(name, results)
        return results
