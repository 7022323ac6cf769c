"""64-bit hashes of what an embedding is made from. Equal signatures mean equal input."""

import numpy as np
import polars as pl


def of_rows(table: pl.DataFrame) -> np.ndarray:
    """A hash of each row. Unlike `hash_rows`, it makes no copy of long texts."""
    hashes = np.zeros(len(table), dtype=np.uint64)
    for column in table.select(pl.all().hash()):
        hashes = combined(hashes, column.to_numpy())
    return hashes


def combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A hash of each pair, in which the order matters. It is SplitMix64's output function."""
    mixed = first * np.uint64(0x9E3779B97F4A7C15) + second.astype(np.uint64, copy=False)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def of_sets(hashes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A hash of each run of so many hashes, in which the order does not matter. 0 for none."""
    sums = np.zeros(len(lengths), dtype=np.uint64)
    sums[lengths > 0] = np.add.reduceat(hashes, (np.cumsum(lengths) - lengths)[lengths > 0])
    return sums
