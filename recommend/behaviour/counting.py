"""A log's impressions and clicks, reduced a part at a time to two small tables."""

import numpy as np
import polars as pl

from recommend.behaviour.impressions import Impressions, hour_of
from recommend.behaviour.tally import HOURS, unstamped
from recommend.ragged import Ragged, batches

READS_AT_ONCE, VIEWS_AT_ONCE = 250_000, 1_000_000
READS = pl.Schema({"reader": pl.Int32(), "time": pl.Float64(), "article": pl.Int32()})


def first_reads(read: Ragged, readers: np.ndarray, times: np.ndarray) -> pl.DataFrame:
    """`READS`, by reader and time, from rows of articles that each have a reader and a time.

    This is `newsdata.history.first_reads` on arrays, and must give the same order.
    """
    told = np.flatnonzero(read.lengths)
    rows_of = Ragged(told[np.lexsort([times[told], readers[told]])], np.bincount(readers[told]))
    sizes, parts = rows_of.with_values(read.lengths[rows_of.values]).sums(), [READS.to_frame()]
    for group in batches(np.arange(len(sizes)), sizes, READS_AT_ONCE, READS_AT_ONCE):
        rows = rows_of.take(group).values
        articles = read.take(rows)
        pairs = (readers[rows] << 32).repeat(articles.lengths) + articles.values
        first = articles.where(pl.Series(pairs).is_first_distinct().to_numpy())
        columns = readers[rows].repeat(first.lengths), times[rows].repeat(first.lengths)
        parts.append(pl.DataFrame([*columns, first.values], READS, orient="col"))
    return pl.concat(parts, rechunk=True)


def by_hour(listed: Impressions, alone: pl.DataFrame) -> pl.DataFrame:
    """A row for each article and hour in which it was shown or clicked, in that order.

    `views` counts its places in lists, and `prominence` weighs a place in a list of n as 1/n.
    `labelled` says whether any of them, or a click, tells how it fared. `expected` is the clicks
    that chance would have given, and `first` and `last` are the times of its views.
    """
    sums = pl.col("views", "prominence", "clicks", "expected").sum()
    totals = sums, pl.col("labelled").any(), pl.col("first").min(), pl.col("last").max()
    clicks = alone.select(
        stamp=alone["article"].to_numpy() * HOURS + hour_of(alone["time"].to_numpy()),
        clicks=pl.repeat(1.0, pl.len()),
        labelled=pl.repeat(True, pl.len()),
    )
    steps = listed.steps(listed.shown.lengths, VIEWS_AT_ONCE) or [np.arange(0)]
    parts = [_views(listed, rows).group_by("stamp").agg(*totals) for rows in steps]
    hourly = pl.concat([*parts, clicks], how="diagonal").group_by("stamp").agg(*totals)
    articles, hours = unstamped(hourly["stamp"].to_numpy())
    return hourly.with_columns(article=articles, hour=hours).sort("stamp")


def _views(listed: Impressions, rows: np.ndarray) -> pl.DataFrame:
    shown = listed.shown.take(rows)
    lengths, sizes = shown.lengths, np.maximum(shown.lengths, 1)
    times = listed.times[rows].repeat(lengths)
    return pl.DataFrame(
        {
            "stamp": shown.values * HOURS + listed.hours[rows].repeat(lengths),
            "views": np.ones(len(times)),
            "prominence": (1 / sizes).repeat(lengths),
            "clicks": (listed.clicked.take(rows).values > 0).astype(np.float64),
            "expected": (listed.chosen.lengths[rows] / sizes).repeat(lengths),
            "labelled": listed.labelled[rows].repeat(lengths),
            "first": times,
            "last": times,
        }
    )
