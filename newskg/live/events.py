"""The latest live events, as the logs that trends are counted from."""

import polars as pl

from newsdata.history import first_reads, labels
from newsdata.sql.events import SERVED, SERVED_CLICKS
from newsdata.tables import CLICKS, IMPRESSIONS, Log
from recommend.feed.edition import Edition


def logs_of(events: pl.DataFrame) -> list[Log]:
    """With no histories, and each reader's first click on an article alone.

    A click whose impression is not among these events stands by itself.
    """
    served = events.drop_nulls("shown")
    clicks = first_reads(events)
    impressions = served.with_columns(labels(served, clicks), history=pl.col("shown").list.head(0))
    alone = clicks.join(served, on="impression_id", how="anti", maintain_order="left")
    return [
        Log(SERVED, impressions=impressions.select(*IMPRESSIONS)),
        Log(SERVED_CLICKS, clicks=alone.select(*CLICKS)),
    ]


def without_rereads(events: pl.DataFrame, edition: Edition) -> pl.DataFrame:
    """Without the clicks on what the edition knows that their reader has read."""
    position, reads = edition.archive.position, edition.readership.of
    first = [
        article is None or position.get(article, -1) not in reads(reader)[0]
        for reader, article in events.select("user_id", "article_id").iter_rows()
    ]
    return events.filter(pl.Series(first, dtype=pl.Boolean))
