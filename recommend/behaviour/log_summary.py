"""What feeds need of the imported logs.

It numbers the articles by itself, so it holds while articles are published, and can be saved.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from newsdata.logs import LIVE_LOGS
from newsdata.tables import Log
from recommend.behaviour.activity import Activity
from recommend.behaviour.stream import TIMED_CLICKS
from recommend.dataset import Corpus, Dataset
from recommend.ragged import Ragged, among

# Raise it when a summary of the same logs would differ, so that saved ones are made again.
FORMAT = 1
ID_FIELDS = "articles", "readers"


@dataclass(frozen=True, eq=False)
class LogSummary:
    """An article is its place in `articles`, and a reader their place in `readers`."""

    articles: pl.Series
    readers: pl.Series
    """Both hold ids, in order."""
    first_shown: np.ndarray
    first_read: np.ndarray
    first_clicked: np.ndarray
    """For each article, a time or infinity. The last is of the clicks with no impression."""
    counts: np.ndarray
    """How many have read each article."""
    lengths: np.ndarray
    """How many articles each reader has read."""
    reads: np.ndarray
    read_times: np.ndarray
    timed: np.ndarray
    """These three are those of `Reader`, for one reader after another."""
    click_readers: np.ndarray
    click_times: np.ndarray
    click_articles: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        logs = imported_logs(dataset)
        corpus = Corpus(replace(dataset, articles=dataset.articles.clear(), logs=logs))
        activity, width = Activity(corpus, logs), np.int64(len(corpus))
        clicks, alone, reads = timed_clicks(activity), activity.clicks, activity.reads
        readers, articles = reads["reader"].to_numpy(), reads["article"].to_numpy()
        click_readers, clicked = activity.numbers(clicks["reader"]), clicks["article"].to_numpy()
        first_clicked = np.full(len(corpus), np.inf)
        np.minimum.at(first_clicked, alone["article"].to_numpy(), alone["time"].to_numpy())
        return cls(
            corpus.ids,
            activity.readers,
            activity.first_shown,
            activity.first_read,
            first_clicked,
            np.bincount(articles, minlength=len(corpus)),
            np.bincount(readers, minlength=len(activity.readers)),
            articles,
            reads["time"].to_numpy(),
            among(readers * width + articles, click_readers * width + clicked),
            click_readers,
            clicks["time"].to_numpy(),
            clicked,
        )

    @cached_property
    def histories(self) -> Ragged:
        return Ragged(self.reads, self.lengths)

    def clicks(self, places: np.ndarray) -> pl.DataFrame:
        """As `TIMED_CLICKS`. `places` has each article's position in a corpus."""
        readers, articles = self.readers.gather(self.click_readers), places[self.click_articles]
        table = pl.DataFrame({"reader": readers, "time": self.click_times, "article": articles})
        return _in_full(table)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        texts = {name: json.dumps(arrays[name].to_list()).encode() for name in ID_FIELDS}
        return arrays | {name: np.frombuffer(text, np.uint8) for name, text in texts.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        ids = {
            name: pl.Series(json.loads(arrays[name].tobytes()), dtype=pl.String)
            for name in ID_FIELDS
        }
        return cls(**arrays | ids)  # type: ignore[arg-type]


def imported_logs(dataset: Dataset) -> Sequence[Log]:
    """The logs of live events date a click by its impression, so feeds use the events instead."""
    return [log for log in dataset.logs if log.name not in LIVE_LOGS]


def timed_clicks(activity: Activity) -> pl.DataFrame:
    """The activity's clicks as `TIMED_CLICKS`. A click in an impression has that one's time."""
    chosen = activity.listed.chosen
    listed = activity.listed.about[chosen.rows].with_columns(article=chosen.values)
    return pl.concat(map(_in_full, (listed, activity.clicks)))


def _in_full(clicks: pl.DataFrame) -> pl.DataFrame:
    return clicks.with_columns(weight=1.0, seconds=None).select(*TIMED_CLICKS).cast(TIMED_CLICKS)
