"""A workspace's interaction logs: the impressions and clicks that models are trained on.

`ImportedLogs` keeps each imported log in a Parquet file. `AllLogs` adds the two logs that the live
feed records in the catalogue. A data set's entity vectors are stored like an imported log.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from newsdata import history
from newsdata.catalogue import Catalogue
from newsdata.errors import NewskgError, unknown
from newsdata.files import replacing
from newsdata.sql.article_writer import Changes
from newsdata.sql.events import SERVED, SERVED_CLICKS
from newsdata.tables import ARTICLE_IDS, CLICKS, ISO_TIME, LONGEST_HISTORY, VECTORS, Log

LIVE_LOGS = (SERVED, SERVED_CLICKS)
LOG_NAME = re.compile(r"[^./\\\x00][^/\\\x00]{0,199}")
ID_LISTS = pl.col("^(history|shown)$")
# Rows in a Parquet row group. While a log is read, only a few groups are in memory as text.
ROW_GROUP = 20_000

Resolve = Callable[[Iterable[str]], Mapping[str, str | None]]


class AllLogs:
    """The imported and the live logs together.

    Removed readers and articles are left out of every result, even before their erasure from the
    files has finished.
    """

    def __init__(self, imported: "ImportedLogs", catalogue: Catalogue) -> None:
        self.imported, self._catalogue = imported, catalogue
        self._events, self._removals = catalogue.events, catalogue.removals

    def names(self) -> list[str]:
        return sorted({*self.imported.names(), *self._events.log_names()})

    def read(self, name: str, until: int | None = None) -> Log:
        """Read one log. `until` is the cursor of the last live event to include."""
        if name not in self.names():
            raise unknown("log", name, self.names())
        pending = self._removals.pending()
        log = self._live_log(name, until) if name in LIVE_LOGS else None
        return without(log or self.imported.read(name), pending.readers, pending.articles)

    def all(self, until: int | None = None) -> list[Log]:
        until = self._events.cursor() if until is None else until
        return [self.read(name, until) for name in self.names()]

    def size(self, name: str) -> tuple[str, int]:
        """Whether a log holds `impressions` or `clicks`, and how many."""
        if name not in LIVE_LOGS:
            return self.imported.size(name)
        return "impressions" if name == SERVED else "clicks", self._events.log_size(name)

    def count_clicks(self, after: datetime, until: datetime, without: str = "") -> int:
        """The number of clicks that were made in this time, in every log but `without`."""
        names = [name for name in self.imported.names() if name != without]
        imported = sum(self.imported.count_clicks(name, after, until) for name in names)
        return imported + self._events.count_clicks(after, until)

    def add(self, log: Log) -> Changes:
        """Import a log, without erased readers and articles. URLs in clicks become article ids."""
        if log.name in LIVE_LOGS:
            raise NewskgError(
                f"The live feed writes the log '{log.name}'. Give this one its own name with "
                "--log NAME."
            )
        # Resolve the URLs in stored clicks first, so that a repeated click is seen as a duplicate.
        self.imported.match_urls(self._catalogue.resolve, only=log.name)
        kept = self._cleaned(log)
        left_out = len(log.clicks) + len(log.impressions) - len(kept.clicks) - len(kept.impressions)
        return replace(self.imported.add(kept), erased=left_out)

    def match_urls(self) -> None:
        """Give article ids to clicks that were stored by URL. It needs the `ingest` lock."""
        self.imported.match_urls(self._catalogue.resolve)
        self._catalogue.match_live_clicks()

    def remove(self, name: str) -> None:
        self.imported.remove(name)

    def of_reader(self, user_id: str) -> dict[str, Any]:
        """Everything that the logs hold about one reader, as values that JSON can encode."""
        self._events.flush()
        pending, events = self._removals.pending(), self._events.since(user_id=user_id)
        logs = [] if user_id in pending.readers else self.imported.of_readers([user_id])
        columns = "impression_id", "time", "shown"
        impressions = [log.impressions.select(*columns, log=pl.lit(log.name)) for log in logs]
        in_log = pl.when(history.IS_FEED).then(pl.lit(SERVED))
        lists = events.filter(pl.col("article_id").is_null())
        lists = lists.with_columns(pl.col("shown").fill_null([]), log=in_log)
        impressions.append(lists.select(*columns, "surface", "propensities", "arm", "log"))
        impressions = [part.cast({"shown": pl.List(pl.String)}) for part in impressions]
        clicks = [history.clicks_in(log).with_columns(log=pl.lit(log.name)) for log in logs]
        own = events.drop_nulls("article_id")
        outside = history.IS_CLICK_OUTSIDE_FEEDS
        name = pl.when(outside).then(pl.lit(SERVED_CLICKS)).otherwise(pl.lit(SERVED))
        clicks.append(own.select(*CLICKS, "weight", "seconds", log=name))

        def listed(parts: list[pl.DataFrame]) -> list[dict[str, Any]]:
            table = pl.concat(parts, how="diagonal").sort("time", maintain_order=True)
            table = table.drop("user_id", strict=False)
            return table.with_columns(pl.col("time").dt.to_string(ISO_TIME)).to_dicts()

        read = history.with_live_clicks(history.reads(logs), events)
        return {
            "user_id": user_id,
            "history": read["article_id"].to_list(),
            "clicks": listed(clicks),
            "impressions": listed(impressions),
        }

    def _cleaned(self, log: Log) -> Log:
        # A log may have millions of rows, so it is searched only if anything was ever erased.
        readers: set[str] = set()
        if self._removals.any_removed("reader"):
            users = pl.concat([log.clicks["user_id"], log.impressions["user_id"]])
            readers = self._removals.removed(users.drop_nulls().unique(), "reader")
        articles: set[str] = set()
        if len(log.impressions) and self._removals.any_removed("article"):
            articles = self._removals.removed(_articles_in(log.impressions))
        log = without(log, readers, articles)
        names = self._catalogue.resolve(log.clicks["article_id"].unique())
        return replace(log, clicks=_replace_ids(log.clicks, names))

    def _live_log(self, name: str, until: int | None) -> Log:
        events = self._events.since()
        if until is not None:
            events = events.filter(pl.col("serial") <= until)
        if name == SERVED_CLICKS:
            return history.clicks_log(events)
        earlier = self.imported.of_readers(events["user_id"].unique().to_list())
        return history.impressions_log(events, history.reads(earlier))


class ImportedLogs:
    """One Parquet file for each log. A caller that writes must hold the workspace's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.parquet"))

    def read(self, name: str) -> Log:
        if name not in self.names():
            raise unknown("log", name, self.names())
        return _as_log(name, _collect(self._scan(name)))

    def of_readers(self, user_ids: list[str]) -> list[Log]:
        """Each log, with only the rows of these readers."""
        theirs = pl.col("user_id").is_in(pl.Series(user_ids, dtype=pl.String).implode())
        return [_as_log(name, _collect(self._scan(name).filter(theirs))) for name in self.names()]

    def containing(self, readers: set[str], articles: set[str]) -> list[str]:
        """The names of the logs that contain any of these readers or articles."""
        names = []
        for name in self.names():
            table = self._scan(name)
            wanted = _is_reader(readers) | _has_article(articles, table.collect_schema())
            if len(table.filter(wanted).select("time").head(1).collect(engine="streaming")):
                names.append(name)
        return names

    def erase(self, readers: set[str], articles: set[str]) -> None:
        """Rewrite the logs without these readers and articles. An emptied log is deleted."""
        for name in self.containing(readers, articles):
            log = without(self.read(name), readers, articles)
            self._rewrite(name, log.clicks if log.impressions.is_empty() else log.impressions)

    def match_urls(self, resolve: Resolve, only: str | None = None) -> None:
        """Rewrite each log of clicks in which `resolve` can map a URL to an article."""
        for name in (name for name in self.names() if only in (None, name)):
            if "shown" in (table := self._scan(name)).collect_schema():
                continue
            named = table.select("article_id").unique().collect(engine="streaming").to_series()
            if names := resolve(named.filter(named.str.contains("/", literal=True))):
                clicks = _replace_ids(table.collect(engine="streaming"), names)
                self._rewrite(name, clicks.unique(maintain_order=True))

    def first_logged(self) -> pl.DataFrame:
        """When each article was first shown or clicked: `article_id`, `time`."""
        seen = [CLICKS.to_frame().lazy().select("article_id", "time")]
        for table in map(self._scan, self.names()):
            if "shown" in table.collect_schema():
                table = table.select("time", article_id="shown").explode("article_id")
            seen.append(table.select("article_id", "time"))
        return pl.concat(seen).drop_nulls().group_by("article_id").min().collect(engine="streaming")

    def size(self, name: str) -> tuple[str, int]:
        table = self._scan(name)
        kind = "impressions" if "shown" in table.collect_schema() else "clicks"
        return kind, table.select(pl.len()).collect().item()

    def count_clicks(self, name: str, after: datetime, until: datetime) -> int:
        table = self._scan(name).filter(pl.col("time").is_between(after, until, closed="right"))
        has_lists = "shown" in table.collect_schema()
        clicks = pl.col("clicked").list.sum().sum() if has_lists else pl.len()
        return table.select(clicks).collect().item()

    def version(self) -> list[tuple[str, tuple[str, int]]]:
        """Changes whenever a log is added or grows."""
        return [(name, self.size(name)) for name in self.names()]

    def add(self, log: Log) -> Changes:
        """Append the new rows to the log of the same name. A repeated impression id is updated."""
        if not LOG_NAME.fullmatch(log.name):
            raise NewskgError(f"'{log.name}' cannot name a log. Choose a plain name with --log.")
        new = log.clicks if log.impressions.is_empty() else log.impressions
        if new.is_empty():
            return Changes()
        path = self._path(log.name)
        old = _collect(self._scan(log.name)) if path.exists() else new.clear()
        if old.columns != new.columns or _ids_clash(old, new):
            raise NewskgError(
                f"This workspace already has another log named '{log.name}'. "
                "Give this one its own name with --log NAME."
            )
        return _merge(path, old, new, ["impression_id"] if "shown" in new else new.columns)

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def _rewrite(self, name: str, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            self.remove(name)
        else:
            _write(self._path(name), rows)

    def _scan(self, name: str) -> pl.LazyFrame:
        return pl.scan_parquet(self._path(name), glob=False)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"


def without(log: Log, readers: set[str], articles: set[str]) -> Log:
    """The log without these readers and articles.

    An impression that loses all of its articles is kept, because it still records a history.
    """
    if not readers and not articles:
        return log
    clicks = log.clicks.filter(~(_is_reader(readers) | _has_article(articles, log.clicks.schema)))
    impressions = log.impressions.filter(~_is_reader(readers))
    if articles:
        kept = ~pl.element().is_in(list(articles))
        places = pl.col("shown").list.eval(kept.arg_true())
        impressions = impressions.with_columns(
            pl.col("history", "shown").list.filter(kept), pl.col("clicked").list.gather(places)
        )
    return Log(log.name, impressions, clicks)


def deduplicate_histories(log: Log) -> Log:
    """Empty each history that repeats an earlier history of the same reader.

    The set of reads stays the same, which is enough to count popularity. MIND's histories shrink to
    a third of their size.
    """
    history = pl.col("history")
    if log.impressions["history"].has_nulls():
        history = history.list.tail(LONGEST_HISTORY)
    first = pl.col("time") == pl.col("time").min().over("user_id", pl.col("history").hash())
    keep = (first | pl.col("user_id").is_null()) & pl.col("history").is_not_null()
    histories = pl.when(keep).then(history).otherwise(pl.lit([], ARTICLE_IDS))
    return Log(log.name, log.impressions.with_columns(history=histories), log.clicks)


def read_vectors(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False) if path.exists() else VECTORS.to_frame()


def add_vectors(path: Path, vectors: pl.DataFrame) -> Changes:
    old = read_vectors(path)
    widths = pl.concat([old.head(1), vectors.head(1)])["vector"].list.len().unique().sort()
    if len(widths) > 1:
        raise NewskgError(
            f"Vectors of {widths[0]} and of {widths[1]} numbers cannot share a workspace. "
            f"Delete {path} to replace the stored ones."
        )
    return _merge(path, old, vectors, ["qid"])


def _replace_ids(clicks: pl.DataFrame, names: Mapping[str, str | None]) -> pl.DataFrame:
    """Replace the article ids in clicks. A click whose new id is None is dropped."""
    if not names:
        return clicks
    new = pl.Series(list(names.values()), dtype=pl.String)
    clicks = clicks.with_columns(pl.col("article_id").replace(list(names), new))
    return clicks.drop_nulls("article_id")


def _articles_in(impressions: pl.DataFrame) -> set[str]:
    """Every article that is shown, or in a history."""
    lists = (impressions.lazy().select(pl.col(name).explode()) for name in ("history", "shown"))
    found = (ids.unique().drop_nulls().collect(engine="streaming").to_series() for ids in lists)
    return set().union(*found)


def _collect(table: pl.LazyFrame) -> pl.DataFrame:
    """Collect a log, with its lists of article ids as categoricals."""
    return table.with_columns(ID_LISTS.cast(ARTICLE_IDS)).collect(engine="streaming")


def _write(path: Path, table: pl.DataFrame) -> None:
    """Write ids as plain text. Any tool can read that, and no erased id stays in a dictionary."""
    parts = [part.lazy() for part in table.iter_slices(ROW_GROUP)]
    with replacing(path) as draft:
        text = pl.concat(parts).with_columns(ID_LISTS.cast(pl.List(pl.String)))
        text.sink_parquet(draft, row_group_size=ROW_GROUP)


def _as_log(name: str, table: pl.DataFrame) -> Log:
    return Log(name, impressions=table) if "shown" in table else Log(name, clicks=table)


def _is_reader(readers: set[str]) -> pl.Expr:
    return pl.col("user_id").is_in(list(readers)).fill_null(False) if readers else pl.lit(False)


def _has_article(articles: set[str], columns: pl.Schema) -> pl.Expr:
    if not articles:
        return pl.lit(False)
    if "shown" not in columns:
        return pl.col("article_id").is_in(list(articles))
    named = pl.col("history", "shown").list.eval(pl.element().is_in(list(articles))).list.any()
    return pl.any_horizontal(named.fill_null(False))


def _ids_clash(old: pl.DataFrame, new: pl.DataFrame) -> bool:
    """Whether one impression id stands for two impressions, as in MIND's small and large sets."""
    if "shown" not in new:
        return False
    columns = "impression_id", "user_id", "time"
    both = pl.concat([old.select(columns), new.select(columns)]).unique()
    return both["impression_id"].is_duplicated().any()


def _merge(path: Path, old: pl.DataFrame, new: pl.DataFrame, key: list[str]) -> Changes:
    """Write the union of `old` and `new`. Where both have a `key`, the new row wins."""
    both = pl.concat([old, new]).with_row_index("row")
    # An updated row keeps the position of the row that it replaces.
    kept = both.group_by(key).agg(place=pl.col("row").min(), row=pl.col("row").max()).sort("place")
    merged = (both if len(kept) == len(both) else both[kept["row"]]).drop("row")
    updated = int((merged.head(old.height).hash_rows() != old.hash_rows()).sum())
    added = merged.height - old.height
    if added or updated:
        _write(path, merged)
    return Changes(added, updated, new.height - added - updated)
