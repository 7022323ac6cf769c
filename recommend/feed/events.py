"""The events that a reason may tell of: those that the offered article and a read both report."""

import copy
from dataclasses import dataclass

import numpy as np
import polars as pl

from recommend.feed.paths import LEAST_CONFIDENCE, StatedFact
from recommend.graph import GraphArrays
from recommend.ragged import Ragged

# Charges, penalties, attacks and acquittals never reach a feed. The sentences of these kinds often
# accuse someone too, or tell of a killing.
NEVER_TOLD = ("lawsuit", "criticism", "death")
# A reason tells of a report with one of these statuses, and calls it so.
STATUS_WORDS = {"happened": "reported", "planned": "planned"}
# A reason may put these kinds in its own words, if this many different texts report them alike.
WORDED = ("acquisition", "deal", "meeting", "release", "victory")
FEWEST_TEXTS = 2


@dataclass(frozen=True)
class SharedEvent:
    read: int
    report: StatedFact
    """The offered article's. Its `words` are empty unless the event is well supported."""
    status: str


class Events:
    """`dates` and `originals` are by article. Copies of one text have the same original."""

    def __init__(self, graph: GraphArrays, dates: np.ndarray, originals: np.ndarray) -> None:
        reports = graph.told_reports.filter(
            pl.col("article") < len(dates), ~pl.col("kind").is_in(NEVER_TOLD)
        )
        reports = reports.with_columns(
            date=dates[reports["article"].to_numpy()],
            event=pl.col("event_id").rank("dense").cast(pl.Int64) - 1,
            summary=pl.when(pl.col("kind").is_in(WORDED)).then("summary").fill_null(""),
            status=pl.col("status").replace_strict(STATUS_WORDS, default=""),
            sure=pl.col("confidence") >= LEAST_CONFIDENCE,
        ).sort("date", "confidence", "id")
        self._articles, self._events, self._summaries, self._statuses, self._sure = (
            reports[name].to_numpy() for name in ("article", "event", "summary", "status", "sure")
        )
        self._sentences, self._originals = reports["sentence"], originals
        self._told = told = np.flatnonzero(self._sure & (self._statuses != ""))
        self._of_article = Ragged.grouped(self._articles[told], told, len(dates))
        self._graph, self._dates = graph, reports["date"].to_numpy()
        self._of_event = Ragged.grouped(self._events, np.arange(len(reports)), 0)
        """Each event's reports, the oldest first."""

    def moved(
        self, graph: GraphArrays, dates: np.ndarray, originals: np.ndarray, places: np.ndarray
    ) -> "Events":
        """For the result of `GraphArrays.moved` with these `places`."""
        articles = places[self._articles]
        if (
            not graph.has_same("told_reports", self._graph)
            or (dates[articles] != self._dates).any()
        ):
            return Events(graph, dates, originals)
        events = copy.copy(self)
        events._graph, events._articles, events._originals = graph, articles, originals
        events._of_article = Ragged.grouped(articles[self._told], self._told, len(dates))
        return events

    def shared(self, article: int, reads: np.ndarray, visible: np.ndarray) -> SharedEvent | None:
        """One that can be worded comes first, and then the surest. `visible` masks articles."""
        found = None
        for row in self._of_article[article][::-1].tolist():
            rows = self._of_event[self._events[row]]
            rows = rows[visible[self._articles[rows]]]
            reporting = set(self._articles[rows[self._sure[rows]]].tolist())
            if both := [read for read in reads.tolist() if read in reporting]:
                words = self._summaries[row] if self._is_supported(row, rows) else ""
                report = StatedFact(words, None, self._sentences[row], article)
                event = SharedEvent(both[-1], report, self._statuses[row])
                if words:
                    return event
                found = found or event
        return found

    def _is_supported(self, row: int, rows: np.ndarray) -> bool:
        """Whether enough texts give its parties and status, and none doubts or outdates it."""
        statuses, status = self._statuses[rows], self._statuses[row]
        if statuses[-1] != status or "" in statuses:
            return False
        alike = (self._summaries[rows] == self._summaries[row]) & (statuses == status)
        articles = self._articles[rows[alike & self._sure[rows]]]
        return len(set(self._originals[articles].tolist())) >= FEWEST_TEXTS
