"""Every log of a workspace: the imported ones, and those that the live feed records."""

from dataclasses import replace
from typing import Any

import polars as pl

from newsdata import history
from newsdata.catalogue import Catalogue, Changes
from newsdata.errors import NewskgError, unknown
from newsdata.logs import Logs, articles_in, renamed, without
from newsdata.sql.events import SERVED, SERVED_CLICKS
from newsdata.tables import CLICKS, Log
from newsdata.writing import ISO_TIME

LIVE = (SERVED, SERVED_CLICKS)


class AllLogs:
    """What is read here lacks removed readers and articles, even before the files do."""

    def __init__(self, imported: Logs, catalogue: Catalogue) -> None:
        self.imported, self._catalogue = imported, catalogue
        self._events, self._removals = catalogue.events, catalogue.removals

    def names(self) -> list[str]:
        return sorted({*self.imported.names(), *self._events.log_names()})

    def read(self, name: str, until: int | None = None) -> Log:
        """`until` is the cursor of the last live event to take."""
        if name not in self.names():
            raise unknown("log", name, self.names())
        owed = self._removals.owed()
        log = self._live(name, self._events_until(until)) if name in LIVE else None
        return without(log or self.imported.read(name), owed.readers, owed.articles)

    def all(self, until: int | None = None) -> list[Log]:
        until = self._events.cursor() if until is None else until
        return [self.read(name, until) for name in self.names()]

    def size(self, name: str) -> tuple[str, int]:
        """Whether a log holds `impressions` or `clicks`, and how many."""
        if name not in LIVE:
            return self.imported.size(name)
        return "impressions" if name == SERVED else "clicks", self._events.log_size(name)

    def add(self, log: Log) -> Changes:
        """Clicks by URL get their articles' ids. Erased readers and articles are kept out."""
        if log.name in LIVE:
            raise NewskgError(
                f"The live feed writes the log '{log.name}'. Give this one its own name with "
                "--log NAME."
            )
        # So that a stored click by URL is known when it comes again.
        self.imported.match_urls(self._catalogue.resolve, only=log.name)
        kept = self._matched(log)
        left_out = len(log.clicks) + len(log.impressions) - len(kept.clicks) - len(kept.impressions)
        return replace(self.imported.add(kept), erased=left_out)

    def match_urls(self) -> None:
        """Match the clicks that came by URL before their articles. Hold the `ingest` lock."""
        self.imported.match_urls(self._catalogue.resolve)
        self._catalogue.match_live_clicks()

    def remove(self, name: str) -> None:
        self.imported.remove(name)

    def of_reader(self, user_id: str) -> dict[str, Any]:
        """Everything that the logs hold of one reader, as JSON would."""
        self._events.flush()
        owed, events = self._removals.owed(), self._events.since(user_id=user_id)
        logs = [] if user_id in owed.readers else self.imported.of_readers([user_id])
        columns = "impression_id", "time", "shown"
        impressions = [log.impressions.select(*columns, log=pl.lit(log.name)) for log in logs]
        impressions.append(events.drop_nulls("shown").select(*columns, log=pl.lit(SERVED)))
        impressions = [part.cast({"shown": pl.List(pl.String)}) for part in impressions]
        clicks = [history.clicks_in(log).with_columns(log=pl.lit(log.name)) for log in logs]
        own = events.drop_nulls("article_id")
        alone = pl.col("impression_id").is_null()
        name = pl.when(alone).then(pl.lit(SERVED_CLICKS)).otherwise(pl.lit(SERVED))
        clicks.append(own.select(*CLICKS, log=name))

        def listed(parts: list[pl.DataFrame]) -> list[dict[str, Any]]:
            table = pl.concat(parts).sort("time", maintain_order=True).drop("user_id", strict=False)
            return table.with_columns(pl.col("time").dt.to_string(ISO_TIME)).to_dicts()

        read = history.with_live_clicks(history.reads(logs), events)
        return {
            "user_id": user_id,
            "history": read["article_id"].to_list(),
            "clicks": listed(clicks),
            "impressions": listed(impressions),
        }

    def _matched(self, log: Log) -> Log:
        """A log of millions is searched only for the kinds of thing that were ever erased."""
        readers: set[str] = set()
        if self._removals.any_removed("reader"):
            users = pl.concat([log.clicks["user_id"], log.impressions["user_id"]])
            readers = self._removals.removed(users.drop_nulls().unique(), "reader")
        articles: set[str] = set()
        if len(log.impressions) and self._removals.any_removed("article"):
            articles = self._removals.removed(articles_in(log.impressions))
        log = without(log, readers, articles)
        names = self._catalogue.resolve(log.clicks["article_id"].unique())
        return replace(log, clicks=renamed(log.clicks, names))

    def _events_until(self, cursor: int | None) -> pl.DataFrame:
        events = self._events.since()
        return events if cursor is None else events.filter(pl.col("serial") <= cursor)

    def _live(self, name: str, events: pl.DataFrame) -> Log:
        if name == SERVED_CLICKS:
            return history.clicks_log(events)
        earlier = self.imported.of_readers(events["user_id"].unique().to_list())
        return history.impressions_log(events, history.reads(earlier))
