"""Counts that fade with time, and can be asked as of any hour."""

from collections.abc import Sequence

import numpy as np

# A key and an hour share one integer. Hours count from 1970, either way, and need 27 bits.
HOURS = np.int64(1 << 28)


def unstamped(stamps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys and the hours of `keys * HOURS + hours`."""
    keys = (stamps + HOURS // 2) // HOURS
    return keys, stamps - keys * HOURS


class Tally:
    """Running sums of weights for each key, under several half-lives at once."""

    def __init__(
        self,
        keys: np.ndarray,
        hours: np.ndarray,
        weights: Sequence[np.ndarray],
        half_lives: Sequence[float],
    ) -> None:
        """One event for each key and hour, with a weight in each of the columns `weights`."""
        self._rates = 1 / np.array(half_lives)
        # A row that no question reaches as its own spares `at` the case of nothing before.
        self._stamps, rows = np.unique(np.append(keys * HOURS + hours, -HOURS), return_inverse=True)
        self._keys, self._hours = unstamped(self._stamps)
        hourly = np.stack([np.bincount(rows[:-1], w, len(self._stamps)) for w in weights], axis=1)
        self._sums = np.repeat(hourly[:, :, None].astype(np.float64), len(half_lives), axis=2)
        # A prefix scan: after the pass with a step of n, each row sums its key's last 2n rows.
        step = 1
        while len(later := step + np.flatnonzero(self._keys[step:] == self._keys[:-step])):
            self._sums[later] += self._faded(later - step, self._hours[later])
            step *= 2

    def at(self, keys: np.ndarray, before: np.ndarray, now: np.ndarray) -> np.ndarray:
        """The events of hours earlier than `before`, faded to the start of the hour `now`.

        [keys] -> [keys, weights, half-lives]. The hour that has just ended counts in full.
        """
        rows = np.searchsorted(self._stamps, keys * HOURS + before) - 1
        found = self._keys[rows] == keys
        return self._faded(rows, np.where(found, now - 1, self._hours[rows])) * found[:, None, None]

    def _faded(self, rows: np.ndarray, hours: np.ndarray) -> np.ndarray:
        waited = hours - self._hours[rows]
        return self._sums[rows] * np.exp2(-waited[:, None, None] * self._rates)
