"""A reader's history, and live events as logs that hold the history at each impression.

A history has each article once, in the order of first reads: reading one again changes nothing.
Logging, training and serving all follow this rule, so that a model is served the order that it was
trained on. For whole logs, `recommend.behaviour.counting` has a faster version on arrays, and
`recommend.behaviour.histories` has one for a single reader.
"""

from collections.abc import Iterable

import polars as pl

from newsdata.sql.events import SERVED, SERVED_CLICKS, LiveClick
from newsdata.sql.recorder import LiveImpression
from newsdata.tables import CLICKS, IMPRESSIONS, LONGEST_HISTORY, Log

# The time at which a live click counts as read. `served` is the time of its impression, if it has
# one. A client's clock may be behind, but a click must never be in its own impression's history.
READ_AT = pl.max_horizontal("time", "served")
# The log `served` is about feeds. A click in a related or trending list is a click like any other.
IS_FEED = pl.col("shown").is_not_null() & pl.col("surface").is_null()
IS_CLICK_OUTSIDE_FEEDS = pl.col("shown").is_null() & (
    pl.col("impression_id").is_null() | pl.col("surface").is_not_null()
)
# A read that is shorter than this many seconds is a bounce, and counts for this share of a read.
BOUNCE_SECONDS, BOUNCE_WEIGHT = 10, 0.25
# The longest reading time of a reader and an article decides. With none, a click is a read.
IS_BOUNCE = (pl.col("seconds").max().over("user_id", "article_id") < BOUNCE_SECONDS).fill_null(
    False
)
WEIGHT = pl.col("weight").fill_null(1)
# False for a click that counts for nothing. Only its own reader's history has it.
IS_COUNTED = WEIGHT > 0
# A model has no use for a part of a click, so it is trained on those that count for this much.
IS_TRUSTED = WEIGHT >= 0.5


def first_reads(clicks: pl.DataFrame) -> pl.DataFrame:
    """Each reader's first click on each article, by reader and time. Ties keep their order."""
    ordered = clicks.drop_nulls([*CLICKS]).sort("user_id", "time", maintain_order=True)
    return ordered.unique(["user_id", "article_id"], keep="first", maintain_order=True)


def reads(logs: Iterable[Log]) -> pl.DataFrame:
    """The history of each reader in these logs, as a table of CLICKS.

    An article in a logged history gets the time of the first impression whose history lists it.
    """
    logs = sorted(logs, key=lambda log: log.name)
    listed = (log.impressions.select("user_id", article_id="history", time="time") for log in logs)
    parts = [part.explode("article_id").cast(CLICKS) for part in listed]
    parts += [*map(_clicks_in_impressions, logs), *(log.clicks for log in logs)]
    return first_reads(pl.concat([CLICKS.to_frame(), *parts]))


