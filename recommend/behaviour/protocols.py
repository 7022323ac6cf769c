"""Which clicks an impression's score may know of."""

from dataclasses import dataclass

import numpy as np

from newsdata.errors import unknown
from recommend.behaviour.impressions import HOUR, Impressions
from recommend.behaviour.trends import Moments, Trends
from recommend.ragged import VALUES_AT_ONCE, Ragged

PROTOCOLS = ("frozen", "live")
STALE_HOURS = 24


def check_protocol(name: str) -> None:
    if name not in PROTOCOLS:
        raise unknown("protocol", name, PROTOCOLS)


@dataclass(frozen=True)
class Question:
    """Impressions to score, and what may be known of their past."""

    trends: Trends
    impressions: Impressions
    protocol: str
    known: np.ndarray
    """For each impression, the hour before which clicks count."""

    @classmethod
    def live(cls, trends: Trends, impressions: Impressions) -> "Question":
        return cls(trends, impressions, "live", impressions.hours)

    @classmethod
    def frozen(cls, trends: Trends, impressions: Impressions, at: float) -> "Question":
        """No click from the time `at` on counts, whatever log it is in."""
        return cls(trends, impressions, "frozen", np.minimum(impressions.hours, int(at // HOUR)))

    @classmethod
    def stale(cls, trends: Trends, impressions: Impressions, at: float) -> "Question":
        """For training the frozen head: the counts are renewed once a day, at this time of day."""
        hours = impressions.hours
        return cls(trends, impressions, "frozen", hours - (hours - int(at // HOUR)) % STALE_HOURS)

    def take(self, rows: np.ndarray) -> "Question":
        return Question(self.trends, self.impressions.take(rows), self.protocol, self.known[rows])

    def popularity(self, history: Ragged) -> np.ndarray:
        """Of each read in a history for each impression, as of that impression."""
        popularity = np.empty(len(history.values), dtype=np.float32)
        for rows in self.impressions.steps(history.lengths, VALUES_AT_ONCE):
            at, back = self._moments(history.take(rows), rows).distinct()
            popularity[history.places(rows)] = self.trends.popularity(at)[back]
        return popularity

    @property
    def candidates(self) -> Moments:
        return self._moments(self.impressions.shown, slice(None))

    def _moments(self, articles: Ragged, rows: np.ndarray | slice) -> Moments:
        now, known = self.impressions.hours[rows], self.known[rows]
        return Moments(
            articles.values, now.repeat(articles.lengths), known.repeat(articles.lengths)
        )
