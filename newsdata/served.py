"""Live events as logs, with each reader's history as it stood at each impression."""

from collections.abc import Iterable

import polars as pl

from newsdata.sql.events import SERVED, SERVED_CLICKS
from newsdata.tables import CLICKS, IMPRESSIONS, LONGEST_HISTORY, Log


def reads(logs: Iterable[Log]) -> pl.DataFrame:
    """CLICKS: each reader's articles, once each, in the order of reading.

    An article in a history has the time of the first impression that told of it. This is for a
    few readers and by ids; for whole logs, `recommend` keeps the same rule in numbers.
    """
    parts = [CLICKS.to_frame()]
    for log in logs:
        told = log.impressions.select("user_id", article_id="history", time="time")
        parts += [told.explode("article_id").cast(CLICKS), clicks_in(log)]
    return _first_of_each(pl.concat(parts))


def clicks_in(log: Log) -> pl.DataFrame:
    """CLICKS. One in an impression has that impression's time."""
    shown = log.impressions.drop_nulls("clicked").explode("shown", "clicked").filter("clicked")
    listed = shown.select("user_id", article_id="shown", time="time").cast(CLICKS)
    return pl.concat([listed, log.clicks])


def clicks_log(events: pl.DataFrame) -> Log:
    return Log(SERVED_CLICKS, clicks=events.filter(pl.col("impression_id").is_null())[[*CLICKS]])


def impressions_log(events: pl.DataFrame, earlier: pl.DataFrame) -> Log:
    """`earlier` is what the same readers read in the imported logs."""
    served = events.drop_nulls("shown").sort("time", "serial").drop("article_id")
    clicks = events.drop_nulls("article_id")
    # Whatever a client's clock says, a click is no part of its own impression's history.
    timed = clicks.join(
        served.select("impression_id", served="time"),
        on="impression_id",
        how="left",
        maintain_order="left",
    ).select("user_id", "article_id", time=pl.max_horizontal("time", "served"))
    history = _histories(served, _first_of_each(pl.concat([earlier, timed])))
    table = served.with_columns(labels(served, clicks), history=history)
    return Log(SERVED, impressions=table[[*IMPRESSIONS]].cast(IMPRESSIONS))


def labels(served: pl.DataFrame, clicks: pl.DataFrame) -> pl.Series:
    """`clicked`: for each served impression, whether each article shown was clicked in it."""
    chosen = clicks.select("impression_id", shown="article_id", clicked=True).unique()
    return (
        served.select("impression_id", "shown")
        .explode("shown")
        .join(chosen, on=["impression_id", "shown"], how="left", maintain_order="left")
        .group_by("impression_id", maintain_order=True)
        .agg(pl.col("clicked").fill_null(False))["clicked"]
    )


def _first_of_each(clicks: pl.DataFrame) -> pl.DataFrame:
    ordered = clicks.drop_nulls().sort("user_id", "time", maintain_order=True)
    return ordered.unique(["user_id", "article_id"], keep="first", maintain_order=True)


def _histories(served: pl.DataFrame, read: pl.DataFrame) -> pl.Series:
    """For each impression, the reads before it; null where they are those of the one before."""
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
    told = (
        spans.select(start=pl.max_horizontal(start, end - LONGEST_HISTORY), end=end, told=changed)
        .with_row_index("row")
        .filter("told")
        .select("row", place=pl.int_ranges("start", "end"))
    )
    flat = told.explode("place").drop_nulls()
    histories = (
        flat.select("row", history=read["article_id"].gather(flat["place"]))
        .group_by("row", maintain_order=True)
        .agg("history")
    )
    told = told.select("row").join(histories, on="row", how="left")
    told = told.with_columns(pl.col("history").fill_null([]))
    rows = spans.with_row_index("row").select("row")
    return rows.join(told, on="row", how="left", maintain_order="left")["history"]