def with_live_clicks(earlier: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """The histories in `earlier`, continued by the clicks in `events`, as a table of CLICKS."""
    clicks = _live_clicks(events).select("user_id", "article_id", time=READ_AT)
    return first_reads(pl.concat([earlier, clicks]))


def clicks_by_reader(events: pl.DataFrame, readers: list[str]) -> dict[str, list[LiveClick]]:
    """What `Events.clicks_of` gives for each of these readers, from a table of events."""
    clicks = _live_clicks(events.filter(pl.col("user_id").is_in(readers)))
    times = pl.col("time", "served").dt.epoch("us") / 1e6
    found: dict[str, list[LiveClick]] = {}
    for reader, *click in clicks.select("user_id", "article_id", times, "seconds").iter_rows():
        found.setdefault(reader, []).append(LiveClick(*click))
    return found


def feeds_by_reader(events: pl.DataFrame, readers: list[str]) -> dict[str, list[LiveImpression]]:
    """All the feeds that each of these readers was served, oldest first."""
    feeds = events.filter(IS_FEED, pl.col("user_id").is_in(readers)).sort("time", "serial")
    columns = "user_id", pl.col("time").dt.epoch("us"), "shown"
    found: dict[str, list[LiveImpression]] = {}
    for reader, time, shown in feeds.select(columns).iter_rows():
        # Divided here, since polars' division can differ from Python's in the last digit.
        found.setdefault(reader, []).append(LiveImpression(time / 1e6, shown))
    return found


def logs_of(events: pl.DataFrame) -> list[Log]:
    """Events as logs to count trends from: with no histories, and with first reads alone.

    A click whose impression is not among these events stands by itself.
    """
    served, clicks = events.filter(IS_FEED), first_reads(events)
    impressions = served.with_columns(labels(served, clicks), history=pl.col("shown").list.head(0))
    alone = clicks.join(served, on="impression_id", how="anti", maintain_order="left")
    return [
        Log(SERVED, impressions=impressions.select(*IMPRESSIONS)),
        Log(SERVED_CLICKS, clicks=alone.select(*CLICKS)),
    ]


def clicks_in(log: Log) -> pl.DataFrame:
    """All of a log's clicks, as CLICKS. A click in an impression gets the impression's time."""
    return pl.concat([_clicks_in_impressions(log), log.clicks])


def clicks_log(events: pl.DataFrame) -> Log:
    """The log of the live clicks that belong to no feed."""
    return Log(SERVED_CLICKS, clicks=_examples(events).filter(IS_CLICK_OUTSIDE_FEEDS)[[*CLICKS]])


def impressions_log(events: pl.DataFrame, earlier: pl.DataFrame) -> Log:
    """The log of the feeds served. `earlier` holds the readers' histories from imported logs."""
    served = events.filter(IS_FEED).sort("time", "serial").drop("article_id")
    history = _histories(served, with_live_clicks(earlier, events.filter(IS_TRUSTED)))
    table = served.with_columns(labels(served, _examples(events)), history=history)
    return Log(SERVED, impressions=table[[*IMPRESSIONS]].cast(IMPRESSIONS))


def labels(served: pl.DataFrame, clicks: pl.DataFrame) -> pl.Series:
    """The column `clicked`: for each served impression, which of its articles were clicked."""
    chosen = clicks.select("impression_id", shown="article_id", clicked=True).unique()
    return (
        served.select("impression_id", "shown")
        .explode("shown")
        .join(chosen, on=["impression_id", "shown"], how="left", maintain_order="left")
        .group_by("impression_id", maintain_order=True)
        .agg(pl.col("clicked").fill_null(False))["clicked"]
    )


def _examples(events: pl.DataFrame) -> pl.DataFrame:
    """The clicks that a model may learn from."""
    return events.drop_nulls("article_id").filter(IS_TRUSTED, ~IS_BOUNCE)


def _live_clicks(events: pl.DataFrame) -> pl.DataFrame:
    served = events.drop_nulls("shown").select("impression_id", served="time")
    return events.drop_nulls("article_id").join(
        served, on="impression_id", how="left", maintain_order="left"
    )


def _clicks_in_impressions(log: Log) -> pl.DataFrame:
    shown = log.impressions.drop_nulls("clicked").explode("shown", "clicked").filter("clicked")
    return shown.select("user_id", article_id="shown", time="time").cast(CLICKS)


def _histories(served: pl.DataFrame, read: pl.DataFrame) -> pl.Series:
    """The reader's history at each impression. It is null if unchanged since the previous one."""
    places = read.with_columns(end=pl.int_range(1, pl.len() + 1)).with_columns(
        start=pl.col("end").min().over("user_id") - 1
    )
    spans = served.select("user_id", "time").join_asof(
        places.unique(["user_id", "time"], keep="last", maintain_order=True),
        on="time",
        by="user_id",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    start, end = pl.col("start").fill_null(0), pl.col("end").fill_null(0)
    changed = end.ne_missing(end.shift().over("user_id"))
    stored = (
        spans.select(start=pl.max_horizontal(start, end - LONGEST_HISTORY), end=end, new=changed)
        .with_row_index("row")
        .filter("new")
        .select("row", place=pl.int_ranges("start", "end"))
    )
    flat = stored.explode("place").drop_nulls()
    histories = (
        flat.select("row", history=read["article_id"].gather(flat["place"]))
        .group_by("row", maintain_order=True)
        .agg("history")
    )
    stored = stored.select("row").join(histories, on="row", how="left")
    stored = stored.with_columns(pl.col("history").fill_null([]))
    rows = spans.with_row_index("row").select("row")
    return rows.join(stored, on="row", how="left", maintain_order="left")["history"]
