"""Simulated logs in MIND's format and proportions, for sizes beyond the real sample.

As in MIND, a reader has one history, which each of their impressions repeats; histories average 33
reads and reach 800; an impression shows about 37 articles; some 4,500 come out each day and fade
within two; and the file is in no order of time. No two readers or impressions are copies.
"""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from newsdata.readers.mind import TIME_FORMAT
from recommend.ragged import Ragged

LONGEST_HISTORY, LONGEST_LIST = 800, 300
ARTICLES_A_DAY, FADING_HOURS = 4_500, 16
# Drawing from a table in which an article stands as often as it is liked is quick.
TABLE = 1 << 16
AT_ONCE = 50_000


class Audience:
    def __init__(self, ids: Sequence[str], readers: int, start: datetime, days: int) -> None:
        """Readers of these articles, for some days from `start`."""
        self._draws = draws = np.random.default_rng(0)
        self._start, self._articles = start, len(ids)
        # With its label and a space; numpy pads each with zeros to one width.
        self._words = {
            label: np.array([f"{id}{label} ".encode() for id in ids]) for label in ("", "-0", "-1")
        }
        self._appeal = draws.lognormal(0, 2, len(ids))
        lengths = draws.lognormal(2.95, 1.13, readers).clip(0, LONGEST_HISTORY).astype(np.int64)
        liked = self._table(self._appeal, 16 * TABLE)
        self._histories = self._lists(liked[None], np.zeros(readers, dtype=np.int64), lengths)
        new = draws.permutation(len(ids))[: ARTICLES_A_DAY * (days + 1)]
        ages = np.arange(24 * days)[:, None] - draws.uniform(-24, 24 * days, len(new))
        offered = self._appeal[new] ** 0.7 * np.exp(-np.abs(ages) / FADING_HOURS) * (ages > -1)
        self._offered = np.stack([new[self._table(hour, TABLE)] for hour in offered])

    def write(
        self, folder: Path, impressions: int, readers: int, days: range, labelled: bool = True
    ) -> Path:
        """A log of exactly so many impressions and readers, which takes the folder's name."""
        draws = self._draws
        people = draws.choice(len(self._histories), readers, replace=False)
        again = people[self._table(draws.lognormal(0, 1, readers), impressions - readers)]
        who = draws.permutation(np.append(people, again))
        folder.mkdir(parents=True)
        with (folder / "behaviors.tsv").open("wb") as file:
            for first in range(0, impressions, AT_ONCE):
                file.write(self._lines(first + 1, who[first : first + AT_ONCE], days, labelled))
        return folder

    def _lines(self, first: int, readers: np.ndarray, days: range, labelled: bool) -> bytes:
        draws, count = self._draws, len(readers)
        seconds = draws.integers(86_400 * days.start, 86_400 * days.stop, count)
        times = pl.select(pl.lit(self._start) + pl.duration(seconds=pl.Series(seconds))).to_series()
        lengths = draws.lognormal(3.22, 1.0, count).clip(3, LONGEST_LIST).astype(np.int64)
        shown = self._lists(self._offered, seconds // 3600, lengths)
        history = self._histories.take(readers)
        words = self._words["-0" if labelled else ""][shown.values]
        if labelled:
            clicked = draws.random(len(words)) < 0.004 * self._appeal[shown.values] ** 0.5
            clicked[shown.starts + draws.integers(shown.lengths)] = True
            words[clicked] = self._words["-1"][shown.values[clicked]]
        cells = zip(
            range(first, first + count),
            readers.tolist(),
            times.dt.to_string(TIME_FORMAT).cast(pl.Binary),
            _joined(history.with_values(self._words[""][history.values])),
            _joined(shown.with_values(words)),
            strict=True,
        )
        return b"".join(b"%d\tU%d\t%b\t%b\t%b\n" % row for row in cells).replace(b"\0", b"")

    def _table(self, weights: np.ndarray, size: int) -> np.ndarray:
        counts = self._draws.multinomial(size, weights / weights.sum())
        return np.repeat(np.arange(len(weights), dtype=np.int32), counts)

    def _lists(self, tables: np.ndarray, which: np.ndarray, lengths: np.ndarray) -> Ragged:
        """Up to so many articles for each row, once each, from that row's table."""
        rows = np.repeat(np.arange(len(lengths)), lengths)
        drawn = tables[which[rows], self._draws.integers(tables.shape[1], size=len(rows))]
        keys = np.sort(rows * self._articles + drawn)
        rows, articles = np.divmod(keys[np.diff(keys, prepend=-1) > 0], self._articles)
        return Ragged(articles, np.bincount(rows, minlength=len(lengths)))


def _joined(words: Ragged) -> list[bytes]:
    text, width = words.values.tobytes(), words.values.itemsize
    starts, ends = words.starts * width, (words.starts + words.lengths) * width
    return [text[a:b].rstrip(b" \0") for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
