"""The feed's clock, which stands still while a newsroom is silent; and dates for the undated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from newsdata.tables import TIME, Log
from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import HOUR
from recommend.dataset import Dataset, seconds

DAY = 24 * HOUR
LONGEST_SILENCE = 2 * DAY
# Beside dated articles, an undated one is taken to be this old when it is ingested.
UNDATED_AGE = 3 * DAY


@dataclass(frozen=True)
class Timeline:
    """Moves what came before a silence up to an hour before its end. The present stays put.

    Served years after its log ends, an archive would have no trend, and ages that no model has
    seen. So the feed goes on from where the readers left off.
    """

    times: np.ndarray
    """The starts and ends of the silences."""
    shifts: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, now: float, *, serving: bool) -> "Timeline":
        """A silence has no publication, impression or click. `serving` ends the last one now."""
        frames = [frame for log in dataset.logs for frame in (log.impressions, log.clicks)]
        logged = np.sort(np.concatenate([[-np.inf], *(seconds(frame["time"]) for frame in frames)]))
        moments = np.concatenate([logged[1:], seconds(dataset.articles["published_at"])])
        moments = np.sort(np.append(moments[moments <= now], [now] if serving else []))
        starts, ends = moments[:-1], moments[1:]
        last_read = logged[np.searchsorted(logged, starts, side="right") - 1]
        # With no readers before it there is no trend to keep, and old articles should look old.
        silent = (ends - starts > LONGEST_SILENCE) & (starts - last_read <= LONGEST_SILENCE)
        starts, ends = starts[silent], ends[silent]
        skipped = ends - starts - HOUR
        later = skipped.sum() - np.cumsum(skipped)
        return cls(
            np.stack([starts, ends], 1).ravel(), np.stack([later + skipped, later], 1).ravel()
        )

    def true(self, times: np.ndarray) -> np.ndarray:
        """From the feed's clock back to the world's."""
        if not len(self.times):
            return times
        return (times - np.interp(times, self.times + self.shifts, self.shifts)).round(3)

    def dataset(self, dataset: Dataset) -> Dataset:
        articles = self._moved(dataset.articles, "published_at", "ingested_at")
        return replace(dataset, articles=articles, logs=self.logs(dataset.logs))

    def logs(self, logs: Sequence[Log]) -> list[Log]:
        return [
            Log(log.name, self._moved(log.impressions, "time"), self._moved(log.clicks, "time"))
            for log in logs
        ]

    def _moved(self, frame: pl.DataFrame, *names: str) -> pl.DataFrame:
        for name in names if len(self.times) else ():
            shifts = np.nan_to_num(np.interp(seconds(frame[name]), self.times, self.shifts))
            moved = frame[name].dt.epoch("us") + pl.Series((shifts * 1e6).astype(np.int64))
            frame = frame.with_columns(moved.cast(TIME))
        return frame


def date_the_undated(activity: Activity, now: float) -> np.ndarray:
    """Give the corpus a date for each undated article that nobody saw before it was ingested.

    It counts from its ingestion: being served must not make it new. But if logs show that undated
    articles ingested with it are older, it is part of an archive, and as old as the oldest of
    them. Returns which those are. It ranks behind the latest news, if any article has a date.
    """
    corpus = activity.corpus
    undated = np.isnan(corpus.published) & (corpus.ingested <= now)
    seen = activity.first_shown.copy()
    np.minimum.at(seen, activity.clicks["article"].to_numpy(), activity.clicks["time"].to_numpy())
    batches, batch = np.unique(corpus.ingested[undated], return_inverse=True)
    np.minimum.at(batches, batch, np.minimum(seen, activity.first_read)[undated])
    dates = np.full(len(corpus), np.nan)
    dates[undated] = batches[batch]
    unseen = undated & (seen > corpus.ingested)
    age = UNDATED_AGE if (corpus.published <= now).any() else 0
    corpus.published = np.where(unseen, np.minimum(dates, corpus.ingested - age), corpus.published)
    return unseen & (dates < corpus.ingested) & np.isinf(seen)
