"""Finding the rows in which a build's tables differ from those that the store last loaded.

A load's manifest keeps its tables, as hard links, and a hash of each row. The next load hashes its
own rows in one pass, and reads only those old rows whose hashes it no longer has.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from kg_build.tables import TABLE_NAMES, GraphTables, scan_table, table_path
from kg_build.versions import graph_version

SLICE_ROWS = 250_000
# A larger change is not held in memory. The load then compares all rows with the store's.
MAX_CHANGED_ROWS = 2_000_000
HASH = "_hash"

Tables = dict[str, pl.LazyFrame]
# For some tables, further columns that depend on other rows, in the order of the table's rows.
Derived = Mapping[str, pl.DataFrame]


def scanned(graph: GraphTables | Path) -> Tables:
    if isinstance(graph, Path):
        return {name: scan_table(graph, name) for name in TABLE_NAMES}
    return {name: getattr(graph, name).lazy() for name in TABLE_NAMES}


def widened(tables: Tables, derived: Derived) -> Tables:
    return tables | {
        name: pl.concat([tables[name], columns.lazy()], how="horizontal")
        for name, columns in derived.items()
    }


def length(table: pl.LazyFrame) -> int:
    return table.select(pl.len()).collect().item()


def slices(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """At least one slice: even an empty one tells the store our labels and properties."""
    for start in range(0, length(table) or 1, SLICE_ROWS):
        yield table.slice(start, SLICE_ROWS).collect()


def loaded_tables(manifest: Path) -> tuple[Tables, dict[str, pl.DataFrame]] | None:
    """A manifest's tables, and for each its rows' hashes and derived columns.

    None if it lacks them, as the manifest of another release does.
    """
    try:
        notes = {name: pl.read_parquet(_notes(manifest, name), glob=False) for name in TABLE_NAMES}
        return scanned(manifest), notes
    except (OSError, pl.exceptions.PolarsError):
        return None


def record_changes(
    graph: GraphTables | Path, derived: Derived, last: Path | None, manifest: Path
) -> tuple[Tables, Tables] | None:
    """Fill a new manifest. Return the rows that the `last` one lacks, and those that only it has.

    A changed row is in both. The result is None if the changes are unknown, or too many.
    """
    _keep_tables(graph, manifest)
    old_tables, old_notes = (loaded_tables(last) if last else None) or ({}, {})
    added, removed, room = {}, {}, MAX_CHANGED_ROWS if old_tables else -1
    for name, table in widened(scanned(graph), derived).items():
        old = np.sort(old_notes[name][HASH].to_numpy()) if room >= 0 else None
        hashes, new_rows = [], []
        for rows in slices(table):
            hashes.append(rows.hash_rows(seed=0))
            if old is not None and room >= 0:
                new_rows.append(rows.filter(_absent(hashes[-1], old)))
                room -= len(new_rows[-1])
        new = pl.concat(hashes).alias(HASH)
        notes = derived[name].with_columns(new) if name in derived else new.to_frame()
        notes.write_parquet(_notes(manifest, name), compression="uncompressed", statistics=False)
        if room < 0:
            continue
        is_gone = _absent(old_notes[name][HASH], np.sort(new.to_numpy()))
        room -= int(is_gone.sum())
        gone = _old_rows(old_tables[name], old_notes[name], is_gone) if room >= 0 else None
        if gone is None:
            room = -1
        else:
            added[name], removed[name] = pl.concat(new_rows).lazy(), gone.lazy()
    return (added, removed) if room >= 0 else None


def _absent(hashes: pl.Series, known: np.ndarray) -> pl.Series:
    """Which hashes are not among the sorted `known` ones. A search in order is much quicker."""
    wanted = np.sort(hashes.to_numpy())
    if len(known):
        wanted = wanted[known.take(known.searchsorted(wanted), mode="clip") != wanted]
    return hashes.is_in(pl.Series(wanted).implode())


def _old_rows(table: pl.LazyFrame, notes: pl.DataFrame, chosen: pl.Series) -> pl.DataFrame | None:
    """The chosen rows, or None unless they still have the hashes that were noted."""
    places, notes = chosen.arg_true(), notes.filter(chosen)
    if places.is_empty():
        table = table.clear()
    numbered = table.with_row_index("_place").filter(pl.col("_place").is_in(places.implode()))
    try:
        rows = numbered.drop("_place").collect(engine="streaming")
        rows = rows.hstack(notes.drop(HASH).get_columns())
    except (OSError, pl.exceptions.PolarsError):
        return None
    return rows if rows.hash_rows(seed=0).equals(notes[HASH]) else None


def _keep_tables(graph: GraphTables | Path, manifest: Path) -> None:
    for name in TABLE_NAMES:
        kept = table_path(manifest, name)
        if isinstance(graph, Path) and table_path(graph, name).exists():
            try:
                os.link(table_path(graph, name), kept)
            except OSError:  # Some file systems have no hard links.
                shutil.copyfile(table_path(graph, name), kept)
        else:
            scanned(graph)[name].collect().write_parquet(kept)


def _notes(manifest: Path, name: str) -> Path:
    # Another release may turn the same row into other nodes and edges.
    return manifest / f"hashes.{name}.{graph_version()}.parquet"
