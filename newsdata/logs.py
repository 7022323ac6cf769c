"""A workspace's imported logs and entity vectors, as Parquet files."""

import re
from pathlib import Path

import polars as pl

from newsdata.catalogue import Changes
from newsdata.errors import NewskgError, unknown
from newsdata.files import replacing
from newsdata.tables import VECTORS, Log

LOG_NAME = re.compile(r"[^./\\\x00][^/\\\x00]{0,199}")


class Logs:
    """One file for each log. Writers hold the workspace's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.parquet"))

    def read(self, name: str) -> Log:
        if name not in self.names():
            raise unknown("log", name, self.names())
        table = pl.read_parquet(self._path(name), glob=False)
        return Log(name, impressions=table) if "shown" in table else Log(name, clicks=table)

    def all(self) -> list[Log]:
        return [self.read(name) for name in self.names()]

    def size(self, name: str) -> tuple[str, int]:
        """Whether a log holds `impressions` or `clicks`, and how many."""
        table = pl.scan_parquet(self._path(name), glob=False)
        kind = "impressions" if "shown" in table.collect_schema() else "clicks"
        return kind, table.select(pl.len()).collect().item()

    def version(self) -> list[tuple[str, tuple[str, int]]]:
        """Changes whenever a log is added or grows."""
        return [(name, self.size(name)) for name in self.names()]

    def add(self, log: Log) -> Changes:
        """Add to the log of that name what it lacks. An impression seen again is corrected."""
        if not LOG_NAME.fullmatch(log.name):
            raise NewskgError(f"'{log.name}' cannot name a log. Choose a plain name with --log.")
        new = log.clicks if log.impressions.is_empty() else log.impressions
        if new.is_empty():
            return Changes()
        path = self._path(log.name)
        old = pl.read_parquet(path, glob=False) if path.exists() else new.clear()
        if old.columns != new.columns or _ids_clash(old, new):
            raise NewskgError(
                f"This workspace already has another log named '{log.name}'. "
                "Give this one its own name with --log NAME."
            )
        return _merge(path, old, new, ["impression_id"] if "shown" in new else new.columns)

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"


def read_vectors(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False) if path.exists() else VECTORS.to_frame()


def add_vectors(path: Path, vectors: pl.DataFrame) -> Changes:
    old = read_vectors(path)
    widths = pl.concat([old.head(1), vectors.head(1)])["vector"].list.len().unique().sort()
    if len(widths) > 1:
        raise NewskgError(
            f"Vectors of {widths[0]} and of {widths[1]} numbers cannot share a workspace. "
            f"Delete {path} to replace the stored ones."
        )
    return _merge(path, old, vectors, ["qid"])


def _ids_clash(old: pl.DataFrame, new: pl.DataFrame) -> bool:
    """Whether one impression id stands for two impressions, as in MIND's small and large sets."""
    if "shown" not in new:
        return False
    columns = "impression_id", "user_id", "time"
    both = pl.concat([old.select(columns), new.select(columns)]).unique()
    return both["impression_id"].is_duplicated().any()


def _merge(path: Path, old: pl.DataFrame, new: pl.DataFrame, key: list[str]) -> Changes:
    both = pl.concat([old, new]).with_row_index("row")
    # A corrected row keeps the place of the one that it corrects.
    kept = both.group_by(key).agg(place=pl.col("row").min(), row=pl.col("row").max()).sort("place")
    merged = both[kept["row"]].drop("row")
    updated = int((merged.head(old.height).hash_rows() != old.hash_rows()).sum())
    added = merged.height - old.height
    if added or updated:
        with replacing(path) as draft:
            merged.write_parquet(draft)
    return Changes(added, updated, new.height - added - updated)
