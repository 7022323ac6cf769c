"""What spaCy found in each text, as Parquet shards with one row for each text's key."""

import uuid
from pathlib import Path

import polars as pl

from newsdata.files import replacing

FULL_SHARD = 10_000
MOST_SMALL_SHARDS = 8


class ParseCache:
    """Every write is a whole shard, so a killed build keeps what it had finished.

    One writer at a time: the caller holds the workspace's lock.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._keys: dict[Path, pl.DataFrame] = {}
        for shard in sorted(folder.glob("*.parquet")):
            try:
                self._keys[shard] = pl.read_parquet(shard, columns=["key"], glob=False)
            except pl.exceptions.PolarsError:
                shard.unlink()

    def keys(self) -> pl.DataFrame:
        return pl.concat([pl.DataFrame(schema={"key": pl.String}), *self._keys.values()])

    def add(self, results: pl.DataFrame) -> None:
        shard = self._folder / f"{uuid.uuid4().hex}.parquet"
        with replacing(shard) as draft:
            results.write_parquet(draft)
        self._keys[shard] = results.select("key")

    def read(self) -> pl.DataFrame:
        """All results. Call `keep_only` first: those of other versions may have other columns."""
        if not self._keys:
            from kg_build.parsing import RESULTS

            return RESULTS.to_frame()
        # A build killed while it merged shards leaves some rows twice.
        shards = [pl.read_parquet(shard, glob=False) for shard in self._keys]
        return pl.concat(shards).filter(pl.col("key").is_first_distinct())

    def keep_only(self, keys: pl.Series) -> None:
        """Delete every other text's results, and merge small shards once there are many."""
        wanted = set(keys)
        live = {shard: [key in wanted for key in rows["key"]] for shard, rows in self._keys.items()}
        small = [shard for shard, kept in live.items() if len(kept) < FULL_SHARD]
        untidy = {shard for shard, kept in live.items() if not all(kept)}
        if len(small) > MOST_SMALL_SHARDS:
            untidy.update(small)

        group: dict[Path, list[bool]] = {}
        rows = 0
        for shard in sorted(untidy):
            group[shard] = live[shard]
            rows += sum(live[shard])
            if rows >= FULL_SHARD:
                self._merge(group)
                group, rows = {}, 0
        self._merge(group)

    def _merge(self, live: dict[Path, list[bool]]) -> None:
        parts = [
            pl.read_parquet(s, glob=False).filter(kept) for s, kept in live.items() if any(kept)
        ]
        if parts:
            self.add(pl.concat(parts).filter(pl.col("key").is_first_distinct()))
        for shard in live:
            shard.unlink()
            del self._keys[shard]
