"""Cutting work into steps of bounded memory."""

import numpy as np


def batches(
    rows: np.ndarray, costs: np.ndarray, most_cost: int, most_rows: int
) -> list[np.ndarray]:
    """The rows in their order, in groups that pass neither limit by more than one row's worth."""
    shares = np.maximum(costs / most_cost, 1 / most_rows)
    group = (np.cumsum(shares) - shares).astype(np.int64)
    return np.split(rows, np.flatnonzero(np.diff(group)) + 1) if len(rows) else []
